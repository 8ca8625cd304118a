#include "spike/chain.hpp"

#include "core/parallel.hpp"
#include "spike/likelihood_ratio.hpp"

namespace corrsel {
namespace {

/// How often the rows move, against the columns.
constexpr double kRowPace = 0.3;
/// A state of less weight than this is only passed through.
constexpr double kLeastWeight = 1e-6;
/// Odds are scaled down once the likelihood ratio's log exceeds this.
constexpr double kLargestLog = 30;
constexpr float kLargestGain = 1 - 1e-6f;
constexpr Index kDrawsPerRun = 400;

double pace_of(int kind) { return kind == kRow ? kRowPace : 1; }
double redraw_rate(const SpikeModel& model) { return model.two_classes ? 3 : 1; }

const Vector& log_prior_of(const SpikeModel& model, int grid) {
  return grid == kLevel ? model.level_log_prior : model.priors[grid].log_prior;
}

Setting likeliest_setting(const SpikeModel& model) {
  Setting setting;
  for (int grid = 0; grid <= kLevel; ++grid) log_prior_of(model, grid).maxCoeff(&setting[grid]);
  return setting;
}

}  // namespace

void Draws::append(const Draws& other, double scale) {
  const Index offset = std::ssize(columns);
  for (Index draw = 0; draw < other.size(); ++draw) {
    starts.push_back(offset + other.starts[draw + 1]);
    weights.push_back(scale * other.weights[draw]);
  }
  columns.insert(columns.end(), other.columns.begin(), other.columns.end());
  coefs.insert(coefs.end(), other.coefs.begin(), other.coefs.end());
}

Visits::Visits(const Terms& terms)
    : included(Vector::Zero(terms.size())),
      direction_effects(Vector::Zero(terms.loadings().cols())) {
  for (int grid = 0; grid <= kLevel; ++grid) {
    settings[grid].setZero(log_prior_of(terms.model(), grid).size());
  }
}

void Visits::add(const Visits& other, double scale) {
  time += scale * other.time;
  included += scale * other.included;
  draws.append(other.draws, scale);
  direction_effects += scale * other.direction_effects;
  for (int grid = 0; grid <= kLevel; ++grid) settings[grid] += scale * other.settings[grid];
}

Chain::Chain(const Terms& terms, Key key)
    : terms_(terms),
      fit_(terms, likeliest_setting(terms.model())),
      stream_(key),
      latent_(terms),
      gains_(terms.size()),
      odds_(terms.size()),
      included_(Eigen::VectorXf::Zero(terms.size())),
      block_rates_(terms.size() / Terms::kBlock) {}

double Chain::weigh_moves() {
  const float *lengths = fit_.free_lengths().data(), *gradients = fit_.gradients().data();
  const float* open = fit_.open_weights().data();
  float *gains = gains_.data(), *odds = odds_.data();
  const auto inverse_misfit = static_cast<float>(1 / fit_.misfit());
  const auto power = static_cast<float>(0.5 * terms_.model().df());

  // A term's gain is the share of the misfit that it would remove. Floats that are not negative
  // compare as integers do, and the largest of those is found in vectors.
  std::int32_t largest = 0;
  for (int kind = 0; kind < kKinds; ++kind) {
    const auto ridge = static_cast<float>(fit_.ridge(kind));
    const auto prior =
        static_cast<float>(terms_.prior_odds(kind, fit_.size(kind))) * std::sqrt(ridge);
    const Index begin = terms_.begin(kind), end = terms_.end(kind);
#pragma omp simd reduction(max : largest)
    for (Index j = begin; j < end; ++j) {
      const float inverse = 1 / ((lengths[j] > 0 ? lengths[j] : 0) + ridge);
      const float weight = prior * open[j];
      float gain = gradients[j] * gradients[j] * inverse * inverse_misfit;
      gain = gain < kLargestGain ? gain : kLargestGain;
      gain = weight > 0 ? gain : 0;
      gains[j] = gain;
      odds[j] = weight * std::sqrt(inverse);
      const auto bits = std::bit_cast<std::int32_t>(gain);
      largest = bits > largest ? bits : largest;
    }
  }
  const double largest_log = -power * std::log(1 - std::bit_cast<float>(largest));
  const auto shift = static_cast<float>(std::max(largest_log - kLargestLog, 0.0));
  unit_ = shift > 0 ? std::exp(-static_cast<double>(shift)) : 1;

  times_likelihood_ratios(gains, terms_.size(), power, shift, odds);
  entry_rate_ = 0;
  for (Index block = 0; block < std::ssize(block_rates_); ++block) {
    const Index first = block * Terms::kBlock;
    entry_rate_ += block_rates_[block] =
        pace_of(terms_.kind_of(first)) * odds_.segment<Terms::kBlock>(first).sum();
  }
  double exit_rate = 0;
  for (int kind = 0; kind < kKinds; ++kind) {
    exit_rate += exit_rates_[kind] = unit_ * pace_of(kind) * static_cast<double>(fit_.size(kind));
  }
  return unit_ / (entry_rate_ + exit_rate + unit_ * redraw_rate(terms_.model()));
}

void Chain::move() {
  const double exit_rate = exit_rates_[kColumn] + exit_rates_[kRow];
  const double target =
      stream_.uniform() * (entry_rate_ + exit_rate + unit_ * redraw_rate(terms_.model()));
  if (target < entry_rate_) {
    enter(target);
  } else if (target < entry_rate_ + exit_rate) {
    const Kind kind = target < entry_rate_ + exit_rates_[kColumn] ? kColumn : kRow;
    Index slot = 0;
    do slot = stream_.below(fit_.size());
    while (terms_.kind_of(fit_.term(slot)) != kind);
    fit_.remove(slot);
  } else {
    if (terms_.model().two_classes) latent_.redraw(fit_, stream_);
    redraw_setting();
  }
}

void Chain::enter(double target) {
  // Rounding may carry the target past the end, so the last possible choice stands by.
  Index first = 0;
  for (Index block = 0; block < std::ssize(block_rates_) && target >= 0; ++block) {
    if (block_rates_[block] > 0) first = block * Terms::kBlock;
    target -= block_rates_[block];
  }
  target = (target + block_rates_[first / Terms::kBlock]) / pace_of(terms_.kind_of(first));
  Index term = first;
  for (Index j = first; j < first + Terms::kBlock && target >= 0; ++j) {
    if (odds_[j] > 0) term = j;
    target -= odds_[j];
  }
  if (odds_[term] > 0) fit_.add(term);
}

void Chain::redraw_setting() {
  Setting setting = fit_.setting();
  double evidence = fit_.log_evidence(setting);
  for (int grid = 0; grid <= kLevel; ++grid) {
    const Vector& log_prior = log_prior_of(terms_.model(), grid);
    Setting next = setting;
    next[grid] += stream_.uniform() < 0.5 ? -1 : 1;
    if (next[grid] < 0 || next[grid] >= log_prior.size()) continue;
    const double next_evidence = fit_.log_evidence(next);
    if (std::log(stream_.uniform()) <
        next_evidence - evidence + log_prior[next[grid]] - log_prior[setting[grid]]) {
      setting = next, evidence = next_evidence;
    }
  }
  fit_.refit(setting);
}

void Chain::note_probabilities(float weight) {
  float* included = included_.data();
  const float* odds = odds_.data();
  const auto unit = static_cast<float>(unit_);
  const Index count = terms_.size();
#pragma omp simd
  for (Index j = 0; j < count; ++j) included[j] += weight * odds[j] / (unit + odds[j]);

  const Index k = fit_.size();
  active_gains_.resize(k), active_odds_.resize(k);
  std::array<double, kKinds> priors;
  for (int kind = 0; kind < kKinds; ++kind) {
    priors[kind] = terms_.prior_odds(kind, fit_.size(kind) - 1) * std::sqrt(fit_.ridge(kind));
  }
  for (Index slot = 0; slot < k; ++slot) {
    const Index term = fit_.term(slot);
    const double saved = fit_.coef(slot) * fit_.coef(slot) / fit_.variance(slot);
    active_gains_[slot] =
        std::min(static_cast<float>(saved / (fit_.misfit() + saved)), kLargestGain);
    active_odds_[slot] = static_cast<float>(priors[terms_.kind_of(term)] * terms_.weights()[term] *
                                            std::sqrt(fit_.variance(slot)));
  }
  const auto power = static_cast<float>(0.5 * terms_.model().df());
  float* own = active_odds_.data();
  times_likelihood_ratios(active_gains_.data(), k, power, 0, own);
  for (Index slot = 0; slot < k; ++slot) {
    included[fit_.term(slot)] += weight * own[slot] / (1 + own[slot]);
  }
}

void Chain::note_draw(double weight, Visits& visits) const {
  const SpikeModel& model = terms_.model();
  // A latent y is measured in standard deviations of its noise.
  const double scale = model.two_classes ? std::sqrt((model.df() - 0.5) / fit_.misfit()) : 1;
  Draws& draws = visits.draws;
  for (Index slot = 0; slot < fit_.size(); ++slot) {
    if (terms_.kind_of(fit_.term(slot)) != kColumn) continue;
    draws.columns.push_back(fit_.term(slot));
    draws.coefs.push_back(scale * fit_.coef(slot));
  }
  draws.starts.push_back(std::ssize(draws.columns));
  draws.weights.push_back(weight);
  visits.direction_effects += (weight * scale) * fit_.direction_effects();
  for (int grid = 0; grid <= kLevel; ++grid) visits.settings[grid][fit_.setting()[grid]] += weight;
}

void Chain::warm_up(Index n_steps) {
  double time = 0;
  for (Index step = 0; step < n_steps; ++step) {
    time += weigh_moves();
    move();
    checkpoint();
  }
  pace_ = std::max(time / static_cast<double>(n_steps), 1e-4);
  add_progress(n_steps);
}

Visits Chain::run(Index n_steps) {
  Visits visits(terms_);
  const double spacing = pace_ * static_cast<double>(n_steps) / kDrawsPerRun;
  double next_draw = 0;
  // A chain that is still climbing has spent no time anywhere, so it goes on until it has.
  for (Index step = 1; step <= n_steps || visits.time == 0; ++step) {
    const double weight = weigh_moves();
    if (weight > kLeastWeight) {
      note_probabilities(static_cast<float>(weight));
      visits.time += weight;
      if (visits.time > next_draw) {
        const double covered = spacing * std::ceil((visits.time - next_draw) / spacing);
        note_draw(covered, visits);
        next_draw += covered;
      }
    }
    move();
    if (step % 128 == 0 || step >= n_steps) {
      visits.included += included_.cast<double>();
      included_.setZero();
    }
    checkpoint();
  }
  pace_ = std::max(visits.time / static_cast<double>(n_steps), 1e-4);
  add_progress(n_steps);
  return visits;
}

}  // namespace corrsel
