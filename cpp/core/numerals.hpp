#pragma once
#include <string>
#include <string_view>

#include "core/types.hpp"

namespace corrsel {

/// The cells that are no plain numerals: their positions, and their places among the distinct
/// texts.
struct OtherCells {
  Indices positions, places;
  std::vector<std::string_view> texts;
};

/// Fills `numbers`, row after row, with 0 for the other cells. Cells that a row lacks count as
/// empty.
OtherCells parse_numerals(std::span<const std::string_view> rows, Index width, char gap, char mark,
                          double* numbers);

/// As Python's str.count and str.replace, which are slow where the character comes every few
/// places.
Index count_character(std::string_view text, char wanted);
std::string replace_character(std::string text, char old, char replacement);

}  // namespace corrsel
