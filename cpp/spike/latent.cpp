#include "spike/latent.hpp"

#include <numbers>
#include <utility>

namespace corrsel {
namespace {

constexpr int kJumpsPerRedraw = 6, kNewtonSteps = 2;

/// log Phi with its first and minus its second derivative, to about 1e-6 where it is above -35.
class LogPhi {
 public:
  struct Point {
    double value, slope, curvature;
  };

  LogPhi() {
    for (int i = 0; i < std::ssize(nodes_); ++i) {
      const double x = i / kPerUnit - kReach, phi = 0.5 * std::erfc(-x / std::numbers::sqrt2);
      const double slope = std::exp(-0.5 * x * x) / std::sqrt(2 * std::numbers::pi) / phi;
      nodes_[i] = {std::log(phi), slope, slope * (slope + x)};
    }
  }

  /// By the Taylor series at the nearest node.
  Point operator()(double x) const {
    const double inside = x > -kReach ? (x < kReach ? x : kReach) : -kReach;
    const int i = static_cast<int>((inside + kReach) * kPerUnit + 0.5);
    const Point& node = nodes_[i];
    const double step = x - (i / kPerUnit - kReach), bend = node.curvature * step;
    return {node.value + step * (node.slope - 0.5 * bend), node.slope - bend, node.curvature};
  }

 private:
  static constexpr double kReach = 8, kPerUnit = 32;
  std::array<Point, static_cast<int>(2 * kReach * kPerUnit) + 1> nodes_;
};

const LogPhi kLogPhi;

}  // namespace

LatentSampler::Slope LatentSampler::evaluate(const Vector& margins, double coef) const {
  Slope sum;
  for (Index i = 0; i < margins.size(); ++i) {
    const double x = column_[i];
    const LogPhi::Point point = kLogPhi(margins[i] + coef * x);
    sum.value += point.value;
    sum.gradient += point.slope * x;
    sum.curvature += point.curvature * x * x;
  }
  return sum;
}

LatentSampler::Normal LatentSampler::approximate(const Vector& margins, double ridge) const {
  Normal normal{0, ridge};
  for (int step = 0; step < kNewtonSteps; ++step) {
    const Slope slope = evaluate(margins, normal.mean);
    normal.precision = slope.curvature + ridge;
    normal.mean += (slope.gradient - ridge * normal.mean) / normal.precision;
  }
  return normal;
}

void LatentSampler::score_columns(const Vector& margins) {
  const Index n = margins.size();
  residuals_.resize(n), appeal_.resize(terms_.size());
  double information = 1e-3;
  for (Index i = 0; i < n; ++i) {
    const LogPhi::Point point = kLogPhi(margins[i]);
    residuals_[i] = static_cast<float>(point.slope * terms_.model().y[i]);
    information += point.curvature / static_cast<double>(n);
  }
  terms_.multiply(residuals_, appeal_.data());
  appeal_ = (appeal_.square() * static_cast<float>(0.5 / information)).min(30.f).exp();
}

void LatentSampler::load_column(Index term) {
  column_ = terms_.column(term).cast<double>().cwiseProduct(terms_.model().y);
}

void LatentSampler::try_entry(ActiveTerms& fit, Stream& stream) {
  const double prior_odds = terms_.prior_odds(kColumn, fit.size());
  if (prior_odds == 0) return;
  if (!std::exchange(is_scored_, true)) score_columns(margins_);
  const auto chances = appeal_ * fit.open_weights().array();
  const double total = chances.sum();
  Index term = -1;
  double target = stream.uniform() * total;
  for (Index j = 0; j < chances.size() && target >= 0; ++j) {
    if (chances[j] > 0) term = j;
    target -= chances[j];
  }
  if (term < 0) return;

  load_column(term);
  const Normal prior{0, fit.ridge(kColumn)}, proposal = approximate(margins_, prior.precision);
  const double coef = proposal.mean + stream.normal() / std::sqrt(proposal.precision);
  const double with = evaluate(margins_, coef).value;
  // The column's prior weight is in both the posterior and the proposal, and cancels.
  const double ratio = prior_odds * total / appeal_[term] / static_cast<double>(fit.size() + 1);
  if (std::log(stream.uniform() / ratio) >=
      with - log_likelihood_ + prior.log_density(coef) - proposal.log_density(coef)) {
    return;
  }
  fit.add(term);
  coefs_.push_back(coef);
  margins_ += coef * column_;
  log_likelihood_ = with, is_scored_ = false;
}

void LatentSampler::try_exit(ActiveTerms& fit, Stream& stream) {
  if (fit.size() == 0) return;
  const Index slot = stream.below(fit.size()), term = fit.term(slot);
  const double coef = coefs_[slot], weight = terms_.weights()[term];
  load_column(term);
  without_ = margins_ - coef * column_;
  const Normal prior{0, fit.ridge(kColumn)}, proposal = approximate(without_, prior.precision);
  const double without = evaluate(without_, 0).value;
  const double odds = weight * terms_.prior_odds(kColumn, fit.size() - 1);
  // The least chance of being proposed again at which the column may leave. Where that is above 1,
  // the pass over all columns is spared.
  const double needed =
      stream.uniform() * odds / static_cast<double>(fit.size()) *
      std::exp(log_likelihood_ - without + prior.log_density(coef) - proposal.log_density(coef));
  if (!(needed < 1)) return;
  score_columns(without_);
  const double own = weight * appeal_[term];
  is_scored_ = own > needed * (own + (appeal_ * fit.open_weights().array()).sum());
  if (!is_scored_) return;
  fit.remove(slot);
  coefs_[slot] = coefs_.back();
  coefs_.pop_back();
  margins_.swap(without_);
  log_likelihood_ = without;
}

void LatentSampler::redraw(ActiveTerms& fit, Stream& stream) {
  const SpikeModel& model = terms_.model();
  // Only signs are observed, so the latent scale is free, and drawing it speeds the chain up.
  const double noise = std::sqrt(fit.misfit() / stream.chi_squared(model.df()));
  Vector coefs, effects;
  fit.draw_coefs(noise, stream, coefs, effects);
  coefs /= noise, effects /= noise;
  coefs_.assign(coefs.begin(), coefs.end());
  margins_.setZero(model.y.size());
  for (Index k = 0; k < effects.size(); ++k) {
    if (effects[k] != 0) margins_ += effects[k] * model.directions.col(k);
  }
  for (Index slot = 0; slot < fit.size(); ++slot) {
    margins_ += coefs[slot] * terms_.column(fit.term(slot)).cast<double>();
  }
  margins_.array() *= model.y.array();

  column_.setZero(margins_.size());
  log_likelihood_ = evaluate(margins_, 0).value, is_scored_ = false;
  for (int jump = 0; jump < kJumpsPerRedraw; ++jump) {
    stream.uniform() < 0.5 ? try_entry(fit, stream) : try_exit(fit, stream);
  }
  for (Index i = 0; i < margins_.size(); ++i) {
    margins_[i] = model.y[i] * (margins_[i] + stream.normal_above(-margins_[i]));
  }
  fit.set_y(margins_);
}

}  // namespace corrsel
