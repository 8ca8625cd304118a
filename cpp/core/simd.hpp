#pragma once
#include "core/types.hpp"

/// The few packet operations that the kernels need, at the widest width of this build.
namespace corrsel::simd {

template <class T>
using Packet = typename Eigen::internal::packet_traits<T>::type;
template <class T>
inline constexpr Index kWidth = Eigen::internal::packet_traits<T>::size;

using Eigen::internal::padd;
using Eigen::internal::pmadd;
using Eigen::internal::pmul;
using Eigen::internal::predux;

template <class T>
EIGEN_ALWAYS_INLINE Packet<T> broadcast(T value) {
  return Eigen::internal::pset1<Packet<T>>(value);
}

template <class T>
EIGEN_ALWAYS_INLINE Packet<T> load(const T* from) {
  return Eigen::internal::ploadu<Packet<T>>(from);
}

template <class T>
EIGEN_ALWAYS_INLINE void store(T* to, Packet<T> value) {
  Eigen::internal::pstoreu(to, value);
}

EIGEN_ALWAYS_INLINE Packet<double> load_doubles(const double* from) { return load(from); }

EIGEN_ALWAYS_INLINE Packet<double> load_doubles(const float* from) {
#if defined(EIGEN_VECTORIZE_AVX) && !defined(EIGEN_VECTORIZE_AVX512)
  return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
  double wide[kWidth<double>];
  for (Index i = 0; i < kWidth<double>; ++i) wide[i] = from[i];
  return load(wide);
#endif
}

}  // namespace corrsel::simd
