#pragma once
#include <array>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace corrsel {

/// The correctly rounded value of a plain numeral such as -1.5e3, with `mark` for its point.
/// Anything else, a numeral that is very long or out of range included, is left to the caller.
inline std::optional<double> plain_numeral(std::string_view cell, char mark) {
  std::array<char, 40> text;
  if (cell.empty() || cell.size() >= text.size()) return std::nullopt;
  char* end = text.data();
  for (const char c : cell) {
    const bool is_plain = (c >= '0' && c <= '9') || c == '-' || c == '+' || c == 'e' || c == 'E';
    if (!is_plain && c != mark) return std::nullopt;
    *end++ = is_plain ? c : '.';
  }
  double value = 0;
#ifdef __cpp_lib_to_chars
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc()) return std::nullopt;
#else
  // In a locale with decimal commas this stops at the point, which leaves the cell to the caller.
  char* stop = nullptr;
  *end = '\0';
  value = std::strtod(text.data(), &stop);
#endif
  return stop == end ? std::optional(value) : std::nullopt;
}

}  // namespace corrsel
