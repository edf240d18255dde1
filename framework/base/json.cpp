#include "framework/base/json.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>

#include <nlohmann/json.hpp>

#include <rlhost/error.hpp>
#include <rlhost/math.hpp>

#include "framework/base/error.hpp"
#include "framework/base/format_version.hpp"

namespace rlhost::framework {
namespace {

/// A SAX pass that locates syntax errors and rejects input that the DOM parser would accept.
class JsonValidator : public nlohmann::json_sax<Json> {
 public:
  JsonValidator(std::string_view source, const std::string& name) : source_(source), name_(name) {}

  bool null() override { return add_value(); }
  bool boolean(bool /*value*/) override { return add_value(); }
  bool number_integer(number_integer_t /*value*/) override { return add_value(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return add_value(); }
  bool number_float(double /*value*/, const string_t& /*text*/) override { return add_value(); }
  bool string(string_t& /*value*/) override { return add_value(); }
  bool binary(binary_t& /*value*/) override { return add_value(); }
  bool start_object(std::size_t /*size*/) override { return push_level(false); }
  bool start_array(std::size_t /*size*/) override { return push_level(true); }
  bool end_object() override { return pop_level(); }
  bool end_array() override { return pop_level(); }

  bool key(string_t& key) override {
    levels_.back().key = key;
    if (!levels_.back().keys.insert(key).second) fail("this key appears twice");
    if (levels_.back().keys.size() > max_key_count)
      fail(std::format("an object may have {} keys at most", max_key_count));
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    // what() begins with an exception id and possibly a position, which are stripped here.
    std::string cause = error.what();
    const std::string_view delimiter = cause.contains("parse error at line") ? ": " : "] ";
    cause.erase(0, cause.find(delimiter) + delimiter.size());
    const std::string_view before = source_.substr(0, position == 0 ? 0 : position - 1);
    const std::size_t last = before.find_last_not_of(" \t\r\n");
    const bool is_at_bracket = source_.find_first_of("}]", before.size()) == before.size();
    if (is_at_bracket && last != std::string_view::npos && before[last] == ',')
      cause = "JSON allows no comma after the last item";
    if (source_.starts_with("\xff\xfe") || source_.starts_with("\xfe\xff"))
      cause = "the text is UTF-16; save it as UTF-8";
    fail(std::format("line {}, column {}: {}", 1 + std::ranges::count(before, '\n'),
                     before.size() - before.rfind('\n'), cause.substr(0, 200)));
  }

 private:
  static constexpr std::size_t max_depth = 64;
  static constexpr std::size_t max_key_count = 10'000;

  struct Level {
    bool is_array;
    std::int64_t index = -1;
    std::string key{};
    std::set<std::string> keys{};
  };

  bool add_value() {
    if (!levels_.empty()) ++levels_.back().index;
    return true;
  }
  bool push_level(bool is_array) {
    add_value();
    if (levels_.size() == max_depth)
      throw InputError(std::format("{}: is nested more than {} deep", name_, max_depth));
    levels_.push_back({is_array});
    return true;
  }
  bool pop_level() {
    levels_.pop_back();
    return true;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    std::string path;
    for (const Level& level : levels_) {
      if (level.is_array && level.index >= 0) path += std::format("[{}]", level.index);
      if (!level.key.empty()) path += (path.empty() ? "" : ".") + level.key;
    }
    throw InputError(std::format("{}: {}{}{}", name_, path, path.empty() ? "" : ": ", cause));
  }

  std::string_view source_;
  const std::string& name_;
  std::vector<Level> levels_;
};

}  // namespace

Json parse_json(std::string_view source, const std::string& name) {
  JsonValidator validator(source, name);
  Json::sax_parse(source, &validator, Json::input_format_t::json, true, true);
  // The parser treats a NUL as the end of the input.
  if (source.contains('\0')) throw InputError(name + ": contains a NUL byte");
  return Json::parse(source, nullptr, true, true);
}

std::string read_file(const std::filesystem::path& file, std::uintmax_t byte_limit) {
  if (std::filesystem::is_directory(file))
    throw InputError(file.string() + ": is a directory, not a file");
  std::ifstream stream(file, std::ios::binary);
  if (!stream)
    throw InputError(std::format("{}: {}", file.string(), std::generic_category().message(errno)));
  std::string contents;
  std::string chunk(1 << 16, '\0');
  while (stream.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    contents.append(chunk, 0, stream.gcount());
    if (contents.size() > byte_limit) {
      throw InputError(std::format("{}: is larger than the limit of {}", file.string(),
                                   format_bytes(static_cast<double>(byte_limit))));
    }
  }
  return contents;
}

std::vector<std::string> get_object_keys(const Json& object) {
  std::vector<std::string> keys;
  for (const auto& member : object.items()) keys.push_back(member.key());
  return keys;
}

std::string format_brief(const Json& value, bool omit_quotes) {
  constexpr std::size_t max_length = 80;
  std::string text = omit_quotes && value.is_string() ? value.get<std::string>() : dump_json(value);
  if (text.size() <= max_length) return text;
  std::size_t end = max_length;
  while ((text[end] & 0xc0) == 0x80) --end;  // Skips UTF-8 continuation bytes.
  return text.substr(0, end) + "...";
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json to_json_number(double value) {
  if (std::isinf(value)) return value > 0 ? "inf" : "-inf";
  return std::isnan(value) ? Json() : Json(value);
}

double from_json_number(const Json& value) {
  if (value == "inf") return infinity;
  if (value == "-inf") return -infinity;
  return value.is_null() ? NAN : value.get<double>();
}

void require_version(const std::string& file, const Json& version, int latest) {
  const std::string text = format_brief(version);
  if (!version.is_number_integer() || version < 1)
    throw InputError(std::format("{} is corrupt: its format_version is {}", file, text));
  if (version > latest) {
    throw InputError(std::format(
        "{} has format version {}, which needs a later rlhost; this one reads up to version {}",
        file, text, latest));
  }
}

}  // namespace rlhost::framework
