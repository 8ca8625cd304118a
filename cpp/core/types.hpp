#pragma once
#include <Eigen/Core>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace corrsel {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
using Dense = Eigen::MatrixXd;
using Indices = std::vector<Index>;
using IndexSpan = std::span<const Index>;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

/// first, first + 1, ..., `count` of them.
inline Indices index_range(Index first, Index count) {
  Indices range(count);
  for (Index i = 0; i < count; ++i) range[i] = first + i;
  return range;
}

/// The positions that carry each label. Labels count from 0.
inline std::vector<Indices> members_of(const Indices& labels) {
  std::vector<Indices> members;
  for (Index i = 0; i < std::ssize(labels); ++i) {
    if (labels[i] >= std::ssize(members)) members.resize(labels[i] + 1);
    members[labels[i]].push_back(i);
  }
  return members;
}

}  // namespace corrsel
