#pragma once
#include "core/types.hpp"

/// Products on columns that are scattered in memory or stored as float, which BLAS cannot take.
/// Arithmetic is in the precision of b.
namespace corrsel {

/// out[i + j * out_stride] = a[i] . (b + j * b_stride), over n entries.
template <class T, class V>
void column_dots(std::span<const T* const> a, const V* b, Index b_stride, Index n_b, Index n,
                 double* out, Index out_stride);

/// For a float b, a bound on that product's error over the sum of its terms' sizes.
double rounded_dot_error(Index n);

/// The same product where a's columns are the `width` adjacent columns of a row-major block.
template <class T>
void row_major_dots(const T* a, Index row_stride, Index width, const double* b, Index b_stride,
                    Index n_b, Index n, double* out, Index out_stride);

/// out += sum of coefs[i] * a[i], over n entries.
void add_columns(std::span<const double* const> a, const double* coefs, Index n, double* out);

}  // namespace corrsel
