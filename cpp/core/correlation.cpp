#include "core/correlation.hpp"

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"

namespace corrsel {
namespace {

struct Pair {
  std::int32_t a, b;
  float correlation;
};

class Scan {
 public:
  Scan(const UnitColumns& units, const ScanOptions& options)
      : units_(units),
        max_pairs_(options.max_pairs),
        n_blocks_(ceil_div(units.cols(), kTile)),
        floor_(static_cast<float>(std::max(options.floor - 2 * float_error(units.rows()), 0.0))),
        best_(Eigen::ArrayXf::Constant(units.cols(), -1)),
        nearest_(units.cols(), -1),
        pairs_(n_blocks_) {
    for (Index j = 0; j < units.cols(); ++j) {
      if (units.is_zero(j)) best_[j] = 2;
    }
  }

  /// Round r pairs the blocks a and b with a + b = r, modulo their number. No block appears twice
  /// in a round, so a tile updates both its sides without locks, in an order that is fixed.
  void run() {
    std::vector<Eigen::MatrixXf> tiles(available_threads());
    std::vector<std::pair<Index, Index>> matches;
    for (Index round = 0; round < n_blocks_; ++round) {
      matches.clear();
      for (Index a = 0; a < n_blocks_; ++a) {
        const Index b = (round + n_blocks_ - a) % n_blocks_;
        if (a <= b) matches.emplace_back(a, b);
      }
      parallel_for(std::ssize(matches), [&](Index task, int worker) {
        visit(matches[task].first, matches[task].second, tiles[worker]);
      });
      prune();
    }
  }

  CorrelationGraph finish() {
    CorrelationGraph graph;
    graph.complete_above = floor_ > 0 ? floor_ + 1.5 * float_error(units_.rows()) : 0;
    graph.starts.assign(units_.cols() + 1, 0);
    for (const auto& block : pairs_) {
      for (const Pair& pair : block) ++graph.starts[pair.a + 1], ++graph.starts[pair.b + 1];
    }
    std::partial_sum(graph.starts.begin(), graph.starts.end(), graph.starts.begin());
    graph.links.resize(graph.starts.back());
    Indices next = graph.starts;
    for (auto& block : pairs_) {
      for (const Pair& pair : block) {
        graph.links[next[pair.a]++] = {pair.b, pair.correlation};
        graph.links[next[pair.b]++] = {pair.a, pair.correlation};
      }
      block = std::vector<Pair>();
    }
    graph.nearest = std::move(nearest_);
    graph.nearest_correlation = Vector::Zero(units_.cols());
    parallel_blocks(units_.cols(), kTile, [&](Index first, Index width) {
      for (Index j = first; j < first + width; ++j) settle_nearest(graph, j);
    });
    return graph;
  }

 private:
  void visit(Index block_a, Index block_b, Eigen::MatrixXf& tile) {
    constexpr Index kChunk = 16;
    const Index first_a = block_a * kTile, first_b = block_b * kTile;
    const auto block = [&](Index first) {
      return units_.values().middleCols(first, std::min(kTile, units_.cols() - first));
    };
    tile.noalias() = block(first_a).transpose() * block(first_b);
    for (Index k = 0; k < tile.cols(); ++k) {
      const Index b = first_b + k, height = block_a == block_b ? k : tile.rows();
      if (units_.is_zero(b)) continue;
      for (Index top = 0; top < height; top += kChunk) {
        if (top + kChunk <= height) {
          // Nearly every chunk holds neither a pair to keep nor a new nearest correlate.
          const auto gate = best_.segment<kChunk>(first_a + top).min(std::min(floor_, best_[b]));
          if ((tile.col(k).segment<kChunk>(top).array().abs() - gate).maxCoeff() < 0) continue;
        }
        for (Index i = top; i < std::min(height, top + kChunk); ++i) {
          const Index a = first_a + i;
          const float strength = std::abs(tile(i, k));
          if (units_.is_zero(a)) continue;
          if (strength > best_[a]) best_[a] = strength, nearest_[a] = b;
          if (strength > best_[b]) best_[b] = strength, nearest_[b] = a;
          if (strength >= floor_) {
            pairs_[block_a].push_back(
                {static_cast<std::int32_t>(a), static_cast<std::int32_t>(b), tile(i, k)});
          }
        }
      }
    }
  }

  /// Over budget, raises the floor to keep about half of it.
  void prune() {
    Index total = 0;
    for (const auto& block : pairs_) total += std::ssize(block);
    if (total <= max_pairs_) return;
    constexpr int kBins = 4096;
    Indices counts(kBins + 1);
    for (const auto& block : pairs_) {
      for (const Pair& pair : block) {
        ++counts[std::min(static_cast<int>(std::abs(pair.correlation) * kBins), kBins)];
      }
    }
    int bin = 0;
    while (total > max_pairs_ / 2) total -= counts[bin++];
    floor_ = bin > kBins ? 2 : static_cast<float>(bin) / kBins;
    parallel_for(n_blocks_, [&](Index block, int) {
      std::erase_if(pairs_[block],
                    [&](const Pair& pair) { return std::abs(pair.correlation) < floor_; });
      pairs_[block].shrink_to_fit();
    });
  }

  /// Float64 gives the value, and decides among rivals that float32 cannot tell apart.
  void settle_nearest(CorrelationGraph& graph, Index j) const {
    if (graph.nearest[j] < 0) return;
    double& value = graph.nearest_correlation[j];
    value = units_.exact_correlation(j, graph.nearest[j]);
    const double rival_above = best_[j] - 2 * float_error(units_.rows());
    for (const Link& link : graph.links_of(j)) {
      if (std::abs(value) >= 1 - kLevelSlack) return;
      if (std::abs(link.correlation) < rival_above || link.column == graph.nearest[j]) continue;
      const double rival = units_.exact_correlation(j, link.column);
      if (std::abs(rival) > std::abs(value)) value = rival, graph.nearest[j] = link.column;
    }
  }

  const UnitColumns& units_;
  Index max_pairs_, n_blocks_;
  float floor_;
  Eigen::ArrayXf best_;
  Indices nearest_;
  std::vector<std::vector<Pair>> pairs_;
};

}  // namespace

CorrelationGraph scan_correlations(const UnitColumns& units, const ScanOptions& options) {
  Scan scan(units, options);
  scan.run();
  return scan.finish();
}

}  // namespace corrsel
