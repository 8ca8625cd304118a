#include "spike/terms.hpp"

#include "core/parallel.hpp"

namespace corrsel {
namespace {

Index whole_blocks(Index count) { return Terms::kBlock * ceil_div(count, Terms::kBlock); }

}  // namespace

Terms::Terms(const UnitColumns& units, const SpikeModel& model, double cache_bytes)
    : units_(units),
      model_(model),
      panels_(units.rows(), units.cols()),
      first_row_(whole_blocks(units.cols())),
      cache_(new Cached[units.cols()]) {
  const Index p = units.cols(), n_rows = model.priors[kRow].max_size > 0 ? units.rows() : 0;
  parallel_blocks(p, columns_per_task(units.rows()), [&](Index first, Index width) {
    for (Index j = first; j < first + width; ++j) panels_.column(j) = units.values().col(j);
  });
  weights_.setZero(first_row_ + whole_blocks(n_rows));
  weights_.head(p) = model.column_weights.cast<float>();
  weights_.segment(first_row_, n_rows).setOnes();
  n_candidates_ = {(model.column_weights.array() > 0).count(), n_rows};
  room_ = static_cast<Index>(cache_bytes / static_cast<double>(sizeof(float) * size()));
  all_fit_ = room_ >= p;

  loadings_.resize(size(), model.directions.cols());
  parallel_for(loadings_.cols(), [&](Index k, int) {
    multiply(model.directions.col(k).cast<float>(), loadings_.col(k).data());
  });
  loadings_.topLeftCorner(first_row_, model.n_fixed).setZero();
  squared_lengths_.setOnes(size(), model.shrinkage.cols());
  for (Index level = 0; level < squared_lengths_.cols(); ++level) {
    for (Index k = 0; k < loadings_.cols(); ++k) {
      squared_lengths_.col(level) -=
          static_cast<float>(model.shrinkage(k, level)) * loadings_.col(k).cwiseAbs2();
    }
  }
}

Terms::~Terms() {
  for (Index j = 0; j < units_.cols(); ++j) delete[] cache_[j].column.load();
}

double Terms::prior_odds(int kind, Index size) const {
  const TermPrior& prior = model_.priors[kind];
  if (size >= prior.max_size) return 0;
  const auto count = static_cast<double>(n_candidates(kind));
  const auto next = static_cast<double>(size + 1);
  return next / (count - next + count / prior.expected_size - 1);
}

void Terms::multiply(const Eigen::VectorXf& vector, float* out) const {
  panels_.estimate_transposed(vector, out);
  std::fill(out + units_.cols(), out + size(), 0.f);
  std::copy_n(vector.data(), n_candidates_[kRow], out + first_row_);
}

void Terms::gram_column(Index term, float* out) const {
  if (kind_of(term) == kRow) {
    for (Index panel = 0; panel < panels_.n_panels(); ++panel) {
      FloatLanes::Map(out + panel * kLanes) = panels_.panel(panel).col(term - first_row_);
    }
    std::fill(out + panels_.n_panels() * kLanes, out + size(), 0.f);
    out[term] = 1;
    return;
  }
  Cached& cached = cache_[term];
  if (const float* column = cached.column.load()) {
    std::copy_n(column, size(), out);
    return;
  }
  multiply(units_.values().col(term), out);
  // Of very many columns, most that enter do so once by chance, and would crowd out the others.
  if (!(all_fit_ || cached.was_wanted.exchange(true)) || room_.fetch_sub(1) <= 0) return;
  float *copy = new float[size()], *none = nullptr;
  std::copy_n(out, size(), copy);
  if (!cached.column.compare_exchange_strong(none, copy)) delete[] copy;
}

}  // namespace corrsel
