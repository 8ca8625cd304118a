#pragma once
#include "core/matrix.hpp"
#include "linear/loss.hpp"

namespace corrsel {

/// The solver sees column j as (x_j - center_j) * inverse_norm_j, of weighted mean square 1,
/// whatever the user's options. Those only decide how much a coefficient on that column is
/// penalised.
struct Scaling {
  Vector center;
  /// 0 for a constant column, which never enters.
  Vector inverse_norm;
  /// The penalty falls on unit_j times the solver's coefficient.
  Vector unit;
  Vector standard_deviation;
};

/// For a matrix that stores rescaled data: the user's column is offset + scale * stored.
struct StoredUnits {
  Vector offset, scale;
};

struct ScalingOptions {
  bool intercept = true;
  bool standardize = true;
  const StoredUnits* units = nullptr;
};

Scaling make_scaling(const Matrix& X, const Vector& weights, const ScalingOptions& options);

/// For columns that are already centred.
inline Scaling plain_scaling(const Vector& inverse_norm, const Vector& unit) {
  return {Vector::Zero(unit.size()), inverse_norm, unit, Vector()};
}

/// Whether a column is sparse enough to be worked on through its stored entries.
inline bool is_thin(const Matrix& X, Index column) { return 4 * X.stored(column) <= X.rows(); }

/// Everything that defines a path but its alphas.
struct Problem {
  const Matrix& X;
  const Scaling& scaling;
  const Loss& loss;
  /// 0 frees a column, and infinity excludes it.
  const Vector& penalty_weights;
  double l1_ratio;
  bool intercept;

  bool usable(Index j) const {
    return scaling.inverse_norm[j] > 0 && penalty_weights[j] < kInfinity;
  }
  bool penalised(Index j) const { return usable(j) && penalty_weights[j] > 0; }

  /// Per unit of alpha, the solver's coefficient b costs l1 |b| + l2 b^2 / 2.
  double l1(Index j) const { return l1_ratio * penalty_weights[j] * scaling.unit[j]; }
  double l2(Index j) const {
    return (1 - l1_ratio) * penalty_weights[j] * scaling.unit[j] * scaling.unit[j] /
           loss.response_scale();
  }

  /// Copies rows of the solver's columns.
  void read(IndexSpan columns, Index first_row, Eigen::Ref<Dense> out) const;
};

}  // namespace corrsel
