#include "core/kernels.hpp"

#include <algorithm>
#include <numeric>

#include "core/matrix.hpp"
#include "core/simd.hpp"

namespace corrsel {
namespace {

using namespace simd;
using Doubles = Packet<double>;
constexpr Index kStep = kWidth<double>;

/// Longer products are taken in runs, over which a block of vectors stays in cache.
constexpr Index kLongestRun = 1536;

template <class V, class T>
EIGEN_ALWAYS_INLINE Packet<V> load_as(const T* from) {
  if constexpr (std::is_same_v<V, T>) {
    return load(from);
  } else {
    return load_doubles(from);
  }
}

/// Takes the entries from `first` to `end`, and adds to `out` unless they are the first.
template <int A, int B, class T, class V>
EIGEN_ALWAYS_INLINE void dot_tile(const T* const* a, const V* b, Index b_stride, Index first,
                                  Index end, double* out, Index out_stride) {
  constexpr Index kSize = kWidth<V>;
  Packet<V> sums[A][B];
  for (auto& row : sums) std::fill_n(row, B, broadcast(V(0)));
  const auto accumulate = [&](Index at, auto&& adjust) {
    Packet<V> right[B];
    for (int j = 0; j < B; ++j) right[j] = adjust(load(b + j * b_stride + at));
    for (int i = 0; i < A; ++i) {
      const Packet<V> left = load_as<V>(a[i] + at);
      for (int j = 0; j < B; ++j) sums[i][j] = pmadd(left, right[j], sums[i][j]);
    }
  };
  Index at = first;
  for (; at + kSize <= end; at += kSize) accumulate(at, [](Packet<V> x) { return x; });
  if (at < end) {
    // The last packet overlaps its predecessor, so mask the entries that were already counted.
    static constexpr V kRamp[16] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};
    static_assert(kSize <= 8);
    const Packet<V> mask = load(kRamp + 8 - kSize + (end - at));
    accumulate(end - kSize, [&](Packet<V> x) { return pmul(x, mask); });
  }
  for (int j = 0; j < B; ++j) {
    for (int i = 0; i < A; ++i) {
      double& total = out[i + j * out_stride];
      total = first > 0 ? total + predux(sums[i][j]) : predux(sums[i][j]);
    }
  }
}

template <int A, class T, class V>
void dot_strip(const T* const* a, const V* b, Index b_stride, Index n_b, Index first, Index end,
               double* out, Index out_stride) {
  Index j = 0;
  for (; j + 3 <= n_b && n_b - j != 4; j += 3) {
    dot_tile<A, 3>(a, b + j * b_stride, b_stride, first, end, out + j * out_stride, out_stride);
  }
  for (; j + 2 <= n_b; j += 2) {
    dot_tile<A, 2>(a, b + j * b_stride, b_stride, first, end, out + j * out_stride, out_stride);
  }
  if (j < n_b)
    dot_tile<A, 1>(a, b + j * b_stride, b_stride, first, end, out + j * out_stride, out_stride);
}

/// Adds `rows` rows' share to out, for B vectors.
template <int B, class T>
void row_strip(const T* a, Index row_stride, Index width, const double* b, Index b_stride,
               Index rows, double* out, Index out_stride) {
  Index at = 0;
  for (; at + 2 * kStep <= width; at += 2 * kStep) {
    Doubles low[B], high[B];
    for (int j = 0; j < B; ++j) {
      low[j] = load(out + j * out_stride + at);
      high[j] = load(out + j * out_stride + at + kStep);
    }
    for (Index i = 0; i < rows; ++i) {
      const Doubles first = load_doubles(a + i * row_stride + at);
      const Doubles second = load_doubles(a + i * row_stride + at + kStep);
      for (int j = 0; j < B; ++j) {
        const Doubles factor = broadcast(b[j * b_stride + i]);
        low[j] = pmadd(first, factor, low[j]);
        high[j] = pmadd(second, factor, high[j]);
      }
    }
    for (int j = 0; j < B; ++j) {
      store(out + j * out_stride + at, low[j]);
      store(out + j * out_stride + at + kStep, high[j]);
    }
  }
  for (; at < width; ++at) {
    for (int j = 0; j < B; ++j) {
      for (Index i = 0; i < rows; ++i) {
        out[j * out_stride + at] += a[i * row_stride + at] * b[j * b_stride + i];
      }
    }
  }
}

template <int A>
void add_strip(const double* const* a, const double* coefs, Index n, double* out) {
  const double* columns[A];
  double factors[A];
  std::copy_n(a, A, columns);
  std::copy_n(coefs, A, factors);
#pragma omp simd
  for (Index at = 0; at < n; ++at) {
    double sum = out[at];
    for (int i = 0; i < A; ++i) sum += factors[i] * columns[i][at];
    out[at] = sum;
  }
}

}  // namespace

