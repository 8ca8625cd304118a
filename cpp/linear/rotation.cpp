#include "linear/rotation.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <optional>

#include "core/parallel.hpp"
#include "linear/gram.hpp"

namespace corrsel {
namespace {

using EigenSolver = Eigen::SelfAdjointEigenSolver<Dense>;

/// By column, 1 / sqrt(l2), which turns the ridge penalty into a plain sum of squares. 0 unless
/// the column is penalised.
Vector ridge_factors(const Problem& problem) {
  Vector factors(problem.X.cols());
  for (Index j = 0; j < factors.size(); ++j) {
    factors[j] = problem.penalised(j) ? 1 / std::sqrt(problem.l2(j)) : 0;
  }
  return factors;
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

Dense weigh(const Dense& square, const Vector& factors) {
  return factors.asDiagonal() * square * factors.asDiagonal();
}

/// Orthonormal axes on which the kernel is diagonal, by rising value.
struct Axes {
  Vector values;
  Dense vectors;
};

/// By Lanczos's method, axes whose span holds (kernel + alpha)^-1 target to rounding, for every
/// alpha from `least` up. Nothing if that would take most of the space.
std::optional<Axes> axes_toward(const Dense& kernel, const Vector& target, double least) {
  const Index n = target.size(), most = n / 2;
  if (!(target.norm() > 0)) return {};
  Dense basis(n, most);
  Vector diagonal(most), beside(most), next = target.normalized(), overlaps;
  double residual = 1, pivot = 1;
  for (Index k = 0; k < most; ++k) {
    checkpoint();
    basis.col(k) = next;
    next.noalias() = kernel.selfadjointView<Eigen::Lower>() * basis.col(k);
    diagonal[k] = basis.col(k).dot(next);
    for (int pass = 0; pass < 2; ++pass) {
      overlaps.noalias() = basis.leftCols(k + 1).transpose() * next;
      next.noalias() -= basis.leftCols(k + 1) * overlaps;
    }
    beside[k] = next.norm();
    // The residual that conjugate gradients would have now.
    pivot = diagonal[k] + least - (k > 0 ? beside[k - 1] * beside[k - 1] / pivot : 0);
    if (!(pivot > 0)) break;
    residual *= beside[k] / pivot;
    if (residual < 1e-14) {
      // Eigen's iteration expects entries of about unit size.
      const double scale = std::max(diagonal.head(k + 1).maxCoeff(), 1e-300);
      EigenSolver eigen;
      eigen.computeFromTridiagonal(diagonal.head(k + 1) / scale, beside.head(k) / scale);
      return Axes{scale * eigen.eigenvalues(), basis.leftCols(k + 1) * eigen.eigenvectors()};
    }
    next /= beside[k];
  }
  return {};
}

}  // namespace

std::vector<double> ridge_alphas(const Problem& problem, const PathOptions& options) {
  const Index n = problem.X.rows(), p = problem.X.cols();
  const Vector factors = ridge_factors(problem);
  if (std::min(n, p) > kLargestGram) {
    // The trace bounds the largest, and a hundredth of the mean stands in for the smallest.
    const double trace = factors.squaredNorm();
    return ridge_grid(problem, options,
                      Eigen::Vector2d(trace, 0.01 * trace / static_cast<double>(std::min(n, p))));
  }
  const Dense square =
      n <= p ? weigh(kernel_matrix(problem, factors), problem.loss.weights().cwiseSqrt())
             : weigh(gram_matrix(problem, Vector::Zero(n)).topLeftCorner(p, p), factors);
  return ridge_grid(problem, options, EigenSolver(square, Eigen::EigenvaluesOnly).eigenvalues());
}

bool Rotation::applies(const Problem& problem, const PathOptions& options) {
  const Index n = problem.X.rows();
  if (problem.l1_ratio > 0 || n > kLargestGram || n > 2 * problem.X.cols() || options.refit)
    return false;
  // The kernel squares any spread of the factors, and rounding would swamp the small ones.
  const Eigen::ArrayXd factors = ridge_factors(problem);
  return ((factors == 0) || (30 * factors >= factors.maxCoeff())).all();
}

Rotation::Rotation(const Problem& problem, PathOptions options)
    : problem_(problem), options_(std::move(options)), factors_(ridge_factors(problem)) {
  for (Index j = 0; j < problem.X.cols(); ++j) {
    if (problem.usable(j) && !problem.penalised(j)) free_.push_back(j);
  }
  const Index n = problem.X.rows();
  const Vector roots = problem.loss.weights().cwiseSqrt();
  const Dense kernel = kernel_matrix(problem, factors_), weighted = weigh(kernel, roots);
  options_.orthogonal = problem.loss.is_quadratic() && !problem.X.is_sparse();
  const auto set_spectrum = [&](const Vector& eigenvalues) {
    if (options_.orthogonal && free_.empty())
      options_.spectrum =
          (eigenvalues.array() > 1e-13 * eigenvalues[n - 1]).select(eigenvalues, 0.0);
    if (options_.alphas.empty()) options_.alphas = ridge_grid(problem, options_, eigenvalues);
  };

  // A Gaussian path needs few of a large kernel's axes, and they cost far less than all.
  std::optional<Axes> axes;
  if (options_.orthogonal && free_.empty() && n > 64) {
    if (options_.alphas.empty() || options_.exact_df)
      set_spectrum(EigenSolver(weighted, Eigen::EigenvaluesOnly).eigenvalues());
    const double mean = problem.intercept ? problem.loss.null_intercept(0) : 0;
    const Vector& y = static_cast<const GaussianLoss&>(problem.loss).y();
    axes = axes_toward(weighted, roots.array() * (y.array() - mean), options_.alphas.back());
  }
  if (!axes) {
    const EigenSolver eigen(weighted);
    set_spectrum(eigen.eigenvalues());
    axes = {eigen.eigenvalues(), eigen.eigenvectors()};
  }

  const Index rank = (axes->values.array() > 1e-13 * axes->values.maxCoeff() + 1e-300).count();
  const auto vectors = axes->vectors.rightCols(rank);
  squares_ = axes->values.tail(rank);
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
  const Dense duals = duals_ * loadings;
  const Vector gain = problem_.scaling.inverse_norm.cwiseProduct(factors_.cwiseAbs2());
  Dense products;
  Path path;
  path.n_iterations = rotated.n_iterations;
  path.entries.reserve(rotated.size() * width * (p + 1));
  constexpr Index kPointsAtOnce = 12;
  for (Index point = 0; point < rotated.size(); ++point) {
    if (point % kPointsAtOnce == 0) {
      products.resize(p, width * std::min(kPointsAtOnce, rotated.size() - point));
      problem_.X.multiply_transposed(duals.middleCols(point * width, products.cols()), products);
    }
    for (PathEntry entry : rotated.at(point)) {
      if (entry.feature >= 0 && entry.feature < rank) continue;
      if (entry.feature >= 0)
        entry.feature = static_cast<std::int32_t>(free_[entry.feature - rank]);
      path.entries.push_back(entry);
    }
    for (std::int32_t output = 0; output < width; ++output) {
      const double sum = duals.col(point * width + output).sum();
      const auto product = products.col(point % kPointsAtOnce * width + output);
      for (std::int32_t j = 0; j < p; ++j) {
        const double value = gain[j] * (product[j] - sum * problem_.scaling.center[j]);
        if (value != 0) path.entries.push_back({j, output, value, value});
      }
    }
    path.close(rotated.points[point]);
  }
  return path;
}

}  // namespace corrsel
