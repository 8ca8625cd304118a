#include "linear/rotation.hpp"

#include <algorithm>
#include <cmath>

#include "linear/decompositions.hpp"
#include "linear/gram.hpp"

namespace corrsel {
namespace {

/// `top` and `bottom` are the largest and least squared singular values that count.
std::vector<double> grid_between(const Problem& problem, const PathOptions& options, double top,
                                 double bottom) {
  LossState null;
  null.eta.resize(problem.loss.rows(), problem.loss.width());
  for (Index k = 0; k < null.eta.cols(); ++k) {
    null.eta.col(k).setConstant(problem.intercept ? problem.loss.null_intercept(k) : 0);
  }
  problem.loss.evaluate(null);
  const double curvature = null.diagonal.sum() / static_cast<double>(null.eta.cols());
  const double ratio = options.alpha_min_ratio > 0 ? options.alpha_min_ratio : 1e-4 * bottom / top;
  return geometric_grid(100 * curvature * top, ratio, options.n_alphas);
}

}  // namespace

Vector ridge_factors(const Problem& problem) {
  const double scale = problem.loss.response_scale() / (1 - problem.l1_ratio);
  const double *weights = problem.penalty_weights.data(), *units = problem.scaling.unit.data(),
               *inverse_norms = problem.scaling.inverse_norm.data();
  Vector factors(problem.X.cols());
  double* out = factors.data();
  const Index p = factors.size();
#pragma omp simd
  for (Index j = 0; j < p; ++j) {
    const double factor = 1 / (std::sqrt(weights[j] * (1 / scale)) * units[j]);
    out[j] = (inverse_norms[j] > 0) & (weights[j] > 0) ? factor : 0;
  }
  return factors;
}

Vector ridge_gains(const Problem& problem) {
  return problem.scaling.inverse_norm.cwiseProduct(ridge_factors(problem));
}

Indices free_columns(const Problem& problem) {
  Indices free;
  for (Index j = 0; j < problem.X.cols(); ++j) {
    if (problem.usable(j) && !problem.penalised(j)) free.push_back(j);
  }
  return free;
}

std::vector<double> ridge_grid(const Problem& problem, const PathOptions& options,
                               const Householder& kernel) {
  const double top = kernel.eigenvalue(kernel.diagonal().size() - 1);
  return grid_between(problem, options, top, kernel.eigenvalue(kernel.count_below(1e-9 * top)));
}

Dense weigh(const Dense& square, const Vector& factors) {
  return factors.asDiagonal() * square * factors.asDiagonal();
}

std::vector<Dense> ridge_kernels(std::span<const Problem> problems) {
  std::vector<KernelColumns> kernels;
  for (const Problem& problem : problems) {
    kernels.push_back({problem.scaling.center, ridge_gains(problem)});
  }
  return kernel_matrices(problems[0].X, kernels);
}

std::vector<double> ridge_alphas(const Problem& problem, const PathOptions& options) {
  const Index n = problem.X.rows(), p = problem.X.cols();
  const Vector factors = ridge_factors(problem);
  if (std::min(n, p) > kLargestGram) {
    // The trace bounds the largest, and a hundredth of the mean stands in for the smallest.
    const double trace = factors.squaredNorm();
    return grid_between(problem, options, trace,
                        0.01 * trace / static_cast<double>(std::min(n, p)));
  }
  const Dense square =
      n <= p ? weigh(ridge_kernels({&problem, 1})[0], problem.loss.weights().cwiseSqrt())
             : weigh(gram_matrix(problem, Vector::Zero(n)).topLeftCorner(p, p), factors);
  return ridge_grid(problem, options, Householder(square));
}

bool Rotation::applies(const Problem& problem, const PathOptions& options) {
  const Index n = problem.X.rows();
  if (problem.l1_ratio > 0 || n > 2 * problem.X.cols() || options.refit) return false;
  // A Gaussian path has no iterations after the rotation, which then pays for longer.
  const bool is_direct = problem.loss.is_quadratic() && !problem.X.is_sparse() &&
                         options.alphas.size() != 1 && (problem.penalty_weights.array() > 0).all();
  if (n > (is_direct && n <= problem.X.cols() ? 2 * kLargestGram : kLargestGram)) return false;
  // The kernel squares any spread of the factors, and rounding would swamp the small ones.
  const Eigen::ArrayXd factors = ridge_factors(problem);
  return ((factors == 0) || (30 * factors >= factors.maxCoeff())).all();
}

Rotation::Rotation(const Problem& problem, PathOptions options, const Dense& kernel)
    : problem_(problem), options_(std::move(options)), free_(free_columns(problem)) {
  const Index n = problem.X.rows();
  const Vector roots = problem.loss.weights().cwiseSqrt();
  options_.orthogonal = problem.loss.is_quadratic() && !problem.X.is_sparse();
  const Eigensystem eigen = symmetric_eigensystem(weigh(kernel, roots));
  const Vector& values = eigen.values;
  const Index rank = (values.array() > 1e-13 * values.maxCoeff() + 1e-300).count();
  const auto vectors = eigen.vectors.rightCols(rank);
  squares_ = values.tail(rank);
  duals_ = roots.asDiagonal() * vectors * squares_.cwiseInverse().asDiagonal();
  columns_.resize(n, rank + std::ssize(free_));
  problem.read(free_, 0, columns_.rightCols(free_.size()));
  Vector row(n);
  for (Index i = 0; i < n; ++i) {
    if (roots[i] > 0) {
      columns_.row(i).head(rank) = vectors.row(i) / roots[i];
    } else {
      row.head(i) = kernel.row(i).head(i);
      row.tail(n - i) = kernel.col(i).tail(n - i);
      columns_.row(i).head(rank) = (duals_.transpose() * row).transpose();
    }
  }
}

Path Rotation::fit(PathDriver& driver) const {
  const Index rank = squares_.size(), count = columns_.cols();
  Vector unit = Vector::Ones(count), weights = Vector::Zero(count);
  unit.head(rank) = (problem_.loss.response_scale() / squares_.array()).sqrt();
  weights.head(rank).setOnes();
  return driver.fit({view_of(columns_), plain_scaling(Vector::Ones(count), unit), problem_.loss,
                     weights, 0, problem_.intercept},
                    options_);
}

Path Rotation::expand(const Path& rotated) const {
  const Index p = problem_.X.cols(), width = problem_.loss.width(), rank = squares_.size();
  // Ridge coefficients are the columns' products with one dual vector per point and output.
  Dense loadings = Dense::Zero(rank, rotated.size() * width);
  for (Index point = 0; point < rotated.size(); ++point) {
    for (const PathEntry& entry : rotated.at(point)) {
      if (entry.feature < 0 || entry.feature >= rank) continue;
      loadings(entry.feature, point * width + entry.output) = entry.value;
    }
  }
  const Scaling& scaling = problem_.scaling;
  const Vector gain = ridge_gains(problem_).cwiseAbs2();
  const auto coefficients_of = [&](const Dense& duals, Dense& out) {
    out.resize(p, duals.cols());
    problem_.X.multiply_transposed(duals, out);
    for (Index k = 0; k < out.cols(); ++k) {
      out.col(k) = gain.cwiseProduct(out.col(k) - duals.col(k).sum() * scaling.center);
    }
  };
  // With few axes and many points, it is cheaper to expand the axes and combine those.
  const Index n = problem_.X.rows();
  const bool by_axes = rank > 0 && rank * (n + loadings.cols()) < n * loadings.cols();
  Dense axes, coefficients;
  if (by_axes) coefficients_of(duals_, axes);
  Path path;
  path.n_iterations = rotated.n_iterations;
  path.entries.reserve(rotated.size() * width * (p + 1));
  constexpr Index kPointsAtOnce = 12;
  for (Index point = 0; point < rotated.size(); ++point) {
    if (point % kPointsAtOnce == 0) {
      const auto some = loadings.middleCols(
          point * width, width * std::min(kPointsAtOnce, rotated.size() - point));
      if (by_axes) {
        coefficients.noalias() = axes * some;
      } else {
        coefficients_of(duals_ * some, coefficients);
      }
    }
    const auto own = coefficients.middleCols(point % kPointsAtOnce * width, width);
    Vector shifts = own.transpose() * scaling.center;
    for (PathEntry entry : rotated.at(point)) {
      if (entry.feature < rank) continue;
      const auto j = static_cast<std::int32_t>(free_[entry.feature - rank]);
      const double value = entry.value * scaling.inverse_norm[j];
      shifts[entry.output] += value * scaling.center[j];
      path.entries.push_back({j, entry.output, value, value});
    }
    for (const PathEntry& entry : rotated.at(point)) {
      const double value = entry.value - shifts[entry.output];
      if (entry.feature < 0) path.entries.push_back({-1, entry.output, value, value});
    }
    for (std::int32_t output = 0; output < width; ++output) {
      const double* values = own.col(output).data();
      for (std::int32_t j = 0; j < p; ++j) {
        if (values[j] != 0) path.entries.emplace_back() = {j, output, values[j], values[j]};
      }
    }
    path.close(rotated.points[point]);
  }
  return path;
}

}  // namespace corrsel
