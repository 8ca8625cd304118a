#pragma once
#include "linear/triangle.hpp"
#include "linear/working_set.hpp"

namespace corrsel {

/// The Cholesky factor of the penalised Hessian on some coordinates, kept up as they come and go.
/// The Hessian is that of the last `restart`, so for a curved loss it slowly goes stale.
class ActiveFactor {
 public:
  explicit ActiveFactor(WorkingSet& set) : set_(set) {}

  /// Empties the factor, and takes the Hessian at the working set's fit and this alpha.
  void restart(double alpha);

  /// Lets a large factor turn to float32, in which it only proposes steps. It turns back for good
  /// if its members come close to depending on each other, or if this is called with false.
  void allow_rounding(bool allowed);
  bool is_rounded() const { return rounded_; }

  Index size() const { return std::ssize(members_); }
  const std::vector<Coordinate>& members() const { return members_; }

  /// Returns how many of them depend linearly on those before. Such a one gets a tiny pivot, so a
  /// solve moves far along the flat direction.
  Index append(std::span<const Coordinate> coordinates);

  void remove(Index position);

  /// Follows WorkingSet::retain, and drops the members that it does not keep.
  void retain(IndexSpan slots);

  /// values = Hessian^-1 values, in the order of the members.
  void solve(Eigen::Ref<Vector> values) { rounded_ ? rough_.solve(values) : exact_.solve(values); }

  /// Each member's curvature, given the members before it. Not for a rounded factor.
  Eigen::ArrayXd pivots() const { return exact_.lower().diagonal().array().square(); }

  /// The trace of Hessian^-1 times the Hessian without its ridge part. Likewise.
  double hat_trace() const;

 private:
  Index append_block(std::span<const Coordinate> coordinates);
  void rebuild(bool rounded);

  WorkingSet& set_;
  LossState state_;
  double alpha_ = 0, least_curvature_ = 0;
  std::vector<Coordinate> members_;
  Triangle<double> exact_;
  Triangle<float> rough_;
  bool may_round_ = false, rounded_ = false;
  Dense direction_, products_;
  std::vector<double> curved_, border_, least_;
  Indices slots_, positions_;
};

}  // namespace corrsel
