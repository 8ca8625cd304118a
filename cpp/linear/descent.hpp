#pragma once
#include <array>

#include "linear/active_factor.hpp"

namespace corrsel {

struct DescentOptions {
  double alpha = 0;
  Tolerance tolerance;
  Index max_iterations = 0;
  /// Drop the penalty, and hold the penalised coefficients that are zero at zero.
  bool refit = false;
  /// How many solves have come just before this one, with the set and its fit left as they were.
  Index n_before = 0;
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
  /// A change of coefficients, and the change of the linear predictor that it causes.
  struct Move {
    Dense beta, eta;
    /// An estimate of the rounding that has gathered in eta.
    double error = 0;
  };
  static constexpr int kMemory = 3;
  static constexpr double kRounding = std::numeric_limits<double>::epsilon();

  bool is_tight() const { return options_.tolerance.ceiling < 1e4 * options_.tolerance.floor; }
  void set_penalties();
  double objective(const Dense& beta, const LossState& state) const;
  /// Brings `gradient_` up to date. If `continues`, it is that of an earlier fit on the same set.
  void update_gradient(bool continues);
  /// Returns the worst violation at `gradient_`, in units of its tolerance.
  double measure();
  /// Adds the coefficients that will enter if the gradient goes on as it has, by `ahead` steps.
  void anticipate(double ahead);
  bool factor_pays(Index iterations);
  void sync_factor();
  void propose_by_factor();
  /// Lists the slots worth visiting, and returns whether they are to be taken in windows.
  bool plan_visits(Index output);
  /// Returns the worst violation that the sweep met, in units of its tolerance.
  double propose_by_sweep();
  /// Takes as much of the proposal as lowers the objective, and returns that share.
  double take_proposal();
  void compute_eta(Move& move);
  /// Computes eta afresh if cancellation has left too little of it.
  void mend(Move& move);
  /// Makes the move, unless it raises the objective.
  bool take(const Move& move);
  void accelerate();

  WorkingSet& set_;
  ActiveFactor& factor_;
  DescentOptions options_;
  bool prefer_sweeps_ = false, sweeps_stalled_ = false, stale_ = true, exact_factor_ = false;
  /// Without a ridge part, no more coefficients than this can be independent.
  Index largest_rank_ = 0;
  /// Work spent since the factor was restarted, beyond what an exact one would have needed.
  double wasted_work_ = 0;
  double objective_ = 0;
  /// By coordinate: the l1 and l2 penalties, minus the smooth gradient, and what is left of it
  /// after the l1 part.
  Eigen::ArrayXXd threshold_, ridge_, pull_, violation_;
  /// The violation that decides which zero coefficients are tried, and with which sign.
  Eigen::ArrayXXd push_;
  /// Where the solve before the last one ended.
  Dense earlier_gradient_;
  double earlier_alpha_ = 0;
  Eigen::ArrayXd allowed_;
  /// The residual at which `gradient_` stands, and a bound on the error of its float32 updates.
  Dense last_residual_, gradient_change_;
  double gradient_error_ = 0;
  /// Where the last solve began.
  Dense start_eta_;
  Dense gradient_, start_, trial_beta_, correction_, curved_;
  LossState trial_;
  /// Newest first.
  std::array<Move, kMemory> moves_;
  Move leap_;
  int n_moves_ = 0, n_sweeps_ = 1;
  Index n_iterations_ = 0;
  std::vector<Coordinate> joining_;
  Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic> in_factor_;
  std::vector<double> remaining_, direction_;
  Vector model_residual_, model_weights_;
  /// The first row and the slot of each column that a sweep visits.
  std::vector<std::pair<Index, Index>> visits_;
};

}  // namespace corrsel
