#include "linear/reduction.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"

namespace corrsel {
namespace {

/// The largest side of a Gram or kernel matrix; beyond it, iterating is cheaper than factorising.
constexpr Index kLargestGram = 1200;
constexpr Index kGramBlock = 192;

/// sum += block' block, in the lower triangle.
void add_gram(const Dense& block, Dense& sum) {
  sum.selfadjointView<Eigen::Lower>().rankUpdate(block.transpose());
}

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

/// Z' W Z in the lower triangle, for the solver's columns Z and then `last`.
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
                          add_gram(block, sum);
                        });
}

/// By column, 1 / sqrt(l2), which turns the ridge penalty into a plain sum of squares. 0 unless
/// the column is penalised.
Vector ridge_factors(const Problem& problem) {
  Vector factors(problem.X.cols());
  for (Index j = 0; j < factors.size(); ++j) {
    factors[j] = problem.penalised(j) ? 1 / std::sqrt(problem.l2(j)) : 0;
  }
  return factors;
}

/// The kernel squares any spread of the factors, and rounding would swamp the small ones.
bool has_even_penalties(const Problem& problem) {
  const Eigen::ArrayXd factors = ridge_factors(problem);
  return ((factors == 0) || (30 * factors >= factors.maxCoeff())).all();
}

/// W^1/2 B B' W^1/2 in the lower triangle, for B = Z diag(factors).
Dense kernel_matrix(const Problem& problem, const Vector& factors) {
  const Index n = problem.X.rows();
  const Vector roots = problem.loss.weights().cwiseSqrt();
  return sum_of_squares(n, factors.size(), [&](Index first, Index count, Dense& block, Dense& sum) {
    block.resize(n, count);
    problem.read(index_range(first, count), 0, block);
    add_gram((roots.asDiagonal() * block * factors.segment(first, count).asDiagonal()).transpose(),
             sum);
  });
}

/// From almost no fit to almost no shrinkage, given the squared singular values of B.
std::vector<double> ridge_grid(const Problem& problem, const PathOptions& options,
                               const Vector& eigenvalues) {
  LossState null;
  null.eta.resize(problem.loss.rows(), problem.loss.width());
  for (Index k = 0; k < null.eta.cols(); ++k) {
    null.eta.col(k).setConstant(problem.intercept ? problem.loss.null_intercept(k) : 0);
  }
  problem.loss.evaluate(null);
  const double curvature = null.diagonal.sum() / static_cast<double>(null.eta.cols());
  const double top = std::max(eigenvalues.maxCoeff(), 0.0);
  const double bottom = (eigenvalues.array() > 1e-9 * top).select(eigenvalues, top).minCoeff();
  const double ratio = options.alpha_min_ratio > 0 ? options.alpha_min_ratio : 1e-4 * bottom / top;
  return geometric_grid(100 * curvature * top, ratio, options.n_alphas);
}

Vector ridge_spectrum(const Problem& problem) {
  const Index n = problem.X.rows(), p = problem.X.cols();
  const Vector factors = ridge_factors(problem);
  if (std::min(n, p) > kLargestGram) {
    // The trace bounds the largest, and a hundredth of the mean stands in for the smallest.
    const double trace = factors.squaredNorm();
    return Eigen::Vector2d(trace, 0.01 * trace / static_cast<double>(std::min(n, p)));
  }
  const Dense square = n <= p ? kernel_matrix(problem, factors)
                              : Dense(factors.asDiagonal() *
                                      gram_matrix(problem, Vector::Zero(n)).topLeftCorner(p, p) *
                                      factors.asDiagonal());
  return Eigen::SelfAdjointEigenSolver<Dense>(square, Eigen::EigenvaluesOnly).eigenvalues();
}

Scaling plain_scaling(const Vector& inverse_norm, const Vector& unit) {
  return {Vector::Zero(unit.size()), inverse_norm, unit, Vector()};
}

