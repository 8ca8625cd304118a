#pragma once
#include "linear/active_factor.hpp"

namespace corrsel {

/// Follows the Gaussian lasso's piecewise linear path on the working set, from knot to knot
/// (Osborne, Presnell and Turlach 2000).
class Homotopy {
 public:
  Homotopy(WorkingSet& set, ActiveFactor& factor) : set_(set), factor_(factor) {}

  /// Takes up the set's fit, which must be optimal. Call again whenever the set has changed.
  void resume();

  /// Moves from `alpha` to the next knot, or to `floor` if that comes first, and returns the alpha
  /// reached. Returns `alpha` itself if ties left no way forward.
  double advance(double alpha, double floor);

 private:
  /// Where the members' coefficients, the fit and the gradient go as alpha falls by 1.
  void find_direction();
  void leave(Index position);
  void enter(Index slot);

  WorkingSet& set_;
  ActiveFactor& factor_;
  Dense gradient_, slope_, step_, eta_step_, residual_step_;
  /// By slot: a member's sign, and 1 for a column that may enter.
  Eigen::ArrayXd signs_, open_, distances_;
  /// Columns that the members span; they may enter again once one has left.
  Indices spanned_;
  std::vector<double> direction_;
  std::vector<Coordinate> joining_;
};

}  // namespace corrsel