template <class T, class V>
void column_dots(std::span<const T* const> a, const V* b, Index b_stride, Index n_b, Index n,
                 double* out, Index out_stride) {
  const Index n_a = std::ssize(a);
  if (n < kWidth<V>) {
    for (Index j = 0; j < n_b; ++j) {
      for (Index i = 0; i < n_a; ++i) {
        out[i + j * out_stride] = std::inner_product(a[i], a[i] + n, b + j * b_stride, 0.0);
      }
    }
    return;
  }
  for (Index first = 0; first < n; first += kLongestRun) {
    const Index end = std::min(first + kLongestRun, n);
    Index i = 0;
    // Eight running sums hide the latency of the multiply-add.
    for (; n_b == 1 && i + 8 <= n_a; i += 8)
      dot_tile<8, 1>(&a[i], b, b_stride, first, end, out + i, out_stride);
    for (; i + 4 <= n_a; i += 4)
      dot_strip<4>(&a[i], b, b_stride, n_b, first, end, out + i, out_stride);
    for (; i < n_a; ++i) dot_strip<1>(&a[i], b, b_stride, n_b, first, end, out + i, out_stride);
  }
}

double rounded_dot_error(Index n) { return float_error(std::min(n, kLongestRun) / kWidth<float>); }

template <class T>
void row_major_dots(const T* a, Index row_stride, Index width, const double* b, Index b_stride,
                    Index n_b, Index n, double* out, Index out_stride) {
  // Few rows at a time, so that the prefetcher can follow each of them.
  constexpr Index kRows = 8;
  constexpr decltype(&row_strip<1, T>) kStrips[] = {row_strip<1, T>, row_strip<2, T>,
                                                    row_strip<3, T>, row_strip<4, T>,
                                                    row_strip<5, T>, row_strip<6, T>};
  const Index per_strip = ceil_div(n_b, std::max<Index>(ceil_div(n_b, std::ssize(kStrips)), 1));
  for (Index j = 0; j < n_b; ++j) std::fill_n(out + j * out_stride, width, 0.0);
  for (Index i = 0; i < n; i += kRows) {
    for (Index j = 0; j < n_b; j += per_strip) {
      kStrips[std::min(per_strip, n_b - j) - 1](
          a + i * row_stride, row_stride, width, b + j * b_stride + i, b_stride,
          std::min(kRows, n - i), out + j * out_stride, out_stride);
    }
  }
}

void add_columns(std::span<const double* const> a, const double* coefs, Index n, double* out) {
  Index i = 0;
  for (; i + 6 <= std::ssize(a); i += 6) add_strip<6>(&a[i], coefs + i, n, out);
  for (; i < std::ssize(a); ++i) add_strip<1>(&a[i], coefs + i, n, out);
}

template void column_dots(std::span<const float* const>, const double*, Index, Index, Index,
                          double*, Index);
template void column_dots(std::span<const double* const>, const double*, Index, Index, Index,
                          double*, Index);
template void column_dots(std::span<const float* const>, const float*, Index, Index, Index, double*,
                          Index);
template void row_major_dots(const float*, Index, Index, const double*, Index, Index, Index,
                             double*, Index);
template void row_major_dots(const double*, Index, Index, const double*, Index, Index, Index,
                             double*, Index);

}  // namespace corrsel
