#pragma once
#include <array>

#include "linear/gradient_forecast.hpp"
#include "linear/running_gradient.hpp"
#include "linear/step_choice.hpp"
#include "linear/steps.hpp"

namespace corrsel {

struct DescentOptions {
  double alpha = 0;
  Tolerance tolerance;
  Index max_iterations = 0;
  /// Drop the penalty, and hold the penalised coefficients that are zero at zero.
  bool refit = false;
  /// How many solves have come just before this one, with the set and its fit left as they were.
  Index n_before = 0;
  /// Whether to forecast the gradient. This must be the next alpha of a grid, or one of its last
  /// few over again.
  bool forecast = false;
};

/// Solves any loss on the working set at one alpha, from the fit that the set holds.
///
/// An iteration minimises a quadratic model, roughly by a coordinate sweep or exactly by an
/// active-set step on the factor, whichever is cheaper. A Newton step within the span of the last
/// few moves then makes up for what the model missed, as conjugate gradients would.
class Descent {
 public:
  Descent(WorkingSet& set, ActiveFactor& factor) : set_(set), factor_(factor) {}

  /// Call for each new problem. With `prefer_sweeps`, the factor is used only if sweeps stall.
  /// `share_factor` keeps it in float64, for a homotopy.
  void reset(bool prefer_sweeps, bool share_factor);

  /// Returns whether the tolerance was met.
  bool solve(const DescentOptions& options);

  /// Since the last reset.
  Index n_iterations() const { return n_iterations_; }

 private:
  static constexpr int kMemory = 3;

  bool is_tight() const { return options_.tolerance.ceiling < 1e4 * options_.tolerance.floor; }
  double objective(const Dense& beta, const LossState& state) const {
    return state.value + conditions_.penalty(beta);
  }
  /// With the entrants forecast, a quadratic loss needs no move ahead to look for them.
  bool starts_in_place() const { return has_forecast_ && set_.loss().is_quadratic(); }
  /// Sets the penalties, and moves ahead as the path's last step did.
  void begin(const DescentOptions& options);
  /// Of the optimality conditions, as a multiple of the tolerance.
  double worst_violation(Index iteration);
  void propose_on_factor(Index iteration, bool is_stuck);
  /// Takes as much of the proposal as lowers the objective, and returns that share.
  double take_proposal();
  /// Computes eta afresh if cancellation has left too little of it.
  void recompute_if_inexact(Move& move);
  /// Makes the move, unless it raises the objective.
  bool take(const Move& move);
  void accelerate();

  WorkingSet& set_;
  ActiveFactor& factor_;
  DescentOptions options_;
  OptimalityConditions conditions_;
  RunningGradient gradient_{set_};
  GradientForecast forecast_{set_};
  StepChoice choice_{set_, factor_, conditions_};
  FactorStep factor_step_{set_, factor_, conditions_};
  SweepStep sweep_step_{set_, conditions_};
  double objective_ = 0;
  Index n_iterations_ = 0;
  /// Whether the last step chosen, in this solve or an earlier one, was on the factor.
  bool by_factor_ = false;
  /// Whether this alpha has been solved before, and whether its gradient is forecast.
  bool is_second_try_ = false, has_forecast_ = false;
  /// Where the last solve began. The eta is empty if that was a second try.
  Dense start_, start_eta_;
  /// Newest first.
  std::array<Move, kMemory> moves_;
  int n_moves_ = 0;
  /// Scratch.
  Move leap_;
  Dense trial_beta_, correction_, curved_;
  LossState trial_;
};

}  // namespace corrsel
