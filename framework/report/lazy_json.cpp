#include "framework/report/lazy_json.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>

namespace rlhost::framework {
namespace {

[[noreturn]] void throw_unexpected_token(const char* expected, std::string_view found) {
  if (found.empty()) throw CorruptFileError(std::format("expected {}, not empty text", expected));
  throw CorruptFileError(std::format("expected {}, not '{}'", expected, found.substr(0, 20)));
}

bool is_json_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

std::string_view trim_json_space(std::string_view text) {
  while (!text.empty() && is_json_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_json_space(text.back())) text.remove_suffix(1);
  return text;
}

/// `offset` is that of the opening quote.
std::size_t find_closing_quote(std::string_view text, std::size_t offset) {
  for (++offset; offset < text.size() && text[offset] != '"'; ++offset)
    offset += text[offset] == '\\' ? 1 : 0;
  return offset;
}

/// Removes a value and the separator after it from `rest`, and returns the value.
std::string_view consume_json_value(std::string_view& rest, char separator) {
  std::size_t offset = 0;
  std::int64_t depth = 0;
  for (; offset < rest.size() && (depth > 0 || rest[offset] != separator); ++offset) {
    const char c = rest[offset];
    if (c == '"') {
      offset = find_closing_quote(rest, offset);
    } else if (c == '[' && offset + 1 < rest.size() &&
               (rest[offset + 1] == '-' || (rest[offset + 1] >= '0' && rest[offset + 1] <= '9'))) {
      // Flat numeric arrays are most of a file, so a single search skips each one.
      offset = std::min(rest.find(']', offset), rest.size());
    } else {
      depth += (c == '[' || c == '{' ? 1 : 0) - (c == ']' || c == '}' ? 1 : 0);
    }
  }
  if (offset > rest.size() || depth != 0) throw CorruptFileError("unclosed bracket or quote");
  const std::string_view value = trim_json_space(rest.substr(0, offset));
  rest.remove_prefix(std::min(offset + 1, rest.size()));
  return value;
}

std::string_view strip_brackets(std::string_view text, char open, char close) {
  text = trim_json_space(text);
  if (!text.starts_with(open)) throw_unexpected_token(open == '{' ? "an object" : "an array", text);
  if (text.size() < 2 || !text.ends_with(close))
    throw CorruptFileError(std::format("truncated data: expected '{}'", close));
  return trim_json_space(text.substr(1, text.size() - 2));
}

/// Removes the first `count` elements from the text of an array.
void skip_numbers(std::string_view& rest, std::int64_t count) {
  // At most half of a block's characters are commas, and the loop that counts them vectorises.
  constexpr std::int64_t block_size = 64;
  while (count > block_size / 2 && std::ssize(rest) > block_size) {
    std::uint8_t comma_count = 0;
    for (std::int64_t i = 0; i < block_size; ++i) comma_count += rest[i] == ',' ? 1 : 0;
    count -= comma_count;
    rest.remove_prefix(block_size);
  }
  std::size_t offset = 0;
  for (; count > 0 && offset < rest.size(); ++offset) count -= rest[offset] == ',' ? 1 : 0;
  rest.remove_prefix(offset);
}

template <class Number>
Number parse_json_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    throw_unexpected_token("a number", text);
  return number;
}

std::string_view consume_json_number(std::string_view& rest) {
  if (rest.empty()) throw CorruptFileError("an array has too few elements");
  const std::size_t length = std::ranges::find(rest, ',') - rest.begin();
  const std::string_view number = trim_json_space(rest.substr(0, length));
  rest.remove_prefix(std::min(length + 1, rest.size()));
  return number;
}

}  // namespace

LazyJson LazyJson::Members::operator[](std::string_view key) const {
  if (!contains(key)) throw CorruptFileError(std::format("`{}` is missing", key));
  return LazyJson(values.at(key));
}

LazyJson::Members LazyJson::parse_object() const {
  Members members;
  for (std::string_view rest = strip_brackets(text_, '{', '}'); !rest.empty();) {
    const std::string_view key = consume_json_value(rest, ':');
    if (key.size() < 2 || key.front() != '"') throw_unexpected_token("a key", key);
    members.values[key.substr(1, key.size() - 2)] = consume_json_value(rest, ',');
  }
  return members;
}

std::vector<LazyJson> LazyJson::parse_array() const {
  std::vector<LazyJson> items;
  for (std::string_view rest = strip_brackets(text_, '[', ']'); !rest.empty();)
    items.emplace_back(consume_json_value(rest, ','));
  return items;
}

std::int64_t LazyJson::parse_integer() const { return parse_json_number<std::int64_t>(text_); }

std::vector<std::int64_t> LazyJson::parse_integers() const {
  std::vector<std::int64_t> integers;
  std::string_view rest = strip_brackets(text_, '[', ']');
  integers.reserve(rest.size() / 2 + 1);  // Untouched pages use no physical memory.
  while (!rest.empty()) {
    // The fast path parses digits that are directly followed by a comma in a single pass.
    const char* last = rest.data() + rest.size();
    const auto [end, error] = std::from_chars(rest.data(), last, integers.emplace_back());
    if (error == std::errc() && end != last && *end == ',') {
      rest.remove_prefix(end + 1 - rest.data());
    } else {
      integers.back() = parse_json_number<std::int64_t>(consume_json_number(rest));
    }
  }
  return integers;
}

std::vector<double> LazyJson::parse_numbers(std::span<const std::int64_t> indices) const {
  std::vector<double> numbers;
  numbers.reserve(indices.size());
  std::string_view rest = strip_brackets(text_, '[', ']');
  std::int64_t next = 0;
  for (const std::int64_t index : indices) {
    skip_numbers(rest, index - next);
    std::string_view number = consume_json_number(rest);
    const bool is_null = number == "null";
    if (number.size() > 2 && number.front() == '"') number = number.substr(1, number.size() - 2);
    numbers.push_back(is_null ? NAN : parse_json_number<double>(number));
    next = index + 1;
  }
  return numbers;
}

double parse_csv_number(std::string_view text) {
  return text.empty() ? NAN : parse_json_number<double>(text);
}

}  // namespace rlhost::framework
