// Reads a model from CSV. The header determines the separator and the column order, and any rows
// above it are titles. Chunks of the file are parsed in parallel and collected in order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "csv_records.hpp"
#include "transitions.hpp"

namespace table {

class CsvReader {
 public:
  explicit CsvReader(RowCollector& collector) : collector_(collector), source_(collector.source) {}

  void read(std::string_view text) {
    constexpr std::string_view byte_order_mark = "\ufeff";
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    const CsvRecordReader header = find_header(text);
    read_header(header);
    const std::vector<Chunk> chunks =
        split_into_chunks(header.get_remaining_text(), header.get_next_line());

    // Collecting is sequential, so one thread collects a batch while the others parse the next.
    constexpr std::int64_t max_batch_size = 16;
    std::array<ParsedChunk, 2 * max_batch_size> parsed_chunks;
    const auto get_parsed_chunk = [&](std::int64_t chunk) -> ParsedChunk& {
      return parsed_chunks[chunk % parsed_chunks.size()];
    };
    NumberReader numbers;
    for (std::int64_t collected = 0, parsed = 0; collected < std::ssize(chunks);) {
      const std::int64_t batch_size = std::min(max_batch_size, std::ssize(chunks) - parsed);
      collector_.host.parallel_for(1 + batch_size, 1, [&](std::int64_t task, std::int64_t) {
        if (task > 0)
          return parse_chunk(chunks[parsed + task - 1], get_parsed_chunk(parsed + task - 1));
        for (; collected < parsed; ++collected) {
          collector_.add(get_parsed_chunk(collected).rows);
          numbers.merge(get_parsed_chunk(collected).numbers);
        }
      });
      parsed += batch_size;
    }
    if (collector_.empty()) source_.throw_invalid(header.line, "no rows follow the header");
    numbers.check_ambiguity(source_, separator_ == ';');
  }

 private:
  static constexpr std::size_t absent_column = SIZE_MAX;

  struct Chunk {
    std::string_view text;
    std::int64_t first_line = 0;
  };
  /// The alignment makes threads write to different cache lines.
  struct alignas(128) ParsedChunk {
    std::optional<CsvRecordReader> records;  // Owns the unescaped copies of quoted names.
    NumberReader numbers;
    std::vector<NamedRow> rows;
  };

  /// Tries each separator on the leading records, and selects the first record that names the most
  /// columns.
  CsvRecordReader find_header(std::string_view text) {
    constexpr int max_title_row_count = 100;
    constexpr std::size_t max_title_bytes = 1 << 20;
    std::ptrdiff_t best_match_count = 0;
    int header_index = 0;
    for (const char separator : {',', ';', '\t', '|'}) {
      CsvRecordReader records(text.substr(0, max_title_bytes), separator, 1);
      for (int i = 0; i < max_title_row_count && best_match_count < required_column_count &&
                      records.read_next();
           ++i) {
        const auto match_count = std::ranges::count_if(records.cells, [](auto cell) {
          return find_column(get_column_title(cell)).has_value();
        });
        if (match_count <= best_match_count) continue;
        best_match_count = match_count;
        header_index = i;
        separator_ = separator;
      }
    }
    CsvRecordReader header(text, separator_, 1);
    for (int i = 0; i <= header_index; ++i) header.read_next();
    if (best_match_count == 0) {
      source_.require_utf8(1, text.substr(0, text.find_first_of("\r\n")));
      source_.throw_invalid(1, "found no header; the first row names the columns ", column_list,
                            ", with commas, semicolons or tabs between them");
    }
    return header;
  }

  /// Strips a leading '#', because NumPy writes the header as a comment.
  static std::string_view get_column_title(std::string_view cell) {
    return cell.substr(cell.starts_with('#') ? 1 : 0);
  }

  void read_header(const CsvRecordReader& header) {
    cell_indices_.fill(absent_column);
    header_width_ = header.cells.size();
    std::string unknown_columns;
    for (std::size_t i = 0; i < header_width_; ++i) {
      const std::string_view cell = header.cells[i];
      const std::optional<Column> column = find_column(get_column_title(cell));
      if (!column) {
        if (!cell.empty())
          unknown_columns += rlhost::text(unknown_columns.empty() ? "" : ", ", quote(cell));
      } else if (std::exchange(cell_indices_[*column], i) != absent_column) {
        source_.throw_invalid(header.line, "two columns give the ", column_names[*column]);
      }
    }
    for (int column = 0; column < required_column_count; ++column) {
      if (cell_indices_[column] != absent_column) continue;
      source_.throw_invalid(header.line, "the header has no column '", column_names[column], "'",
                            unknown_columns.empty() ? "" : " but has " + unknown_columns,
                            "; the columns are ", column_list);
    }
    if (!unknown_columns.empty())
      collector_.host.warn(source_.format_location(header.line) + ": ignoring " + unknown_columns);
  }

  std::vector<Chunk> split_into_chunks(std::string_view body, std::int64_t line) {
    constexpr std::size_t chunk_size = 1 << 16;
    std::vector<Chunk> chunks;
    for (std::string_view rest = body; !rest.empty();) {
      chunks.push_back({rest.substr(0, find_record_boundary(rest, chunk_size, separator_))});
      rest.remove_prefix(chunks.back().text.size());
    }
    collector_.host.parallel_for(std::ssize(chunks), 1, [&](std::int64_t i, std::int64_t) {
      chunks[i].first_line = count_line_ends(chunks[i].text);
    });
    for (Chunk& chunk : chunks) line += std::exchange(chunk.first_line, line);
    collector_.reserve_rows(line);
    return chunks;
  }

  void parse_chunk(Chunk chunk, ParsedChunk& parsed) const {
    parsed.rows.clear();
    parsed.numbers = {};
    CsvRecordReader& record = parsed.records.emplace(chunk.text, separator_, chunk.first_line);
    while (record.read_next()) {
      const std::size_t cell_count = record.cells.size();
      if (record.error != nullptr) source_.throw_invalid(record.line, record.error);
      if (cell_count < required_column_count && record.comment) continue;
      if (cell_count == 1) {
        source_.throw_invalid(record.line, quote(record.cells[0]), " is not a row of cells with '",
                              separator_, "' between them; a comment begins with '#'");
      }
      if (cell_count > header_width_) {
        source_.throw_invalid(record.line, "the row has ", cell_count,
                              " cells, but the header has ", header_width_,
                              "; quote any cell that contains '", separator_, "'");
      }
      Cells cells;
      for (int column = 0; column < column_count; ++column) {
        if (cell_indices_[column] < cell_count) cells[column] = record.cells[cell_indices_[column]];
      }
      parsed.rows.push_back(read_row(cells, parsed.numbers, source_, record.line));
    }
  }

  RowCollector& collector_;
  const Source& source_;
  char separator_ = ',';
  std::array<std::size_t, column_count> cell_indices_{};
  std::size_t header_width_ = 0;
};

}  // namespace table