Path fit_rotated(const Problem& problem, PathOptions options, PathDriver& driver) {
  const Index n = problem.X.rows(), p = problem.X.cols(), width = problem.loss.width();
  const Vector factors = ridge_factors(problem);
  const Eigen::SelfAdjointEigenSolver<Dense> eigen(kernel_matrix(problem, factors));
  if (options.alphas.empty()) options.alphas = ridge_grid(problem, options, eigen.eigenvalues());
  const Index rank =
      (eigen.eigenvalues().array() > 1e-13 * eigen.eigenvalues()[n - 1] + 1e-300).count();
  const Vector singular = eigen.eigenvalues().tail(rank).cwiseSqrt();
  const auto axes = eigen.eigenvectors().rightCols(rank);
  const Eigen::ArrayXd roots = problem.loss.weights().array().sqrt();

  Indices free;
  for (Index j = 0; j < p; ++j) {
    if (problem.usable(j) && !problem.penalised(j)) free.push_back(j);
  }
  const Index count = rank + std::ssize(free);
  Dense columns(n, count);
  columns.leftCols(rank) = axes.array().colwise() * (roots > 0).select(roots.inverse(), 0.0);
  problem.read(free, 0, columns.rightCols(free.size()));
  Vector unit = Vector::Ones(count), weights = Vector::Zero(count);
  unit.head(rank) = std::sqrt(problem.loss.response_scale()) * singular.cwiseInverse();
  weights.head(rank).setOnes();
  options.orthogonal = problem.loss.is_quadratic() && !problem.X.is_sparse();
  const Path rotated = driver.fit({view_of(columns), plain_scaling(Vector::Ones(count), unit),
                                   problem.loss, weights, 0, problem.intercept},
                                  options);

  // Ridge coefficients are the columns' products with one dual vector per point and output.
  Dense loadings = Dense::Zero(rank, rotated.size() * width);
  for (Index point = 0; point < rotated.size(); ++point) {
    for (const PathEntry& entry : rotated.at(point)) {
      if (entry.feature < 0 || entry.feature >= rank) continue;
      loadings(entry.feature, point * width + entry.output) =
          entry.value / (singular[entry.feature] * singular[entry.feature]);
    }
  }
  const Dense duals = roots.matrix().asDiagonal() * (axes * loadings);
  const Vector gain = problem.scaling.inverse_norm.cwiseProduct(factors.cwiseAbs2());
  Dense products;
  Path path;
  path.n_iterations = rotated.n_iterations;
  path.entries.reserve(rotated.size() * width * (p + 1));
  constexpr Index kPointsAtOnce = 12;
  for (Index point = 0; point < rotated.size(); ++point) {
    if (point % kPointsAtOnce == 0) {
      products.resize(p, width * std::min(kPointsAtOnce, rotated.size() - point));
      problem.X.multiply_transposed(duals.middleCols(point * width, products.cols()), products);
    }
    for (PathEntry entry : rotated.at(point)) {
      if (entry.feature >= 0 && entry.feature < rank) continue;
      if (entry.feature >= 0) entry.feature = static_cast<std::int32_t>(free[entry.feature - rank]);
      path.entries.push_back(entry);
    }
    for (std::int32_t output = 0; output < width; ++output) {
      const double sum = duals.col(point * width + output).sum();
      const auto product = products.col(point % kPointsAtOnce * width + output);
      for (std::int32_t j = 0; j < p; ++j) {
        const double value = gain[j] * (product[j] - sum * problem.scaling.center[j]);
        if (value != 0) path.entries.push_back({j, output, value, value});
      }
    }
    path.close(rotated.points[point]);
  }
  return path;
}

Path fit_uncompressed(const Problem& problem, const PathOptions& options, PathDriver& driver) {
  if (problem.l1_ratio > 0) return driver.fit(problem, options);
  const Index n = problem.X.rows();
  if (n <= kLargestGram && n <= 2 * problem.X.cols() && !options.refit &&
      has_even_penalties(problem)) {
    return fit_rotated(problem, options, driver);
  }
  PathOptions gridded = options;
  gridded.alphas = path_alphas(problem, options, driver);
  return driver.fit(problem, gridded);
}

