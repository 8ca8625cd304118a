#include "panel/panel.hpp"

#include <algorithm>
#include <optional>

#include "core/parallel.hpp"
#include "panel/calibration.hpp"
#include "panel/nested_panels.hpp"
#include "panel/pool.hpp"

namespace corrsel {
namespace {

/// Each member's closest correlates are tried as its substitutes, beside the search's own pool.
constexpr Index kCorrelates = 6;

/// A fit, and those of its test rows that may judge it: as positions among them, and in X.
struct Validation {
  const ReferencePaths* paths;
  Indices positions, rows;
};

Validation validation_without(const ReferencePaths& paths, const Indices& fold_of, Index fold) {
  Validation validation{&paths, {}, {}};
  const Indices& test = paths.fold().test;
  for (Index i = 0; i < std::ssize(test); ++i) {
    if (fold_of[test[i]] == fold) continue;
    validation.positions.push_back(i);
    validation.rows.push_back(test[i]);
  }
  return validation;
}

/// The held-out rows of several fits, one after another.
class PooledValidation {
 public:
  PooledValidation(const PanelProblem& problem, std::vector<Validation> parts)
      : parts_(std::move(parts)) {
    Indices rows;
    for (const Validation& part : parts_)
      rows.insert(rows.end(), part.rows.begin(), part.rows.end());
    response_ = problem.response.subset(rows);
    const auto models = [&](Index k) -> Dense {
      return parts_[k].paths->held_out()(parts_[k].positions, Eigen::placeholders::all);
    };
    tuning_ = tune_reference(response_, stack(ReferencePaths::kModels, models));
  }

  const Tuning& tuning() const { return tuning_; }
  const std::vector<Validation>& parts() const { return parts_; }

  /// The calibration of each size, from predict(k), which is as `predict_all` on part k's rows.
  template <class Predict>
  Vector slopes(Index n_sizes, Predict&& predict) const {
    return calibration_slopes(response_, tuning_.dispersion, stack(n_sizes + 1, predict));
  }

 private:
  template <class Predict>
  Dense stack(Index n_models, Predict&& predict) const {
    Dense eta(response_.y.size(), n_models * response_.width);
    Index first = 0;
    for (Index k = 0; k < std::ssize(parts_); ++k) {
      eta.middleRows(first, parts_[k].rows.size()) = predict(k);
      first += std::ssize(parts_[k].rows);
    }
    return eta;
  }

