#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>

#include <nlohmann/json.hpp>

#include "framework/base/atomic_file.hpp"
#include "framework/report/lazy_json.hpp"
#include "framework/report/readers.hpp"

namespace rlhost::framework {
namespace {

struct CurvePoints {
  std::vector<double> x, mean, margin;
};

struct CsvCurve {
  std::size_t label_index;
  std::string name;
  std::string_view key, rows;  ///< Every row starts with the key: its label and curve.
  std::size_t row_count = 0;
};

/// Returns the length of the first cell, including its quotes.
std::size_t get_cell_length(std::string_view row) {
  bool quoted = false;
  for (std::size_t i = 0; i < row.size() && (quoted || row[i] != '\n'); ++i) {
    if (row[i] == ',' && !quoted) return i;
    quoted = quoted != (row[i] == '"');
  }
  throw CorruptFileError(
      std::format("expected another cell after '{:.20}'", row.substr(0, row.find('\n'))));
}

std::string unescape_csv_cell(std::string_view cell) {
  std::string text;
  const bool quoted = cell.starts_with('"');
  for (std::size_t i = quoted ? 1 : 0; i + (quoted ? 1 : 0) < cell.size(); ++i) {
    text += cell[i];
    if (quoted && cell[i] == '"') ++i;
  }
  return text.starts_with('\'') && escape_csv_cell(text.substr(1)) == cell ? text.substr(1) : text;
}

/// Removes the first row from `rows`, and returns the cells after its key.
std::string_view consume_row(std::string_view& rows, std::size_t key_length) {
  const std::size_t end = rows.find('\n', key_length);
  if (end == std::string_view::npos) throw CorruptFileError("the last row is truncated");
  const std::string_view cells = rows.substr(key_length, end - key_length);
  rows.remove_prefix(end + 1);
  return cells.ends_with('\r') ? cells.substr(0, cells.size() - 1) : cells;
}

std::vector<CsvCurve> find_curves(std::string_view csv, const std::vector<std::string>& labels) {
  if (!csv.starts_with("label,curve,")) throw CorruptFileError("the header row is missing");
  consume_row(csv, 0);
  std::map<std::string, std::size_t, std::less<>> label_indices;
  for (std::size_t i = 0; i < labels.size(); ++i)
    label_indices.emplace(escape_csv_cell(labels[i]), i);
  std::vector<CsvCurve> curves;
  while (!csv.empty()) {
    const std::string_view label = csv.substr(0, get_cell_length(csv));
    const std::string_view remainder = csv.substr(label.size() + 1);
    const std::string_view name = remainder.substr(0, get_cell_length(remainder));
    const auto found = label_indices.find(label);
    CsvCurve curve{0, unescape_csv_cell(name), csv.substr(0, label.size() + name.size() + 2), csv};
    for (; csv.starts_with(curve.key); ++curve.row_count) consume_row(csv, curve.key.size());
    if (found == label_indices.end()) continue;
    curve.label_index = found->second;
    curves.push_back(std::move(curve));
  }
  return curves;
}

/// Averages each `group_size` rows into a point, weighted by bin width to preserve sums.
CurvePoints read_curve_points(CsvCurve curve, std::size_t group_size) {
  enum Column { time, runs, mean, deviation, margin, column_count };
  CurvePoints points;
  double x = 0;
  for (std::size_t first = 0; first < curve.row_count; first += group_size) {
    double weight_sum = 0, mean_sum = 0, margin_sum = 0;
    for (std::size_t i = first; i < std::min(first + group_size, curve.row_count); ++i) {
      std::string_view row = consume_row(curve.rows, curve.key.size());
      std::array<std::string_view, column_count> cells;
      for (int column = 0; column < margin; ++column) {
        cells[column] = row.substr(0, get_cell_length(row));
        row.remove_prefix(cells[column].size() + 1);
      }
      const double previous_x = std::exchange(x, parse_csv_number(cells[time]));
      if (!(x >= previous_x))
        throw CorruptFileError(std::format("time {} follows {}", x, previous_x));
      if (cells[mean].empty()) continue;
      const double weight = group_size == 1 ? 1 : x - previous_x;
      weight_sum += weight;
      mean_sum += weight * parse_csv_number(cells[mean]);
      margin_sum += weight * parse_csv_number(row);
    }
    points.x.push_back(x);
    points.mean.push_back(weight_sum > 0 ? mean_sum / weight_sum : NAN);
    points.margin.push_back(weight_sum > 0 ? margin_sum / weight_sum : NAN);
  }
  return points;
}

}  // namespace

std::vector<Json> read_curves(std::string_view csv, const std::vector<std::string>& labels,
                              ArrayPool& arrays) {
  constexpr std::size_t max_point_count = 150'000;
  constexpr std::size_t min_points_per_curve = 20;
  const std::vector<CsvCurve> curves = find_curves(csv, labels);
  std::size_t points_per_curve = 10'000;
  const auto count_points = [&] {
    std::size_t sum = 0;
    for (const CsvCurve& curve : curves) sum += std::min(curve.row_count, points_per_curve);
    return sum;
  };
  while (points_per_curve > min_points_per_curve && count_points() > max_point_count)
    points_per_curve /= 2;

  std::vector<Json> by_label(labels.size(), Json::object());
  for (const CsvCurve& curve : curves) {
    const std::size_t group_size = (curve.row_count + points_per_curve - 1) / points_per_curve;
    const CurvePoints points = read_curve_points(curve, group_size);
    by_label[curve.label_index][curve.name] = {{"x", arrays.add(points.x)},
                                               {"mean", arrays.add(points.mean)},
                                               {"margin", arrays.add(points.margin)},
                                               {"averaged", group_size > 1}};
  }
  return by_label;
}

}  // namespace rlhost::framework
