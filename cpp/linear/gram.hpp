#pragma once
#include "linear/design.hpp"

namespace corrsel {

/// The largest side of a Gram or kernel matrix; beyond it, iterating is cheaper than factorising.
inline constexpr Index kLargestGram = 1200;

/// Z' W Z in the lower triangle, for the solver's columns Z and then `last`.
Dense gram_matrix(const Problem& problem, const Vector& last);

/// B B' in the lower triangle, for B = Z diag(factors).
Dense kernel_matrix(const Problem& problem, const Vector& factors);

}  // namespace corrsel