  std::vector<Validation> parts_;
  Response response_;
  Tuning tuning_;
};

Fold leave_out(const Indices& fold_of, const Indices& folds) {
  Fold split;
  for (Index i = 0; i < std::ssize(fold_of); ++i) {
    const bool is_out = std::ranges::find(folds, fold_of[i]) != folds.end();
    (is_out ? split.test : split.train).push_back(i);
  }
  return split;
}

/// Some rows x (models * width): the panel of each size, and then the reference.
Dense predict_all(const NestedPanels& panels, const Target& target, const Indices& rows,
                  Index n_sizes) {
  Dense eta(rows.size(), (n_sizes + 1) * target.reference_eta.cols());
  eta << panels.predict(rows, n_sizes), target.reference_eta(rows, Eigen::placeholders::all);
  return eta;
}

Indices members_columns(const PanelProblem& problem, const NestedPanels& panels) {
  return {panels.columns().begin() + std::ssize(problem.covariates), panels.columns().end()};
}

Neighbourhood neighbourhood_of(const Target& target, const Indices& pool, const Indices& members) {
  Indices columns = members;
  std::vector<bool> is_in(target.problem.X.cols());
  for (const Index j : members) is_in[j] = true;
  const auto add = [&](const Indices& more) {
    for (const Index j : more) {
      if (!is_in[j]) columns.push_back(j);
      is_in[j] = true;
    }
  };
  add(pool);
  const Dense own =
      target.residuals(StandardColumns(target.problem.X, target.paths, members).values);
  std::vector<Probe> probes;
  for (Index k = 0; k < own.cols(); ++k) probes.push_back({&target, own.col(k)});
  for (const Indices& correlates : most_correlated(probes, 1 + kCorrelates)) add(correlates);

  const Distance distance(target, columns);
  const Index count = std::ssize(members);
  const Dense& values = distance.pool.values;
  return {columns, distance.curvature.topRows(count),
          values.leftCols(count).transpose() * values / static_cast<double>(values.rows()),
          distance.curvature.diagonal(), distance.slope};
}

void score_models(const Response& response, double dispersion, PanelFit& fit) {
  const std::unique_ptr<Loss> loss = make_loss(response);
  fit.deviance.resize(fit.held_out.cols() / response.width);
  LossState state;
  for (Index model = 0; model < fit.deviance.size(); ++model) {
    state.eta = fit.held_out.middleCols(model * response.width, response.width);
    loss->evaluate(state);
    fit.deviance[model] = 2 * state.value / dispersion * loss->total_weight();
    if (model == 0) fit.null_residuals = state.residual;
  }
}

}  // namespace

PanelFit fit_panel(const PanelProblem& problem, const Indices& fold_of,
                   const std::vector<Indices>& blocks) {
  using Eigen::placeholders::all;
  const Index n_folds = *std::ranges::max_element(fold_of) + 1, n_sizes = problem.max_size + 1;
  const Index n_rows = problem.X.rows(), width = problem.response.width;

  // The largest fits come first: all rows, all but a fold, and all but a block.
  std::vector<Indices> left_out = {{}};
  for (Index fold = 0; fold < n_folds; ++fold) left_out.push_back({fold});
  left_out.insert(left_out.end(), blocks.begin(), blocks.end());
  std::vector<std::optional<ReferencePaths>> paths(left_out.size());
  {
    const AllRows all_rows(problem);
    std::vector<PathDriver> drivers(available_threads());
    parallel_for(std::ssize(paths), [&](Index k, int worker) {
      paths[k].emplace(problem, all_rows, leave_out(fold_of, left_out[k]), drivers[worker]);
      add_progress(1);
    });
  }

  PanelFit fit;
  fit.held_out.resize(n_rows, (n_sizes + 1) * width);
  fit.fold_members.resize(n_folds);
  Dense uncalibrated(n_rows, fit.held_out.cols());
  parallel_for(n_folds, [&](Index fold, int) {
    std::vector<Validation> parts;
    for (Index k = 1 + n_folds; k < std::ssize(paths); ++k) {
      if (std::ranges::find(left_out[k], fold) == left_out[k].end()) continue;
      parts.push_back(validation_without(*paths[k], fold_of, fold));
    }
    const PooledValidation inner(problem, std::move(parts));
    const Vector& weights = inner.tuning().model_weights;
    // The inner fits, and last the fold's own.
    std::vector<Target> targets;
    for (const Validation& part : inner.parts())
      targets.emplace_back(problem, *part.paths, weights);
    const Target& own = targets.emplace_back(problem, *paths[1 + fold], weights);
    const std::vector<Indices> pools = choose_pools(targets);
    const Indices& test = own.paths.fold().test;
    NestedPanels panels(own, pools.back());
    uncalibrated(test, all) = predict_all(panels, own, test, n_sizes);
    panels.calibrate(inner.slopes(n_sizes, [&](Index k) {
      return predict_all({targets[k], pools[k]}, targets[k], inner.parts()[k].rows, n_sizes);
    }));
    fit.held_out(test, all) = predict_all(panels, own, test, n_sizes);
    fit.fold_members[fold] = members_columns(problem, panels);
    add_progress(1);
  });

  std::vector<Validation> parts;
  for (Index fold = 0; fold < n_folds; ++fold) {
    parts.push_back(validation_without(*paths[1 + fold], fold_of, -1));
  }
  const PooledValidation outer(problem, std::move(parts));
  const Target target(problem, *paths[0], outer.tuning().model_weights);
  const Indices pool = choose_pools({&target, 1})[0];
  NestedPanels panels(target, pool);
  panels.calibrate(outer.slopes(
      n_sizes, [&](Index k) -> Dense { return uncalibrated(outer.parts()[k].rows, all); }));
  fit.columns = panels.columns();
  fit.counts = panels.counts();
  for (Index size = 0; size <= panels.max_size(); ++size) {
    fit.coefficients.push_back(panels.coefficients(size));
  }
  fit.neighbourhood = neighbourhood_of(target, pool, members_columns(problem, panels));
  score_models(problem.response, outer.tuning().dispersion, fit);
  return fit;
}

}  // namespace corrsel
