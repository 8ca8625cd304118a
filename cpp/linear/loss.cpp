#include "linear/loss.hpp"

#include <algorithm>
#include <cmath>

namespace corrsel {
namespace {

/// Keeps the start finite when the training rows lack a class, or have no counts.
double safe_log(double mean) { return std::log(std::max(mean, 1e-12)); }

class BinomialLoss final : public Loss {
 public:
  explicit BinomialLoss(const Response& response)
      : Loss(response), signs_(2 * response.y.array() - 1) {}

  void evaluate(LossState& state) const override {
    // Working from exp(-|eta|) keeps both tails accurate.
    const auto w = weights().array();
    const auto margin = signs_ * state.eta.col(0).array();
    state.extra = (-state.eta.array().abs()).exp();
    const auto small = state.extra.col(0).array();
    state.value = (w * ((-margin).max(0.0) + (1 + small).log())).sum();
    state.residual.resize(rows(), 1);
    state.diagonal.resize(rows(), 1);
    const double *eta = state.eta.data(), *tail = state.extra.data(), *weight = weights().data(),
                 *sign = signs_.data();
    double *residual = state.residual.data(), *diagonal = state.diagonal.data();
    const Index n = rows();
#pragma omp simd
    for (Index i = 0; i < n; ++i) {
      const double likely = 1 / (1 + tail[i]), unlikely = tail[i] * likely;
      residual[i] = weight[i] * sign[i] * (sign[i] * eta[i] > 0 ? unlikely : likely);
      diagonal[i] = weight[i] * likely * unlikely;
    }
  }

  double null_intercept(Index) const override {
    const double share = 0.5 * (1 + weights().dot(signs_.matrix()));
    return safe_log(share) - safe_log(1 - share);
  }

 private:
  Eigen::ArrayXd signs_;
};

class MultinomialLoss final : public Loss {
 public:
  explicit MultinomialLoss(const Response& response)
      : Loss(response), weighted_y_(Dense::Zero(rows(), width())) {
    for (Index i = 0; i < rows(); ++i) {
      weighted_y_(i, static_cast<Index>(response.y[i])) = weights()[i];
    }
    is_own_class_ = (weighted_y_.array() > 0).cast<double>();
  }

  void evaluate(LossState& state) const override {
    state.residual.resize(rows(), width());
    state.diagonal.resize(rows(), width());
    Dense& chances = state.extra;
    // The outputs' first columns serve as scratch until they are filled.
    auto top = state.residual.col(0), total = state.diagonal.col(0);
    top = state.eta.rowwise().maxCoeff();
    chances = state.eta.colwise() - top;
    state.value = -weighted_y_.cwiseProduct(chances).sum();
    chances = chances.array().exp();
    total = chances.rowwise().sum();
    state.value += (weights().array() * total.array().log()).sum();
    total = total.cwiseInverse();
    chances.array().colwise() *= total.array();
    state.residual = weighted_y_ - weights().asDiagonal() * chances;
    // Where a class is all but certain, rounding swamps its residual. A row's residuals sum to 0,
    // so what is left of their sum is that error.
    total = state.residual.rowwise().sum();
    state.residual -= total.asDiagonal() * is_own_class_;
    state.diagonal.array() =
        (chances.array() * (1 - chances.array())).colwise() * weights().array();
  }

  void curve(const LossState& state, const double* direction, double* out) const override {
    const Eigen::Map<const Dense> v(direction, rows(), width());
    Eigen::Map<Dense> result(out, rows(), width());
    auto mean = result.col(0);
    mean = state.extra.cwiseProduct(v).rowwise().sum();
    for (Index k = width() - 1; k >= 0; --k) {
      result.col(k) = weights().cwiseProduct(state.extra.col(k)).cwiseProduct(v.col(k) - mean);
    }
  }

  double null_intercept(Index k) const override { return safe_log(weighted_y_.col(k).sum()); }

 private:
  Dense weighted_y_, is_own_class_;
};

class PoissonLoss final : public Loss {
 public:
  explicit PoissonLoss(const Response& response)
      : Loss(response),
        weighted_y_(weights().cwiseProduct(response.y)),
        log_y_(response.y.array().max(1e-300).log()) {}

  void evaluate(LossState& state) const override {
    // The cap keeps a wild row of weight 0 from turning into NaN.
    state.diagonal = weights().array() * state.eta.col(0).array().min(300.0).exp();
    state.residual = weighted_y_ - state.diagonal;
    state.value = weighted_y_.dot(log_y_ - state.eta.col(0)) - state.residual.sum();
  }

  double null_intercept(Index) const override { return safe_log(weighted_y_.sum()); }

 private:
  Vector weighted_y_, log_y_;
};

}  // namespace

Response Response::subset(IndexSpan rows) const {
  const auto take = [&](const Vector& all) {
    Vector some(all.size() > 0 ? rows.size() : 0);
    for (Index i = 0; i < some.size(); ++i) some[i] = all[rows[i]];
    return some;
  };
  return {family,       take(y),      take(weights), width,
          take(events), take(strata), efron,         weights_count_events};
}

void Loss::curve(const LossState& state, const double* direction, double* out) const {
  Vector::Map(out, rows()) = state.diagonal.col(0).cwiseProduct(Vector::Map(direction, rows()));
}

GaussianLoss::GaussianLoss(const Response& response) : Loss(response), y_(response.y) {
  scale_ = std::sqrt(weights().dot((y_.array() - weights().dot(y_)).square().matrix()));
  if (!(scale_ > 0)) scale_ = 1;
}

void GaussianLoss::evaluate(LossState& state) const {
  state.residual = weights().cwiseProduct(y_ - state.eta.col(0));
  state.diagonal = weights();
  state.value = floor_ + 0.5 * state.residual.col(0).dot(y_ - state.eta.col(0));
}

std::unique_ptr<Loss> make_loss(const Response& response) {
  switch (response.family) {
    case Family::binomial:
      return std::make_unique<BinomialLoss>(response);
    case Family::multinomial:
      return std::make_unique<MultinomialLoss>(response);
    case Family::poisson:
      return std::make_unique<PoissonLoss>(response);
    case Family::cox:
      return make_cox_loss(response);
    default:
      return std::make_unique<GaussianLoss>(response);
  }
}

}  // namespace corrsel