Path fit_compressed(const Problem& problem, const PathOptions& options, PathDriver& driver) {
  // With Z' W Z = L L', the p rows of L' have the same inner products as Z's n rows.
  const Index p = problem.X.cols();
  const double mean = problem.intercept ? problem.loss.null_intercept(0) : 0;
  const Vector& y = static_cast<const GaussianLoss&>(problem.loss).y();
  const Dense gram = gram_matrix(problem, y.array() - mean);
  Eigen::LLT<Dense> factor;
  // The jitter lets collinear columns through, and is far below any tolerance.
  for (double jitter = 1e-13; jitter < 1; jitter *= 10) {
    factor.compute(gram.topLeftCorner(p, p) + jitter * Dense::Identity(p, p));
    if (factor.info() == Eigen::Success) break;
  }
  const double root = std::sqrt(static_cast<double>(p));
  const Dense columns = root * Dense(factor.matrixU());
  const Vector projected = factor.matrixL().solve(gram.row(p).head(p).transpose());
  Response response;
  response.y = root * projected;
  response.weights = Vector::Ones(p);
  const GaussianLoss loss(response, 0.5 * std::max(gram(p, p) - projected.squaredNorm(), 0.0),
                          problem.loss.response_scale());
  const Vector varies = (problem.scaling.inverse_norm.array() > 0).cast<double>();
  const Path compressed =
      fit_uncompressed({view_of(columns), plain_scaling(varies, problem.scaling.unit), loss,
                        problem.penalty_weights, problem.l1_ratio, false},
                       options, driver);
  Path path;
  path.n_iterations = compressed.n_iterations;
  for (Index point = 0; point < compressed.size(); ++point) {
    if (problem.intercept) path.entries.push_back({-1, 0, mean, mean});
    path.entries.insert(path.entries.end(), compressed.at(point).begin(),
                        compressed.at(point).end());
    path.close(compressed.points[point]);
  }
  return path;
}

void to_original_scale(const Scaling& scaling, Index width, Path& path) {
  Dense shifts(2, width);
  for (Index point = 0; point < path.size(); ++point) {
    shifts.setZero();
    for (PathEntry& entry : path.at(point)) {
      if (entry.feature < 0) continue;
      entry.value *= scaling.inverse_norm[entry.feature];
      entry.refit *= scaling.inverse_norm[entry.feature];
      shifts(0, entry.output) += entry.value * scaling.center[entry.feature];
      shifts(1, entry.output) += entry.refit * scaling.center[entry.feature];
    }
    for (PathEntry& entry : path.at(point)) {
      if (entry.feature >= 0) continue;
      entry.value -= shifts(0, entry.output);
      entry.refit -= shifts(1, entry.output);
    }
  }
}

}  // namespace

Path fit_path(const Problem& problem, const PathOptions& options, PathDriver& driver) {
  const Index n = (problem.loss.weights().array() > 0).count(), p = problem.X.cols();
  const bool compress =
      problem.loss.is_quadratic() && !problem.X.is_sparse() && n >= 2 * p && p <= kLargestGram;
  Path path = (compress ? fit_compressed : fit_uncompressed)(problem, options, driver);
  to_original_scale(problem.scaling, problem.loss.width(), path);
  return path;
}

std::vector<double> path_alphas(const Problem& problem, const PathOptions& options,
                                PathDriver& driver) {
  if (!options.alphas.empty()) return options.alphas;
  if (problem.l1_ratio == 0) return ridge_grid(problem, options, ridge_spectrum(problem));
  return geometric_grid(driver.start(problem, options), options.alpha_min_ratio, options.n_alphas);
}

}  // namespace corrsel
