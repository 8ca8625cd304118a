#include "linear/descent.hpp"

#include <algorithm>
#include <cmath>

#include "core/kernels.hpp"
#include "core/parallel.hpp"

namespace corrsel {
namespace {

double inner(const Dense& a, const Dense& b) {
  return Vector::Map(a.data(), a.size()).dot(Vector::Map(b.data(), b.size()));
}

}  // namespace

void Descent::reset(bool prefer_sweeps, bool share_factor) {
  prefer_sweeps_ = prefer_sweeps;
  n_iterations_ = 0;
  sweeps_stalled_ = false;
  stale_ = true;
  const bool lasso = set_.problem().l1_ratio == 1;
  exact_factor_ = lasso && set_.loss().is_quadratic();
  largest_rank_ = lasso ? (set_.loss().weights().array() > 0).count() * set_.width()
                        : std::numeric_limits<Index>::max();
  factor_.restart(0);
  factor_.allow_rounding(!share_factor);
}

bool Descent::solve(const DescentOptions& options) {
  // A Gaussian lasso's gradient is linear along the path. So the last two solves' gradients tell
  // what will enter, and one exact step from the last fit saves moving there to look.
  const double ahead = (options_.alpha - options.alpha) / (earlier_alpha_ - options_.alpha);
  const bool coasts =
      exact_factor_ && options.n_before >= 2 && factor_.size() > 0 && ahead > 0 && ahead < 4;
  earlier_alpha_ = options_.alpha;
  options_ = options;
  set_penalties();
  objective_ = objective(set_.beta, set_.state);
  start_ = set_.beta;
  n_moves_ = 0;
  if (!coasts && !set_.momentum.isZero(0)) {
    // The path's last step predicts this one.
    moves_[0].beta = set_.momentum;
    if (options.n_before > 0 && !is_tight()) {
      moves_[0].eta = set_.state.eta - start_eta_;
      moves_[0].error = 4 * kRounding * set_.state.eta.norm();
    } else {
      compute_eta(moves_[0]);
    }
    n_moves_ = 1;
  }
  start_eta_ = set_.state.eta;
  if (n_moves_ > 0) accelerate();

  bool converged = false, by_factor = false;
  double swept = 0, target = 0;
  int n_stuck = 0;
  for (Index iteration = 0;; ++iteration) {
    checkpoint();
    // A sweep sees its own coordinates' violations, so the full gradient is needed less often.
    if (by_factor || swept <= target || iteration % 16 == 0 ||
        iteration >= options.max_iterations) {
      if (iteration == 0 && !coasts && exact_factor_) earlier_gradient_ = gradient_;
      if (iteration > 0 || !coasts) update_gradient(iteration > 0 || options.n_before > 0);
      const double worst = measure();
      if (iteration == 0 && coasts) anticipate(ahead);
      converged = worst <= 1;
      if (converged || iteration >= options.max_iterations || n_stuck > 3 ||
          !std::isfinite(worst)) {
        break;
      }
      target = std::max(1.0, 0.05 * worst);
      by_factor = factor_pays(iteration);
    }
    ++n_iterations_;
    std::rotate(moves_.begin(), moves_.end() - 1, moves_.end());
    // Repeated sweeps leave little to accelerate, and each old move is another pass over the rows.
    n_moves_ = std::min(n_moves_ + 1, n_sweeps_ > 3 && !by_factor ? 1 : kMemory);
    if (by_factor) {
      if (stale_) {
        factor_.restart(options.alpha);
        wasted_work_ = 0;
      }
      stale_ = false;
      // Slow progress may be the fault of float32.
      if (iteration >= (exact_factor_ ? 12 : 40) || n_stuck > 0) factor_.allow_rounding(false);
      propose_by_factor();
    } else {
      swept = propose_by_sweep();
    }
    const double share = take_proposal();
    n_stuck = share == 0 ? n_stuck + 1 : 0;
    if (share < 1 && by_factor) stale_ = true;
    if (share < 1 || !(by_factor && exact_factor_)) accelerate();
  }
  set_.momentum = set_.beta - start_;
  return converged;
}

void Descent::set_penalties() {
  const double alpha = options_.refit ? 0 : options_.alpha;
  threshold_ = (alpha * set_.l1.array()).replicate(1, set_.width());
  ridge_ = (alpha * set_.l2.array()).replicate(1, set_.width());
  allowed_.resize(set_.size());
  for (Index slot = 0; slot < set_.size(); ++slot) {
    allowed_[slot] = options_.tolerance.of(set_.problem(), set_.feature(slot));
    if (!options_.refit || set_.is_free(slot)) continue;
    for (Index k = 0; k < set_.width(); ++k) {
      if (set_.beta(slot, k) == 0) threshold_(slot, k) = std::numeric_limits<double>::max();
    }
  }
}

double Descent::objective(const Dense& beta, const LossState& state) const {
  return state.value +
         (threshold_ * beta.array().abs() + 0.5 * ridge_ * beta.array().square()).sum();
}

void Descent::update_gradient(bool continues) {
  const Dense& residual = set_.state.residual;
  if (continues && factor_.is_rounded() && last_residual_.size() > 0) {
    // Only the change is taken in float32, so its error is far below the gradient's own size.
    last_residual_ = residual - last_residual_;
    const auto weights = set_.loss().weights().array().max(1e-300);
    const double length = std::sqrt((last_residual_.array().square().colwise() / weights).sum());
    gradient_error_ += rounded_dot_error(set_.rows()) * length;
    if (gradient_error_ < 0.2 * allowed_.minCoeff()) {
      set_.dots(last_residual_, gradient_change_, true);
      gradient_ += gradient_change_;
      last_residual_ = residual;
      return;
    }
  }
  set_.dots(residual, gradient_);
  gradient_error_ = 0;
  last_residual_ = residual.leftCols(factor_.is_rounded() ? residual.cols() : 0);
}

double Descent::measure() {
  if (set_.size() == 0) return 0;
  pull_ = gradient_.array() - ridge_ * set_.beta.array();
  violation_.resizeLike(pull_);
  const double *beta = set_.beta.data(), *pull = pull_.data(), *threshold = threshold_.data();
  double* violation = violation_.data();
  const Index count = pull_.size();
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const double at_zero = std::min(std::max(pull[i], -threshold[i]), threshold[i]);
    violation[i] = pull[i] - (beta[i] == 0 ? at_zero : std::copysign(threshold[i], beta[i]));
  }
  push_ = violation_;
  return ((violation_.abs() + gradient_error_).colwise() / allowed_)
      .maxCoeff<Eigen::PropagateNaN>();
}

