#include "linear/active_factor.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"

namespace corrsel {

void ActiveFactor::restart(double alpha) {
  members_.clear();
  state_ = set_.state;
  alpha_ = alpha;
  least_curvature_ = std::max(1e-4 * state_.diagonal.sum(), 1e-20);
}

Index ActiveFactor::append(std::span<const Coordinate> coordinates) {
  const Index needed = size() + std::ssize(coordinates);
  if (needed > lower_.rows()) {
    // An odd multiple of a cache line keeps a row's entries out of one another's cache sets.
    const Index capacity = 16 * ceil_div(needed + needed / 2, 16) + 8;
    Dense grown(capacity, capacity);
    grown.topLeftCorner(size(), size()).triangularView<Eigen::Lower>() =
        lower_.topLeftCorner(size(), size());
    lower_.swap(grown);
    carry_.resize(capacity);
  }
  // Wide enough for matrix-product speed, narrow enough that the block's vectors stay in cache.
  const Index block = std::clamp<Index>(24000 / set_.rows() / 6 * 6, 12, 24);
  Index n_dependent = 0;
  for (Index done = 0; done < std::ssize(coordinates); done += block) {
    checkpoint();
    n_dependent +=
        append_block(coordinates.subspan(done, std::min(block, std::ssize(coordinates) - done)));
  }
  return n_dependent;
}

Index ActiveFactor::append_block(std::span<const Coordinate> coordinates) {
  const Index old = size(), count = std::ssize(coordinates), n = set_.rows();
  const Index length = n * set_.width();
  curved_.resize(length * count);
  for (Index i = 0; i < count; ++i) {
    const WorkingSet::Column& column = set_.column(coordinates[i].slot);
    const double* direction = column.values.data();
    if (column.values.size() < n || set_.width() > 1) {
      direction_.setZero(n, set_.width());
      set_.unpack(coordinates[i].slot, direction_.col(coordinates[i].output).data());
      direction = direction_.data();
    }
    set_.loss().curve(state_, direction, &curved_[i * length]);
  }
  members_.insert(members_.end(), coordinates.begin(), coordinates.end());

  border_.resize(size() * count);
  Eigen::Map<Dense> border(border_.data(), size(), count);
  for (Index output = 0; output < set_.width(); ++output) {
    slots_.clear();
    positions_.clear();
    for (Index at = 0; at < size(); ++at) {
      if (members_[at].output != output) continue;
      slots_.push_back(members_[at].slot);
      positions_.push_back(at);
    }
    set_.dots(slots_, &curved_[output * n], length, count, products_);
    for (Index i = 0; i < count; ++i) {
      for (Index k = 0; k < products_.rows(); ++k) border(positions_[k], i) = products_(k, i);
    }
  }

  const auto known = lower_.topLeftCorner(old, old).triangularView<Eigen::Lower>();
  auto above = border.topRows(old);
  auto corner = lower_.block(old, old, count, count);
  corner = border.bottomRows(count);
  if (count == 1) {
    known.solveInPlace(above.col(0));
    corner(0, 0) -= above.squaredNorm();
  } else if (old > 0) {
    known.solveInPlace(above);
    corner.noalias() -= above.transpose() * above;
  }
  lower_.block(old, 0, count, old) = above.transpose();

  Index n_dependent = 0;
  for (Index i = 0; i < count; ++i) {
    const double ridge = alpha_ * set_.l2[coordinates[i].slot];
    const double least = 1e-11 * std::max(border(old + i, i), least_curvature_);
    if (!(corner(i, i) + ridge > least)) {
      // What is left of this column is rounding, and dividing it by a tiny pivot would compound.
      ++n_dependent;
      corner.col(i).tail(count - i).setZero();
    }
    corner(i, i) = std::sqrt(std::max(least, corner(i, i) + ridge));
    corner.col(i).tail(count - i - 1) /= corner(i, i);
    for (Index k = i + 1; k < count; ++k) {
      corner.col(k).tail(count - k) -= corner(k, i) * corner.col(i).tail(count - k);
    }
  }
  return n_dependent;
}

void ActiveFactor::remove(Index position) {
  // The removed column is folded into those after it by Givens rotations, as they move up and left.
  const Index k = size();
  double* carry = carry_.data();
  std::copy(&lower_(position, position), &lower_(0, position) + k, carry + position);
  for (Index j = 0; j < position; ++j) {
    double* column = lower_.col(j).data();
    std::copy(column + position + 1, column + k, column + position);
  }
  for (Index j = position + 1; j < k; ++j) {
    const double* from = lower_.col(j).data();
    double* to = lower_.col(j - 1).data();
    const double inverse = 1 / std::sqrt(from[j] * from[j] + carry[j] * carry[j]);
    const double cosine = from[j] * inverse, sine = carry[j] * inverse;
#pragma omp simd
    for (Index i = j; i < k; ++i) {
      const double entry = from[i], carried = carry[i];
      to[i - 1] = cosine * entry + sine * carried;
      carry[i] = cosine * carried - sine * entry;
    }
  }
  members_.erase(members_.begin() + position);
}

void ActiveFactor::retain(IndexSpan slots) {
  for (Index at = size() - 1; at >= 0; --at) {
    const auto found = std::lower_bound(slots.begin(), slots.end(), members_[at].slot);
    if (found == slots.end() || *found != members_[at].slot) {
      remove(at);
    } else {
      members_[at].slot = found - slots.begin();
    }
  }
}

void ActiveFactor::solve(Eigen::Ref<Vector> values) const {
  const auto known = lower_.topLeftCorner(size(), size());
  known.triangularView<Eigen::Lower>().solveInPlace(values);
  known.transpose().triangularView<Eigen::Upper>().solveInPlace(values);
}

double ActiveFactor::hat_trace() const {
  Dense roots = Dense::Zero(size(), size());
  for (Index at = 0; at < size(); ++at) {
    roots(at, at) = std::sqrt(alpha_ * set_.l2[members_[at].slot]);
  }
  lower_.topLeftCorner(size(), size()).triangularView<Eigen::Lower>().solveInPlace(roots);
  return static_cast<double>(size()) - roots.squaredNorm();
}

}  // namespace corrsel
