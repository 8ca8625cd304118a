#include <algorithm>

#include "core/matrix.hpp"
#include "core/parallel.hpp"

namespace corrsel {
namespace {
constexpr Index kSparseTask = 4096;
}

template <class T>
Moments SparseMatrix<T>::moments(const Vector& weights) const {
  Moments result{Vector(cols()), Vector(cols())};
  const Index n_weighted = (weights.array() > 0).count();
  parallel_blocks(cols(), kSparseTask, [&](Index first, Index width) {
    for (Index j = first; j < first + width; ++j) {
      // As for dense columns, sum about a value that the column holds: 0, unless it is full.
      Index n_seen = 0;
      double last = 0;
      for (auto at = starts_[j]; at < starts_[j + 1]; ++at) {
        if (weights[row_of_[at]] > 0) ++n_seen, last = values_[at];
      }
      const double origin = n_seen == n_weighted ? last : 0;
      double sum = 0, squares = 0;
      for (auto at = starts_[j]; at < starts_[j + 1]; ++at) {
        const double shifted = values_[at] - origin, weighted = weights[row_of_[at]] * shifted;
        sum += weighted;
        squares += weighted * shifted;
      }
      result.mean[j] = origin + sum;
      result.variance[j] = squares - sum * sum;
    }
  });
  return result;
}

template <class T>
void SparseMatrix<T>::read(IndexSpan columns, Index first_row, Eigen::Ref<Dense> out) const {
  out.setZero();
  for (Index j = 0; j < out.cols(); ++j) {
    const std::int32_t* end = row_of_ + starts_[columns[j] + 1];
    const std::int32_t* row = std::lower_bound(row_of_ + starts_[columns[j]], end, first_row);
    for (; row < end && *row < first_row + out.rows(); ++row) {
      out(*row - first_row, j) = values_[row - row_of_];
    }
  }
}

template <class T>
void SparseMatrix<T>::multiply_transposed(const Eigen::Ref<const Dense>& vectors,
                                          Eigen::Ref<Dense> out) const {
  // With the vectors interleaved, one stored entry feeds all of them from one cache line.
  constexpr int kBatch = 8;
  Eigen::Matrix<double, kBatch, Eigen::Dynamic> batch(kBatch, rows());
  for (Index done = 0; done < vectors.cols(); done += kBatch) {
    const Index count = std::min<Index>(kBatch, vectors.cols() - done);
    batch.setZero();
    batch.topRows(count) = vectors.middleCols(done, count).transpose();
    parallel_blocks(cols(), kSparseTask, [&](Index first, Index width) {
      for (Index j = first; j < first + width; ++j) {
        Eigen::Matrix<double, kBatch, 1> sums = Eigen::Matrix<double, kBatch, 1>::Zero();
        for (auto at = starts_[j]; at < starts_[j + 1]; ++at) {
          sums += static_cast<double>(values_[at]) * batch.col(row_of_[at]);
        }
        for (Index k = 0; k < count; ++k) out(j, done + k) = sums[k];
      }
    });
  }
}

template <class T>
void SparseMatrix<T>::read_stored(Index column, std::int32_t* rows, double* values) const {
  std::copy_n(row_of_ + starts_[column], stored(column), rows);
  std::copy_n(values_ + starts_[column], stored(column), values);
}

template class SparseMatrix<float>;
template class SparseMatrix<double>;

}  // namespace corrsel