void Descent::anticipate(double ahead) {
  for (Index slot = 0; slot < set_.size(); ++slot) {
    const double now = gradient_(slot, 0), next = now + ahead * (now - earlier_gradient_(slot, 0));
    if (set_.beta(slot, 0) != 0) continue;
    const double bound = std::clamp(next, -threshold_(slot, 0), threshold_(slot, 0));
    push_(slot, 0) = next - bound;
    if (next != bound) violation_(slot, 0) = now - bound;
  }
  earlier_gradient_ = gradient_;
}

void Descent::compute_eta(Move& move) {
  move.eta.setZero(set_.rows(), set_.width());
  set_.accumulate(move.beta, move.eta);
  move.error = kRounding * move.eta.norm();
}

void Descent::mend(Move& move) {
  // An eta that strays from its beta looks like a way downhill, and acceleration would pursue it.
  if (move.error > (is_tight() ? 1e-13 : 1e-9) * move.eta.norm()) compute_eta(move);
}

bool Descent::take(const Move& move) {
  trial_beta_ = set_.beta + move.beta;
  trial_.eta = set_.state.eta + move.eta;
  set_.loss().evaluate(trial_);
  const double value = objective(trial_beta_, trial_);
  // Near the optimum the true gain is under the rounding of the sum, whose terms are of size eta.
  const double rounding =
      1e-14 * (std::abs(objective_) + set_.state.diagonal.sum() * !set_.loss().is_quadratic());
  if (!(value <= objective_ + rounding)) return false;
  objective_ = value;
  set_.beta.swap(trial_beta_);
  std::swap(set_.state, trial_);
  return true;
}

double Descent::take_proposal() {
  Move& move = moves_[0];
  for (double share = 1; share > 1e-12; share /= 4) {
    if (take(move)) return share;
    move.beta /= 4;
    move.eta /= 4;
    move.error /= 4;
  }
  return 0;
}

