#pragma once
#include "core/random.hpp"

namespace corrsel {

/// Double-precision draws, one at a time, from the children of a key.
class Stream {
 public:
  explicit Stream(Key key) : key_(key) {}

  /// Uniform on (0, 1).
  double uniform() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }

  /// Uniform on 0, ..., count - 1.
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }

  /// By the polar method, which yields two at once.
  double normal() {
    if ((has_spare_ = !has_spare_)) {
      double a = 0, b = 0, square = 1;
      while (square >= 1) {
        a = 2 * uniform() - 1, b = 2 * uniform() - 1;
        square = a * a + b * b;
      }
      const double scale = std::sqrt(-2 * std::log(square) / square);
      spare_ = b * scale;
      return a * scale;
    }
    return spare_;
  }

  /// A standard normal given that it exceeds `bound`. In the tail, by Robert's (1995) method.
  double normal_above(double bound) {
    if (!(bound > 0.5)) {
      for (;;) {
        const double value = bound > 0 ? std::abs(normal()) : normal();
        if (!(value <= bound)) return value;
      }
    }
    const double rate = 0.5 * (bound + std::sqrt(bound * bound + 4));
    for (;;) {
      const double value = bound - std::log(uniform()) / rate;
      if (!(-2 * std::log(uniform()) < (value - rate) * (value - rate))) return value;
    }
  }

  /// By the method of Marsaglia and Tsang (2000). Needs df >= 2.
  double chi_squared(double df) {
    const double d = 0.5 * df - 1.0 / 3;
    for (;;) {
      const double x = normal(), root = 1 + x / std::sqrt(9 * d), v = root * root * root;
      if (v > 0 && std::log(uniform()) < 0.5 * x * x + d * (1 - v + std::log(v))) return 2 * d * v;
    }
  }

 private:
  std::uint64_t next() { return key_.child(count_++).bits(); }

  Key key_;
  std::uint64_t count_ = 0;
  double spare_ = 0;
  bool has_spare_ = false;
};

}  // namespace corrsel
