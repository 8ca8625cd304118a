#pragma once
#include "spike/active_terms.hpp"

namespace corrsel {

/// Redraws the latent y of two classes (Albert and Chib 1993).
///
/// The latent y says far more about the model than its signs do, and so holds the model in place.
/// So between two of them, it is integrated out: coefficients are drawn, and columns enter and
/// leave by Metropolis steps on the probit likelihood itself.
class LatentSampler {
 public:
  explicit LatentSampler(const Terms& terms) : terms_(terms) {}

  /// `fit` needs a refit afterwards.
  void redraw(ActiveTerms& fit, Stream& stream);

 private:
  /// The log likelihood, and its derivatives along one column.
  struct Slope {
    double value = 0, gradient = 0, curvature = 0;
  };
  struct Normal {
    double mean, precision;
    double log_density(double x) const {
      return 0.5 * (std::log(precision) - precision * (x - mean) * (x - mean));
    }
  };

  /// At margins + coef * `column_`.
  Slope evaluate(const Vector& margins, double coef) const;
  /// What to propose as the coefficient of `column_`.
  Normal approximate(const Vector& margins, double ridge) const;
  /// Sets `appeal_`, which is high for the columns that a score test favours.
  void score_columns(const Vector& margins);
  void load_column(Index term);
  void try_entry(ActiveTerms& fit, Stream& stream);
  void try_exit(ActiveTerms& fit, Stream& stream);

  const Terms& terms_;
  /// The linear predictor and one column, each times the classes' signs.
  Vector margins_, column_, without_;
  std::vector<double> coefs_;
  double log_likelihood_ = 0;
  Eigen::VectorXf residuals_;
  Eigen::ArrayXf appeal_;
  /// Whether `appeal_` is that of `margins_`.
  bool is_scored_ = false;
};

}  // namespace corrsel
