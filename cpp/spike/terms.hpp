#pragma once
#include <atomic>
#include <memory>

#include "core/panel_matrix.hpp"
#include "core/unit_columns.hpp"
#include "spike/spike_model.hpp"

namespace corrsel {

/// The candidate terms as vectors, with their inner products. Columns come first and then rows,
/// each padded to whole blocks with terms of weight 0. All chains share one.
class Terms {
 public:
  static constexpr Index kBlock = 64;

  /// At most `cache_bytes` of inner products are kept.
  Terms(const UnitColumns& units, const SpikeModel& model, double cache_bytes);
  ~Terms();
  Terms(const Terms&) = delete;

  const SpikeModel& model() const { return model_; }
  Index size() const { return weights_.size(); }
  Index begin(int kind) const { return kind == kColumn ? 0 : first_row_; }
  Index end(int kind) const { return kind == kColumn ? first_row_ : size(); }
  Kind kind_of(Index term) const { return term < first_row_ ? kColumn : kRow; }
  /// The terms of a kind whose weight is not 0.
  Index n_candidates(int kind) const { return n_candidates_[kind]; }
  const Eigen::VectorXf& weights() const { return weights_; }
  /// The prior odds of one more term of weight 1, beside `size` of its kind.
  double prior_odds(int kind, Index size) const;

  /// Terms x directions.
  const Eigen::MatrixXf& loadings() const { return loadings_; }
  /// Terms x levels: each term's squared length under the noise's precision.
  const Eigen::MatrixXf& squared_lengths() const { return squared_lengths_; }

  auto column(Index term) const { return units_.values().col(term); }
  /// out = every term's inner product with the vector.
  void multiply(const Eigen::VectorXf& vector, float* out) const;
  /// The same for one of the terms. Whether it was cached makes no difference to the values.
  void gram_column(Index term, float* out) const;

 private:
  struct Cached {
    std::atomic<float*> column = nullptr;
    std::atomic<bool> was_wanted = false;
  };

  const UnitColumns& units_;
  const SpikeModel& model_;
  PanelMatrix panels_;
  Index first_row_;
  std::array<Index, kKinds> n_candidates_;
  Eigen::VectorXf weights_;
  Eigen::MatrixXf loadings_, squared_lengths_;
  std::unique_ptr<Cached[]> cache_;
  mutable std::atomic<Index> room_;
  bool all_fit_;
};

}  // namespace corrsel
