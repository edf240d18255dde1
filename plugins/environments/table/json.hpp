// Reads a model from a JSON list of rows, in a file or in the parameter `rows`. A row is an object
// with the columns as its keys, or a list of their values in order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include <boost/interprocess/streams/bufferstream.hpp>
#include <nlohmann/json.hpp>

#include <rlhost/value.hpp>

#include "csv_records.hpp"
#include "transitions.hpp"

namespace table {

/// Formats a number for use as a name: integers have no exponent.
inline std::string format_number(double number) {
  const bool is_integer = std::abs(number) <= 0x1p53 && number == std::floor(number);
  return is_integer ? rlhost::text(static_cast<std::int64_t>(number)) : rlhost::text(number);
}

/// Assembles rows from their values, which arrive one at a time and as text.
class JsonRowBuilder {
 public:
  explicit JsonRowBuilder(RowCollector& collector)
      : collector_(collector), source_(collector.source) {}

  void begin_row(std::int64_t line) {
    line_ = line;
    has_column_ = {};
    column_index_ = 0;
    for (std::string& value : values_) value.clear();
  }

  /// In an object, this must be called before each value.
  void set_key(const std::string& name) {
    const std::optional<Column> column = find_column(name);
    column_index_ = column ? *column : ignored_column;
    if (column && std::exchange(has_column_[*column], true)) {
      source_.throw_invalid(line_, "two keys give the ", column_names[*column]);
    }
    if (!column && unknown_keys_.insert(name).second && unknown_keys_.size() <= max_warning_count) {
      collector_.host.warn(source_.format_location(line_) + ": ignoring " + quote(name));
    }
  }

  void add_value(std::string_view text) {
    if (column_index_ == ignored_column) return;
    if (column_index_ == column_count) throw_invalid_structure(line_);
    values_[column_index_++] = text;
  }

  /// Handles a list or an object inside the row, which is valid only under an ignored key.
  void check_nested_value() const {
    if (column_index_ != ignored_column) throw_invalid_structure(line_);
  }

  void end_row() {
    Cells cells;
    std::ranges::copy(values_, cells.begin());
    collector_.add(std::array{read_row(cells, numbers_, source_, line_)});
  }

  void finish() {
    if (collector_.empty()) source_.throw_invalid(1, "the list has no rows");
    numbers_.check_ambiguity(source_, false);
  }

  [[noreturn]] void throw_invalid_structure(std::int64_t line) const {
    source_.throw_invalid(
        line, "a model is a list of rows, each an object or a list that gives one ", column_list);
  }

 private:
  static constexpr int ignored_column = -1;
  static constexpr std::size_t max_warning_count = 5;

  RowCollector& collector_;
  const Source& source_;
  NumberReader numbers_;
  std::array<std::string, column_count> values_;
  std::array<bool, column_count> has_column_{};
  std::set<std::string> unknown_keys_;
  int column_index_ = 0;
  std::int64_t line_ = 0;
};

inline void read_inline_rows(const std::vector<rlhost::Value>& list, RowCollector& collector) {
  constexpr std::uint64_t container = RLHOST_LIST | RLHOST_OBJECT;
  JsonRowBuilder rows(collector);
  std::int64_t line = 0;
  for (const rlhost::Value& row : list) {
    rows.begin_row(++line);
    if ((row.kind & container) == 0) rows.throw_invalid_structure(line);
    for (const rlhost::Value& item : row.items) {
      if (row.kind == RLHOST_OBJECT) rows.set_key(item.key);
      if ((item.kind & container) != 0) {
        rows.check_nested_value();
      } else if (item.kind == RLHOST_BOOLEAN) {
        rows.add_value(item.number != 0 ? "true" : "false");
      } else {
        const bool number = item.kind == RLHOST_INTEGER || item.kind == RLHOST_REAL;
        rows.add_value(number ? format_number(item.number) : item.text);
      }
    }
    rows.end_row();
  }
  rows.finish();
}

/// A SAX handler, which avoids building a document tree and tracks line numbers.
class JsonReader final : public nlohmann::json::json_sax_t {
 public:
  JsonReader(std::string_view text, RowCollector& collector)
      : source_(collector.source),
        rows_(collector),
        text_(text),
        stream_(text.data(), text.size()) {
    const auto is_opening_bracket = [](char c) { return c == '[' || c == '{'; };
    collector.reserve_rows(std::ranges::count_if(text, is_opening_bracket));
  }

  void read() {
    nlohmann::json::sax_parse(stream_, this, nlohmann::json::input_format_t::json,
                              /*strict=*/true, /*ignore_comments=*/true);
    rows_.finish();
  }

  bool null() override { return handle_value(""); }
  bool boolean(bool flag) override { return handle_value(flag ? "true" : "false"); }
  bool number_integer(number_integer_t number) override {
    return handle_value(rlhost::text(number));
  }
  bool number_unsigned(number_unsigned_t number) override {
    return handle_value(rlhost::text(number));
  }
  bool number_float(number_float_t /*number*/, const string_t& text) override {
    return handle_value(text);
  }
  bool string(string_t& text) override { return handle_value(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_array(std::size_t /*size*/) override { return open_container(); }
  bool end_array() override { return close_container(); }
  bool end_object() override { return close_container(); }

  bool start_object(std::size_t /*size*/) override {
    if (depth_ == 0) rows_.throw_invalid_structure(get_line());
    return open_container();
  }

  bool key(string_t& name) override {
    if (depth_ == row_depth) rows_.set_key(name);
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& token,
                   const nlohmann::json::exception& error) override {
    source_.require_utf8(get_line(), token);
    // The library's message begins with its own code and position.
    const std::string_view what = error.what();
    const std::size_t cause = what.find(" - ");
    source_.throw_invalid(
        get_line(), "this is not valid JSON: ",
        what.substr(cause != std::string_view::npos ? cause + 3 : what.find(' ') + 1));
  }

 private:
  static constexpr int row_depth = 2;

  bool handle_value(std::string_view text) {
    if (depth_ < row_depth) rows_.throw_invalid_structure(get_line());
    if (depth_ == row_depth) rows_.add_value(text);
    return true;
  }

  bool open_container() {
    if (++depth_ == row_depth) rows_.begin_row(get_line());
    if (depth_ > row_depth) rows_.check_nested_value();
    return true;
  }

  bool close_container() {
    if (depth_-- == row_depth) rows_.end_row();
    return true;
  }

  /// Returns the line of the last character that the parser has consumed.
  std::int64_t get_line() {
    const auto consumed_size =
        static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    std::size_t last = std::max(consumed_size, counted_size_ + 1) - 1;
    while (last > counted_size_ && is_line_end(text_[last - 1]) && is_line_end(text_[last])) --last;
    line_ += count_line_ends(text_.substr(counted_size_, last - counted_size_));
    counted_size_ = last;
    return line_;
  }

  const Source& source_;
  JsonRowBuilder rows_;
  std::string_view text_;
  boost::interprocess::ibufferstream stream_;
  std::int64_t depth_ = 0;
  std::size_t counted_size_ = 0;
  std::int64_t line_ = 1;
};

}  // namespace table
