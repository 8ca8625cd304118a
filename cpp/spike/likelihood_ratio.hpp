#pragma once
#include <algorithm>
#include <bit>

#include "core/types.hpp"

namespace corrsel {

/// odds *= (1 - gains)^-power * exp(-shift), for gains in [0, 1), which are overwritten. The factor
/// is kept within about 2^-60 and 2^60. Two short loops without calls overlap better than a long
/// one.
inline void times_likelihood_ratios(float* gains, Index count, float power, float shift,
                                    float* odds) {
  constexpr std::int32_t kSqrtHalf = 0x3f3504f3;
  constexpr float kLog2E = 1.44269504f, kTwice = 2 * kLog2E;
  const float offset = -kLog2E * shift;
#pragma omp simd
  for (Index j = 0; j < count; ++j) {
    // With 1 - gain = 2^e m and m near 1, log m = 2 atanh((m - 1) / (m + 1)).
    const auto bits = std::bit_cast<std::int32_t>(1 - gains[j]);
    const std::int32_t exponent = (bits - kSqrtHalf) >> 23;
    const float m = std::bit_cast<float>(bits - (exponent << 23));
    const float s = (m - 1) / (m + 1), s2 = s * s;
    const float series = (kTwice + kTwice / 3 * s2) + s2 * s2 * (kTwice / 5 + kTwice / 7 * s2);
    gains[j] = offset - power * (static_cast<float>(exponent) + s * series);
  }
#pragma omp simd
  for (Index j = 0; j < count; ++j) {
    // Adding this leaves the nearest whole number in the low bits.
    constexpr float kRounder = 12582912.f;
    const float rounded = gains[j] + kRounder, f = gains[j] - (rounded - kRounder), f2 = f * f;
    const float fraction =
        (1 + 0.69312420f * f) + f2 * ((0.24022649f + 0.05590642f * f) + 0.00966637f * f2);
    std::int32_t whole =
        std::bit_cast<std::int32_t>(rounded) - std::bit_cast<std::int32_t>(kRounder);
    whole = whole < -60 ? -60 : whole;
    whole = whole > 60 ? 60 : whole;
    odds[j] *= fraction * std::bit_cast<float>((whole + 127) << 23);
  }
}

}  // namespace corrsel
