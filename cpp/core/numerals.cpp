#include "core/numerals.hpp"

#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <unordered_map>

namespace corrsel {
namespace {

/// Takes a numeral such as -12.5 of at most 15 digits, and its gap, off the front of `rest`. The
/// digits and the power of ten are both exact, so their quotient is correctly rounded.
bool take_short_numeral(std::string_view& rest, char gap, char mark, double& value) {
  static constexpr double kPowers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  static constexpr double kSigns[] = {1, -1};
  if (rest.empty()) return false;
  const bool negative = rest.front() == '-';
  const char *at = rest.data() + negative, *end = rest.data() + rest.size();
  std::uint64_t digits = 0;
  const auto take_digits = [&] {
    const char* first = at;
    for (; at < end && *at >= '0' && *at <= '9'; ++at) digits = 10 * digits + (*at - '0');
    return at - first;
  };
  const auto n_whole = take_digits();
  const auto n_decimals = at < end && *at == mark ? (++at, take_digits()) : 0;
  if (n_whole == 0 || n_whole + n_decimals > 15 || (at < end && *at++ != gap)) return false;
  value = kSigns[negative] * static_cast<double>(static_cast<std::int64_t>(digits)) /
          kPowers[n_decimals];
  rest.remove_prefix(at - rest.data());
  return true;
}

/// The correctly rounded value of a plain numeral such as -1.5e3, with `mark` for its point.
/// Anything else, a numeral that is very long or out of range included, is left to the caller.
std::optional<double> plain_numeral(std::string_view cell, char mark) {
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

}  // namespace

OtherCells parse_numerals(std::span<const std::string_view> rows, Index width, char gap, char mark,
                          double* numbers) {
  OtherCells others;
  std::unordered_map<std::string_view, Index> place_of;
  double* number = numbers;
  for (std::string_view rest : rows) {
    for (Index column = 0; column < width; ++column, ++number) {
      if (take_short_numeral(rest, gap, mark, *number)) continue;
      const std::string_view cell = rest.substr(0, rest.find(gap));
      rest.remove_prefix(std::min(cell.size() + 1, rest.size()));
      const std::optional<double> value = plain_numeral(cell, mark);
      *number = value.value_or(0);
      if (value) continue;
      const auto [entry, is_new] = place_of.try_emplace(cell, std::ssize(place_of));
      if (is_new) others.texts.push_back(cell);
      others.positions.push_back(number - numbers);
      others.places.push_back(entry->second);
    }
  }
  return others;
}

Index count_character(std::string_view text, char wanted) {
  Index count = 0;
  // Sums of single bytes fill the vector registers best.
  for (size_t first = 0; first < text.size(); first += 224) {
    std::uint8_t some = 0;
    for (const char c : text.substr(first, 224)) some += c == wanted;
    count += some;
  }
  return count;
}

std::string replace_character(std::string text, char old, char replacement) {
  for (char& c : text) c = c == old ? replacement : c;
  return text;
}

}  // namespace corrsel
