#pragma once
#include "linear/path_driver.hpp"

namespace corrsel {

/// The default alphas of a ridge path: from almost no fit to almost no shrinkage.
std::vector<double> ridge_alphas(const Problem& problem, const PathOptions& options);

/// A wide ridge problem, turned into one with at most n orthogonal columns and the same solution.
class Rotation {
 public:
  static bool applies(const Problem& problem, const PathOptions& options);

  Rotation(const Problem& problem, PathOptions options);

  /// The rotated columns, and then the unpenalised ones. They predict rows of weight 0 too.
  const Dense& columns() const { return columns_; }

  /// The path on `columns`.
  Path fit(PathDriver& driver) const;

  /// The same path on the problem's own columns, in the solver's scale.
  Path expand(const Path& rotated) const;

 private:
  const Problem& problem_;
  PathOptions options_;
  Vector factors_;
  /// By rotated column: its squared singular value, and the vector whose product with the kernel it
  /// is.
  Vector squares_;
  Dense duals_;
  Dense columns_;
  Indices free_;
};

}  // namespace corrsel
