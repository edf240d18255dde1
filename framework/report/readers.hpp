// Extracts a report's data from the result files. page/data.js declares the resulting types.
#pragma once

#include "framework/base/json.hpp"
#include "framework/report/arrays.hpp"

namespace rlhost::framework {

/// Returns each label's curves by name, from curves.csv. If their total point count exceeds the
/// page's limit, adjacent points are averaged. Throws CorruptFileError.
std::vector<Json> read_curves(std::string_view csv, const std::vector<std::string>& labels,
                              ArrayPool& arrays);

/// Returns what the validated `plots` need from a table file. The page's size limit is divided
/// among `file_count` files. Throws CorruptFileError or Json::exception.
Json read_tables(std::string_view source, const Json& plots, std::size_t file_count,
                 ArrayPool& arrays);

}  // namespace rlhost::framework