void Descent::accelerate() {
  using Small = Eigen::Matrix<double, kMemory, kMemory>;
  using Shares = Eigen::Matrix<double, kMemory, 1>;
  const Index count = set_.beta.size();
  Small hessian = Small::Identity();
  Shares shares = Shares::Zero();
  curved_.resizeLike(set_.state.eta);
  correction_.resizeLike(set_.beta);
  for (int i = 0; i < n_moves_; ++i) {
    // A coefficient that has reached zero stays there.
    Move& move = moves_[i];
    double removed = 0, penalty_slope = 0;
    const double *now = set_.beta.data(), *threshold = threshold_.data(), *ridge = ridge_.data();
    double *change = move.beta.data(), *correction = correction_.data();
#pragma omp simd reduction(+ : removed, penalty_slope)
    for (Index at = 0; at < count; ++at) {
      correction[at] = (now[at] == 0) & (threshold[at] > 0) ? -change[at] : 0;
      change[at] += correction[at];
      removed += std::abs(correction[at]);
      penalty_slope += change[at] * (std::copysign(threshold[at], now[at]) + ridge[at] * now[at]);
    }
    if (removed > 0) set_.accumulate(correction_, move.eta);
    mend(move);
    shares[i] = inner(set_.state.residual, move.eta) - penalty_slope;
    set_.loss().curve(set_.state, move.eta.data(), curved_.data());
    for (int j = 0; j <= i; ++j) {
      hessian(i, j) = hessian(j, i) = inner(curved_, moves_[j].eta) +
                                      (ridge_ * move.beta.array() * moves_[j].beta.array()).sum();
    }
  }
  // Along collinear columns a move's eta is only rounding, which must not pass for curvature.
  const double damping = 1e-12 * set_.state.diagonal.sum();
  for (int i = 0; i < n_moves_; ++i) hessian(i, i) += damping * moves_[i].beta.squaredNorm();
  // Gaussian elimination that leaves out any move the newer ones nearly span.
  const Shares diagonal = hessian.diagonal();
  for (int i = 0; i < kMemory; ++i) {
    if (!(hessian(i, i) > 1e-6 * diagonal[i] && diagonal[i] > 0)) hessian(i, i) = kInfinity;
    for (int j = i + 1; j < kMemory; ++j) {
      const double ratio = hessian(j, i) / hessian(i, i);
      for (int k = i + 1; k < kMemory; ++k) hessian(j, k) -= ratio * hessian(i, k);
      shares[j] -= ratio * shares[i];
    }
  }
  for (int i = kMemory - 1; i >= 0; --i) {
    for (int j = i + 1; j < kMemory; ++j) shares[i] -= hessian(i, j) * shares[j];
    shares[i] /= hessian(i, i);
  }

  for (int attempt = 0; attempt < 3; ++attempt, shares *= 0.3) {
    leap_.beta = shares[0] * moves_[0].beta;
    leap_.eta = shares[0] * moves_[0].eta;
    leap_.error = std::abs(shares[0]) * moves_[0].error;
    for (int i = 1; i < n_moves_; ++i) {
      leap_.error += std::abs(shares[i]) * moves_[i].error;
      leap_.beta += shares[i] * moves_[i].beta;
      leap_.eta += shares[i] * moves_[i].eta;
    }
    const double *now = set_.beta.data(), *threshold = threshold_.data();
    double *change = leap_.beta.data(), *correction = correction_.data();
    double crossed = 0;
#pragma omp simd reduction(+ : crossed)
    for (Index at = 0; at < count; ++at) {
      const double next = now[at] + change[at];
      const bool crosses = (next * now[at] < 0) & (threshold[at] > 0);
      correction[at] = crosses ? -next : 0;
      change[at] = crosses ? -now[at] : change[at];
      crossed += std::abs(correction[at]);
    }
    if (crossed > 0) set_.accumulate(correction_, leap_.eta);
    mend(leap_);
    if (take(leap_)) {
      moves_[0].error += leap_.error;
      moves_[0].beta += leap_.beta;
      moves_[0].eta += leap_.eta;
      return;
    }
  }
}

}  // namespace corrsel
