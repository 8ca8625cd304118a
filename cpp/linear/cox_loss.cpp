#include <algorithm>
#include <cmath>

#include "linear/loss.hpp"

namespace corrsel {
namespace {

/// The partial likelihood is a sum of terms mass * log(risk set - share * tied events). Breslow
/// has one term per event time, with share 0; Efron has one per event.
class CoxLoss final : public Loss {
 public:
  explicit CoxLoss(const Response& response)
      : Loss(response), weighted_events_(weights().cwiseProduct(response.events)) {
    const Vector &time = response.y, &stratum = response.strata;
    for (Index i = 0; i < rows(); ++i) {
      if (weights()[i] > 0) order_.push_back(i);
    }
    std::stable_sort(order_.begin(), order_.end(), [&](Index a, Index b) {
      return stratum[a] != stratum[b] ? stratum[a] < stratum[b] : time[a] > time[b];
    });
    for (Index first = 0, end = 0; first < std::ssize(order_); first = end) {
      const Index head = order_[first];
      double mass = 0;
      Index n_tied = 0;
      for (; end < std::ssize(order_) && time[order_[end]] == time[head] &&
             stratum[order_[end]] == stratum[head];
           ++end) {
        mass += weighted_events_[order_[end]];
        n_tied += response.events[order_[end]] > 0;
      }
      if (n_tied > 0 && !response.efron) {
        n_tied = 1;
      } else if (n_tied > 0 && response.weights_count_events) {
        n_tied = std::max<Index>(n_tied, std::llround(mass * total_weight()));
      }
      for (Index k = 0; k < n_tied; ++k) {
        masses_.push_back(mass / n_tied);
        shares_.push_back(static_cast<double>(k) / n_tied);
        saturated_ += masses_.back() * std::log(mass * (1 - shares_.back()));
      }
      const bool opens_stratum = first == 0 || stratum[order_[first - 1]] != stratum[head];
      times_.push_back({first, end, n_terms() - n_tied, n_terms(), opens_stratum});
    }
  }

  void evaluate(LossState& state) const override {
    const auto eta = state.eta.col(0);
    state.extra.resize(rows() + n_terms(), 1);
    auto risk = state.extra.col(0).head(rows()), inverse = state.extra.col(0).tail(n_terms());
    // Each stratum is shifted by its own largest predictor, which the likelihood does not see.
    risk.setZero();
    for (Index first = 0, end = 0; first < std::ssize(times_); first = end) {
      for (end = first + 1; end < std::ssize(times_) && !times_[end].opens_stratum;) ++end;
      const IndexSpan members(&order_[times_[first].first],
                              times_[end - 1].end - times_[first].first);
      double top = -kInfinity;
      for (Index i : members) top = std::max(top, eta[i]);
      for (Index i : members) risk[i] = std::max(eta[i] - top, -300.0);
    }
    state.value = -weighted_events_.dot(risk) - saturated_;
    risk = weights().array() * risk.array().exp();
    sum_risk_sets([&](Index i) { return risk[i]; }, inverse.data());
    state.value += (Eigen::ArrayXd::Map(masses_.data(), n_terms()) * inverse.array().log()).sum();
    inverse = inverse.cwiseInverse();
    state.diagonal.resize(rows(), 1);
    spread_terms([&](Index t) { return masses_[t] * inverse[t]; }, state.diagonal.data());
    state.diagonal.array() *= risk.array();
    state.residual = weighted_events_ - state.diagonal;
  }

  void curve(const LossState& state, const double* direction, double* out) const override {
    const double *risk = state.extra.data(), *inverse = risk + rows();
    thread_local std::vector<double> scratch;
    scratch.resize(n_terms());
    double* sums = scratch.data();
    sum_risk_sets([&](Index i) { return risk[i] * direction[i]; }, sums);
    spread_terms([&](Index t) { return masses_[t] * (sums[t] * inverse[t]) * inverse[t]; }, out);
    for (Index i = 0; i < rows(); ++i) {
      out[i] = state.diagonal(i, 0) * direction[i] - risk[i] * out[i];
    }
  }

 private:
  Index n_terms() const { return std::ssize(masses_); }

  /// The rows (as positions in order_) and terms of one distinct time.
  struct Time {
    Index first, end, first_term, end_term;
    bool opens_stratum;
  };

  /// For each term, the sum of value(row) over its risk set.
  template <class Value>
  void sum_risk_sets(Value&& value, double* out) const {
    double later = 0;
    for (const Time& time : times_) {
      if (time.opens_stratum) later = 0;
      double tied = 0;
      for (Index at = time.first; at < time.end; ++at) {
        const double amount = value(order_[at]);
        later += amount;
        tied += weighted_events_[order_[at]] > 0 ? amount : 0;
      }
      for (Index t = time.first_term; t < time.end_term; ++t) {
        out[t] = later - shares_[t] * tied;
      }
    }
  }

  /// The transpose: for each row, the sum of value(term) over the risk sets that hold it.
  template <class Value>
  void spread_terms(Value&& value, double* out) const {
    std::fill_n(out, rows(), 0.0);
    double earlier = 0;
    for (auto time = times_.rbegin(); time != times_.rend(); ++time) {
      double discount = 0;
      for (Index t = time->first_term; t < time->end_term; ++t) {
        const double amount = value(t);
        earlier += amount;
        discount += shares_[t] * amount;
      }
      for (Index at = time->first; at < time->end; ++at) {
        out[order_[at]] = earlier - (weighted_events_[order_[at]] > 0 ? discount : 0);
      }
      if (time->opens_stratum) earlier = 0;
    }
  }

  Vector weighted_events_;
  /// Rows of positive weight, by stratum and then from the latest time to the earliest.
  Indices order_;
  std::vector<Time> times_;
  std::vector<double> masses_, shares_;
  double saturated_ = 0;
};

}  // namespace

std::unique_ptr<Loss> make_cox_loss(const Response& response) {
  return std::make_unique<CoxLoss>(response);
}

}  // namespace corrsel
