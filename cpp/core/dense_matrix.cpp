#include <algorithm>

#include "core/kernels.hpp"
#include "core/matrix.hpp"
#include "core/parallel.hpp"

namespace corrsel {

template <class T>
Index DenseMatrix<T>::task_width() const {
  // Row-major data streams well only in long runs.
  return std::max<Index>(columns_per_task(rows()), row_stride_ == 1 ? 1 : 1024);
}

template <class T>
Moments DenseMatrix<T>::moments(const Vector& weights) const {
  // Sums are taken about one of the column's own values: a large offset cannot cancel, and a
  // constant column gives exactly 0.
  Index pivot = 0;
  weights.maxCoeff(&pivot);
  Moments result{Vector::Zero(cols()), Vector::Zero(cols())};
  const Index n = rows();
  const double* w = weights.data();
  parallel_blocks(cols(), task_width(), [&](Index first, Index width) {
    const T* block = data_ + first * col_stride_;
    const T* origin = block + pivot * row_stride_;
    double* sum = result.mean.data() + first;
    double* squares = result.variance.data() + first;
    if (row_stride_ == 1) {
      using Values = Eigen::Map<const Eigen::Matrix<T, Eigen::Dynamic, 1>>;
      Vector shifted(n);
      for (Index j = 0; j < width; ++j) {
        shifted = Values(block + j * col_stride_, n).template cast<double>().array() -
                  static_cast<double>(origin[j * col_stride_]);
        sum[j] = shifted.dot(weights);
        squares[j] = shifted.cwiseProduct(weights).dot(shifted);
      }
    } else {
      for (Index i = 0; i < n; ++i) {
        const T* row = block + i * row_stride_;
        const double weight = w[i];
#pragma omp simd
        for (Index j = 0; j < width; ++j) {
          const double shifted = static_cast<double>(row[j]) - origin[j];
          sum[j] += weight * shifted;
          squares[j] += weight * shifted * shifted;
        }
      }
    }
    for (Index j = 0; j < width; ++j) {
      squares[j] -= sum[j] * sum[j];
      sum[j] += origin[j * col_stride_];
    }
  });
  return result;
}

template <class T>
void DenseMatrix<T>::read(IndexSpan columns, Index first_row, Eigen::Ref<Dense> out) const {
  const T* top = data_ + first_row * row_stride_;
  const Index n = out.rows();
  if (row_stride_ == 1) {
    for (Index j = 0; j < out.cols(); ++j) {
      std::copy_n(top + columns[j] * col_stride_, n, out.col(j).data());
    }
    return;
  }
  // Bands of rows, so that neighbouring columns share the pages and cache lines just touched.
  constexpr Index kBand = 16;
  for (Index band = 0; band < n; band += kBand) {
    const Index end = std::min(n, band + kBand);
    for (Index j = 0; j < out.cols(); ++j) {
      const T* from = top + columns[j];
      double* to = out.col(j).data();
      for (Index i = band; i < end; ++i) to[i] = from[i * row_stride_];
    }
  }
}

template <class T>
void DenseMatrix<T>::multiply_transposed(const Eigen::Ref<const Dense>& vectors,
                                         Eigen::Ref<Dense> out) const {
  parallel_blocks(cols(), task_width(), [&](Index first, Index width) {
    const T* block = data_ + first * col_stride_;
    if (row_stride_ != 1) {
      row_major_dots(block, row_stride_, width, vectors.data(), vectors.outerStride(),
                     vectors.cols(), rows(), &out(first, 0), out.outerStride());
      return;
    }
    std::vector<const T*> columns(width);
    for (Index j = 0; j < width; ++j) columns[j] = block + j * col_stride_;
    column_dots<T>(columns, vectors.data(), vectors.outerStride(), vectors.cols(), rows(),
                   &out(first, 0), out.outerStride());
  });
}

template class DenseMatrix<float>;
template class DenseMatrix<double>;

}  // namespace corrsel
