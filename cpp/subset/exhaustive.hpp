#pragma once
#include "subset/problem.hpp"

namespace corrsel {

/// The subset of least residual sum of squares at each size, by branch and bound, up to `max_size`
/// or the first size of full rank. The beginnings of `first_guess` are the first to beat.
Subsets exhaustive_search(const SubsetProblem& problem, Index max_size, const Indices& first_guess);

}  // namespace corrsel
