#include "linear/design.hpp"

#include <cmath>

namespace corrsel {

Scaling make_scaling(const Matrix& X, const Vector& weights, const ScalingOptions& options) {
  const Moments moments = X.moments(weights);
  const Vector zeros = Vector::Zero(X.cols());
  Scaling scaling{zeros, zeros, zeros, zeros};
  const bool sparse = X.is_sparse();
  for (Index j = 0; j < X.cols(); ++j) {
    const double mean = moments.mean[j], variance = moments.variance[j];
    require_finite_spread(variance, j);
    if (is_constant(mean, variance)) continue;
    const double scale = options.units ? options.units->scale[j] : 1;
    double center = mean;
    if (!options.intercept) {
      center = options.units ? -options.units->offset[j] / scale : 0;
    } else if (sparse && is_thin(X, j) && 2 * mean * mean <= variance) {
      // Centring would fill the column in, and the intercept absorbs so small a mean well.
      center = 0;
    }
    const double deviation = std::sqrt(variance);
    scaling.center[j] = center;
    scaling.inverse_norm[j] =
        1 / (center == mean ? deviation : std::sqrt(variance + (mean - center) * (mean - center)));
    scaling.unit[j] = scaling.inverse_norm[j] * (options.standardize ? deviation : 1 / scale);
    scaling.standard_deviation[j] = deviation;
  }
  return scaling;
}

void Problem::read(IndexSpan columns, Index first_row, Eigen::Ref<Dense> out) const {
  X.read(columns, first_row, out);
  for (Index k = 0; k < out.cols(); ++k) {
    const Index j = columns[k];
    out.col(k) = (out.col(k).array() - scaling.center[j]) * scaling.inverse_norm[j];
  }
}

}  // namespace corrsel
