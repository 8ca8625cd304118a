#include "linear/gram.hpp"

#include <algorithm>

#include "core/parallel.hpp"

namespace corrsel {
namespace {

constexpr Index kGramBlock = 192;

/// A side x side sum over [0, length), to which add(first, count, scratch, sum) adds a block.
template <class Add>
Dense sum_of_squares(Index side, Index length, Add&& add) {
  // A fixed number of partial sums, so that the thread count cannot change the rounding.
  const Index n_parts = std::clamp<Index>(length / (8 * kGramBlock), 1, 8);
  std::vector<Dense> parts(n_parts);
  parallel_for(n_parts, [&](Index part, int) {
    parts[part].setZero(side, side);
    Dense block;
    const Index end = length * (part + 1) / n_parts;
    for (Index first = length * part / n_parts; first < end; first += kGramBlock) {
      checkpoint();
      add(first, std::min(kGramBlock, end - first), block, parts[part]);
    }
  });
  for (Index part = 1; part < n_parts; ++part) parts[0] += parts[part];
  return std::move(parts[0]);
}

}  // namespace

Dense gram_matrix(const Problem& problem, const Vector& last) {
  const Index p = problem.X.cols();
  const Indices columns = index_range(0, p);
  const Vector roots = problem.loss.weights().cwiseSqrt();
  return sum_of_squares(p + 1, problem.X.rows(),
                        [&](Index first, Index count, Dense& block, Dense& sum) {
                          block.resize(count, p + 1);
                          problem.read(columns, first, block.leftCols(p));
                          block.col(p) = last.segment(first, count);
                          block.array().colwise() *= roots.segment(first, count).array();
                          sum.selfadjointView<Eigen::Lower>().rankUpdate(block.transpose());
                        });
}

Dense kernel_matrix(const Problem& problem, const Vector& factors) {
  const Index n = problem.X.rows();
  return sum_of_squares(n, factors.size(), [&](Index first, Index count, Dense& block, Dense& sum) {
    block.resize(n, count);
    problem.read(index_range(first, count), 0, block);
    block *= factors.segment(first, count).asDiagonal();
    sum.selfadjointView<Eigen::Lower>().rankUpdate(block);
  });
}

}  // namespace corrsel
