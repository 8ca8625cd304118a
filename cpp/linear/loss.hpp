#pragma once
#include <memory>

#include "core/types.hpp"

namespace corrsel {

enum class Family { gaussian, binomial, multinomial, poisson, cox };

struct Response {
  Family family = Family::gaussian;
  /// Numbers, counts, class codes from 0, or survival times.
  Vector y;
  /// Frequencies of the rows: a weight of 2 counts as two rows.
  Vector weights;
  /// Linear predictors per row: the number of classes if multinomial, otherwise 1.
  Index width = 1;
  /// Cox only: 1 for an event, the stratum of each row, and the treatment of ties.
  Vector events, strata;
  bool efron = true;
  /// Whether Efron's method takes a weight of 3 as three tied events, or as one heavy one.
  bool weights_count_events = false;

  Response subset(IndexSpan rows) const;
};

/// A loss evaluated at one linear predictor. The matrices are rows x width.
struct LossState {
  Dense eta;
  /// Minus the gradient in eta.
  Dense residual;
  /// The Hessian's diagonal, or an upper bound of it.
  Dense diagonal;
  /// Whatever else the loss needs to apply its Hessian.
  Dense extra;
  /// Half the weighted mean deviance.
  double value = 0;
};

/// Immutable, so threads can share one.
class Loss {
 public:
  explicit Loss(const Response& response)
      : total_weight_(response.weights.sum()),
        weights_(response.weights / total_weight_),
        width_(response.width) {}
  virtual ~Loss() = default;

  Index rows() const { return weights_.size(); }
  Index width() const { return width_; }
  /// The row weights, scaled to sum to 1.
  const Vector& weights() const { return weights_; }
  double total_weight() const { return total_weight_; }

  /// Fills the state from its eta.
  virtual void evaluate(LossState& state) const = 0;

  /// out = Hessian * direction, both rows x width.
  virtual void curve(const LossState& state, const double* direction, double* out) const;

  /// The best intercept of one linear predictor when nothing else is in the model.
  virtual double null_intercept(Index) const { return 0; }

  /// Whether this is a GaussianLoss, whose Hessian is diag(weights) everywhere.
  virtual bool is_quadratic() const { return false; }

  /// The ridge part is divided by this, so that y's unit does not change the selection.
  virtual double response_scale() const { return 1; }

 private:
  double total_weight_;
  Vector weights_;
  Index width_;
};

class GaussianLoss final : public Loss {
 public:
  explicit GaussianLoss(const Response& response);
  /// A loss on fewer rows that stands for a larger one: `floor` is the part that no fit removes.
  GaussianLoss(const Response& response, double floor, double scale)
      : Loss(response), y_(response.y), floor_(floor), scale_(scale) {}

  void evaluate(LossState& state) const override;
  double null_intercept(Index) const override { return weights().dot(y_); }
  bool is_quadratic() const override { return true; }
  const Vector& y() const { return y_; }
  double response_scale() const override { return scale_; }

 private:
  Vector y_;
  double floor_ = 0, scale_;
};

std::unique_ptr<Loss> make_loss(const Response& response);
std::unique_ptr<Loss> make_cox_loss(const Response& response);

}  // namespace corrsel
