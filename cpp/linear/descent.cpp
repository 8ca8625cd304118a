#include "linear/descent.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"

namespace corrsel {
namespace {

double inner(const Dense& a, const Dense& b) {
  return Vector::Map(a.data(), a.size()).dot(Vector::Map(b.data(), b.size()));
}

}  // namespace

void Descent::reset(bool prefer_sweeps, bool share_factor) {
  n_iterations_ = 0;
  by_factor_ = false;
  choice_.reset(prefer_sweeps);
  factor_step_.reset();
  forecast_.reset();
  factor_.restart(0);
  factor_.allow_rounding(!share_factor);
}

bool Descent::solve(const DescentOptions& options) {
  begin(options);
  bool converged = false, by_factor = false;
  double swept = 0, target = 0;
  int n_stuck = 0;
  for (Index iteration = 0;; ++iteration) {
    checkpoint();
    // A sweep sees its own coordinates' violations, so the full gradient is needed less often.
    if (by_factor || swept <= target || iteration % 16 == 0 ||
        iteration >= options.max_iterations) {
      const double worst = worst_violation(iteration);
      converged = worst <= 1;
      if (converged || iteration >= options.max_iterations || n_stuck > 3 ||
          !std::isfinite(worst)) {
        break;
      }
      target = std::max(1.0, 0.05 * worst);
      // With a weak ridge, the step through the rows is a difference of large numbers.
      if (choice_.by_rows() && (n_stuck > 0 || iteration >= 100)) choice_.give_up_rows();
      by_factor = by_factor_ = choice_.factor_pays(iteration, options.refit ? 0 : options.alpha);
    }
    ++n_iterations_;
    std::rotate(moves_.begin(), moves_.end() - 1, moves_.end());
    // Repeated sweeps leave little to accelerate, and each old move is another pass over the rows.
    n_moves_ = std::min(n_moves_ + 1, choice_.n_sweeps() > 3 && !by_factor ? 1 : kMemory);
    if (by_factor) {
      propose_on_factor(iteration, n_stuck > 0);
    } else {
      swept = sweep_step_.propose(choice_.n_sweeps(), moves_[0]);
      recompute_if_inexact(moves_[0]);
    }
    const double share = take_proposal();
    // A step that rests on a forecast may fail through no fault of the factor.
    n_stuck = share == 0 && !(iteration == 0 && has_forecast_) ? n_stuck + 1 : 0;
    if (share < 1 && by_factor) choice_.note_failed_factor_step();
    if (share < 1 || !(by_factor && choice_.factor_is_exact())) accelerate();
  }
  if (!is_second_try_) set_.momentum.setZero();
  set_.momentum += set_.beta - start_;
  if (options.forecast) forecast_.record(options.alpha, gradient_.values());
  return converged;
}

void Descent::begin(const DescentOptions& options) {
  options_ = options;
  is_second_try_ = options.forecast && forecast_.go_back_to(options.alpha);
  has_forecast_ = options.forecast && !is_second_try_ && by_factor_ && factor_.size() > 0 &&
                  forecast_.predict(options.alpha, options.n_before >= 2, factor_.is_rounded());
  conditions_.set_penalties(set_, options.alpha, options.tolerance, options.refit);
  objective_ = objective(set_.beta, set_.state);
  start_ = set_.beta;
  n_moves_ = 0;
  if (!starts_in_place() && !is_second_try_ && !set_.momentum.isZero(0)) {
    // The path's last step predicts this one.
    moves_[0].beta = set_.momentum;
    if (options.n_before > 0 && start_eta_.size() > 0 && !is_tight()) {
      moves_[0].eta = set_.state.eta - start_eta_;
      moves_[0].error = 4 * Move::kRounding * set_.state.eta.norm();
    } else {
      moves_[0].compute_eta(set_);
    }
    n_moves_ = 1;
  }
  start_eta_ = set_.state.eta.leftCols(is_second_try_ ? 0 : set_.width());
  if (n_moves_ > 0) accelerate();
}

double Descent::worst_violation(Index iteration) {
  if (iteration > 0 || !starts_in_place() || options_.n_before == 0) {
    gradient_.update(iteration > 0 || options_.n_before > 0, factor_.is_rounded(),
                     conditions_.allowed);
  }
  const double worst = conditions_.measure(set_.beta, gradient_.values(), gradient_.error());
  if (iteration == 0 && has_forecast_) {
    conditions_.anticipate(set_.beta, gradient_.values(), forecast_.values());
  }
  return worst;
}

void Descent::propose_on_factor(Index iteration, bool is_stuck) {
  const bool is_exact = choice_.factor_is_exact();
  if (choice_.factor_is_stale()) {
    // A ridge part that is a little ahead of alpha stays near it for twice as long.
    const double lead = starts_in_place() && iteration < 3 && !is_tight() ? 0.85 : 1;
    factor_.refresh(lead * options_.alpha, choice_.by_rows());
    choice_.note_fresh_factor();
  }
  // Slow progress may be the fault of float32.
  if (iteration >= (is_exact ? 12 : 40) || is_stuck) factor_.allow_rounding(false);
  if (iteration == 0 && starts_in_place() && !is_exact) {
    // The factor's ridge is that of another alpha. The last step tells what that would cost.
    conditions_.violation.col(0) +=
        (factor_.alpha() - options_.alpha) * set_.l2.array() * set_.momentum.col(0).array();
  }
  factor_step_.propose(moves_[0]);
}

void Descent::recompute_if_inexact(Move& move) {
  // An eta that strays from its beta looks like a way downhill, and acceleration would pursue it.
  if (move.error > (is_tight() ? 1e-13 : 1e-9) * move.eta.norm()) move.compute_eta(set_);
}

bool Descent::take(const Move& move) {
  trial_beta_ = set_.beta + move.beta;
  trial_.eta = set_.state.eta + move.eta;
  set_.loss().evaluate(trial_);
  const double value = objective(trial_beta_, trial_);
  // Near the optimum the true gain is under the rounding of the sum, whose terms are of size eta.
  // Where classes separate, the sum and its curvature vanish, but a logarithm's rounding does not.
  double rounding = 1e-14 * std::abs(objective_);
  if (!set_.loss().is_quadratic()) {
    rounding += 1e-14 * set_.state.diagonal.sum();
    rounding = std::max(rounding, std::numeric_limits<double>::epsilon());
  }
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
    const double *now = set_.beta.data(), *threshold = conditions_.threshold.data(),
                 *ridge = conditions_.ridge.data();
    double *change = move.beta.data(), *correction = correction_.data();
#pragma omp simd reduction(+ : removed, penalty_slope)
    for (Index at = 0; at < count; ++at) {
      correction[at] = ((now[at] == 0) & (threshold[at] > 0)) ? -change[at] : 0;
      change[at] += correction[at];
      removed += std::abs(correction[at]);
      penalty_slope += change[at] * (std::copysign(threshold[at], now[at]) + ridge[at] * now[at]);
    }
    if (removed > 0) set_.accumulate(correction_, move.eta);
    recompute_if_inexact(move);
    shares[i] = inner(set_.state.residual, move.eta) - penalty_slope;
    set_.loss().curve(set_.state, move.eta.data(), curved_.data());
    for (int j = 0; j <= i; ++j) {
      hessian(i, j) = hessian(j, i) =
          inner(curved_, moves_[j].eta) +
          (conditions_.ridge * move.beta.array() * moves_[j].beta.array()).sum();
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
    const double *now = set_.beta.data(), *threshold = conditions_.threshold.data();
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
    recompute_if_inexact(leap_);
    if (take(leap_)) {
      moves_[0].error += leap_.error;
      moves_[0].beta += leap_.beta;
      moves_[0].eta += leap_.eta;
      return;
    }
  }
}

}  // namespace corrsel
