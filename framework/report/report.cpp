#include "framework/report/report.hpp"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "framework/base/atomic_file.hpp"
#include "framework/base/error.hpp"
#include "framework/base/format_version.hpp"
#include "framework/base/platform.hpp"
#include "framework/manifest/manifest.hpp"
#include "framework/manifest/plots.hpp"
#include "framework/report/lazy_json.hpp"
#include "framework/report/page.hpp"
#include "framework/report/readers.hpp"

namespace rlhost::framework {
namespace {

namespace fs = std::filesystem;
using ResultIndices = std::vector<std::size_t>;

/// Returns read(text) for the file's text, and adds the file name to any parse error.
template <class Read>
auto read_result_file(const fs::path& file, Read read) {
  const MappedFile mapped(file);
  try {
    return read(mapped.text());
  } catch (const CorruptFileError& error) {
    throw InputError(std::format("{} is corrupt: {}", file.string(), error.what()));
  } catch (const Json::exception& error) {
    const std::string cause = error.what();
    throw InputError(
        std::format("{} is corrupt: {}", file.string(), cause.substr(cause.find("] ") + 2, 200)));
  }
}

/// Parses only the version, which is written first, because another version's syntax may differ.
void check_result_version(std::string_view json, const fs::path& file) {
  const std::string_view key = R"("format_version":)";
  const std::size_t offset = json.find(key);
  if (offset == std::string_view::npos) throw CorruptFileError("`format_version` is missing");
  json.remove_prefix(offset + key.size());
  const Json version = parse_json(json.substr(0, json.find_first_of(",}")),
                                  file.string() + " is corrupt: format_version");
  require_version(file.string(), version);
}

/// Moves failed jobs from `results` to `failed`, because they have no data to plot.
void separate_failed_results(Json& summary) {
  Json results = std::exchange(summary["results"], Json::array());
  summary["failed"] = Json::array();
  for (Json& result : results)
    summary[result.contains("failed") ? "failed" : "results"].push_back(std::move(result));
}

/// Returns the results that a plot of curves or states shows by default.
ResultIndices select_featured_results(const Json& summary) {
  constexpr std::size_t max_count = 16;
  const Json& results = summary["results"];
  std::set<Json> best_labels, seen_agents;
  for (const Json& best : summary["best"]) {
    best_labels.insert(best["label"]);
    seen_agents.insert(best["agent"]);
  }
  ResultIndices featured;
  for (std::size_t i = 0; i < results.size() && featured.size() < max_count; ++i) {
    if (results.size() <= max_count || best_labels.contains(results[i]["label"]) ||
        seen_agents.insert(results[i]["agent"]).second)
      featured.push_back(i);
  }
  return featured;
}

/// Returns the manifest's plots, with the names in each `results` replaced by indices.
Json resolve_plots(const Document& manifest, const Json& results) {
  const Node specified = Node(manifest)["figures"];
  Json plots = specified ? specified.json() : Json::array({"auto"});
  for (Json& plot : plots) {
    if (!plot.contains("results") || plot["results"].is_null()) continue;
    ResultIndices indices;
    std::set<std::size_t> seen;
    for (const Json& name : plot["results"]) {
      for (std::size_t i = 0; i < results.size(); ++i) {
        if ((results[i]["label"] == name || results[i]["agent"] == name) && seen.insert(i).second)
          indices.push_back(i);
      }
    }
    plot["results"] = indices;
  }
  return plots;
}

/// Returns the results whose curves are plotted, or whose tables are if `curves` is false.
ResultIndices select_plotted_results(const Json& plots, const ResultIndices& featured,
                                     bool curves) {
  const std::size_t max_count = curves ? 256 : 32;
  std::set<std::size_t> shown;
  for (const Json& plot : plots) {
    const std::string type = plot.is_object() ? plot["type"] : plot;
    const bool from_summary = type == "sweep" || type == "bars" || type == "table";
    if (from_summary || (type != "auto" && (type == "curve") != curves)) continue;
    const bool has_results = plot.contains("results") && plot["results"].is_array();
    for (const std::size_t index : has_results ? plot["results"].get<ResultIndices>() : featured) {
      if (shown.size() < max_count) shown.insert(index);
    }
  }
  return {shown.begin(), shown.end()};
}

void attach_curves(const fs::path& directory, const ResultIndices& shown, Json& results,
                   ArrayPool& arrays) {
  std::vector<std::string> labels;
  for (const std::size_t index : shown) labels.push_back(results[index]["label"]);
  const auto has_runs = [&](std::size_t index) { return results[index].contains("budget"); };
  if (std::ranges::none_of(shown, has_runs)) return;
  std::vector<Json> curves = read_result_file(directory / "curves.csv", [&](std::string_view csv) {
    return read_curves(csv, labels, arrays);
  });
  for (std::size_t i = 0; i < shown.size(); ++i) results[shown[i]]["curves"] = std::move(curves[i]);
}

void attach_tables(const fs::path& directory, const ResultIndices& shown, const Json& plots,
                   Json& results, ArrayPool& arrays) {
  for (const std::size_t index : shown) {
    if (!results[index].contains("tables")) continue;
    const fs::path file = directory / results[index]["tables"].get<std::string>();
    results[index]["table"] = read_result_file(file, [&](std::string_view source) {
      check_result_version(source, file);
      return read_tables(source, plots, shown.size(), arrays);
    });
  }
}

/// Removes data that the page does not show and that would dominate its size in a large study.
void prune_summary(Json& summary, const Json& plots) {
  constexpr std::size_t max_unpruned_result_count = 400;
  const std::string referenced =
      dump_json(plots) + dump_json(summary["objective"]) + R"("greedy_value")";
  for (Json& result : summary["results"]) {
    if (result.contains("diverged")) result["diverged"] = result["diverged"].size();
    result.erase("tables");
    if (summary["results"].size() <= max_unpruned_result_count || !result.contains("statistics"))
      continue;
    Json kept = Json::object();
    for (const auto& [name, statistic] : result["statistics"].items()) {
      if (!referenced.contains(dump_json(name))) continue;
      for (const char* key : {"runs", "mean", "high"}) kept[name][key] = statistic[key];
    }
    result["statistics"] = std::move(kept);
  }
}

void write_report_page(const fs::path& file, const Json& data, const ArrayPool& arrays) {
  const fs::path library = get_install_prefix() / RLHOST_PLOTLY_FILE;
  if (!fs::is_regular_file(library))
    throw std::runtime_error("cannot write the report: " + library.string() + " is missing");
  AtomicFileWriter out(file);
  out << page_head << "<style>\n" << page_style << "</style>\n";
  out << R"(<script type="application/json" id="study">)";
  // Escaping "<" prevents any text from closing the element or opening a comment in it.
  const std::string json = dump_json(data);
  std::string_view rest = json;
  for (std::size_t offset = 0; (offset = rest.find('<')) != std::string_view::npos;) {
    out << rest.substr(0, offset) << "\\u003c";
    rest.remove_prefix(offset + 1);
  }
  out << rest << "</script>\n"
      << R"(<script type="text/plain" id="arrays">)";
  for (const std::string* packed : arrays.packed()) out << *packed << '\n';
  out << "</script>\n<script>\n";
  for (const std::string_view script : get_page_scripts()) out << script;
  // Plotly.js comes last, so that the text is displayed while the browser parses it.
  out << "showReport();\n</script>\n<script>\n" << MappedFile(library).text() << "\n</script>\n";
  out.commit();
}

/// Checks the keys that this file reads from a summary, and returns its result and sweep names.
ResultNames validate_summary(const Json& summary) {
  const auto require_present = [](bool present, const char* what) {
    if (!present) throw CorruptFileError(std::format("missing or invalid {}", what));
  };
  for (const char* key : {"results", "best", "comparisons", "failures"})
    require_present(summary.at(key).is_array(), key);
  require_present(!summary["results"].empty(), "results");
  require_present(summary.at("objective").at("figure").is_string(), "objective.figure");
  for (const Json& best : summary["best"])
    require_present(best.at("label").is_string() && best.at("agent").is_string(),
                    "label or agent in `best`");
  std::set<std::string> labels, parameters;
  for (const Json& result : summary["results"]) {
    for (const char* key : {"label", "agent"}) labels.insert(result.at(key).get<std::string>());
    require_present((result.contains("failed") || result.at("criterion").is_object()) &&
                        result.at("sweep").is_object(),
                    "criterion or sweep");
    for (const auto& parameter : result["sweep"].items()) parameters.insert(parameter.key());
    for (const Json& statistic : result.value("statistics", Json::object()))
      require_present(statistic.is_object(), "statistics");
    const fs::path tables = result.value("tables", "tables/");
    require_present(tables.parent_path() == "tables", "`tables` path, which must be in tables/");
  }
  ResultNames names;
  names.results.emplace(labels.begin(), labels.end());
  names.parameters.emplace(parameters.begin(), parameters.end());
  return names;
}

}  // namespace

void write_report(const fs::path& directory, Json summary, const Document& manifest) {
  separate_failed_results(summary);
  Json& results = summary["results"];
  const Json plots = results.empty() ? Json::array() : resolve_plots(manifest, results);
  const ResultIndices featured = select_featured_results(summary);
  ArrayPool arrays;
  attach_curves(directory, select_plotted_results(plots, featured, true), results, arrays);
  attach_tables(directory, select_plotted_results(plots, featured, false), plots, results, arrays);
  prune_summary(summary, plots);
  summary["figures"] = plots;
  summary["featured"] = featured;
  write_report_page(directory / report_file, summary, arrays);
}

void redraw_report(const fs::path& directory, const fs::path& manifest_file) {
  const fs::path summary_file = directory / "summary.json";
  if (!fs::exists(summary_file))
    throw InputError(directory.string() + " is not an output directory: it has no summary.json");
  ResultNames names;
  Json summary = read_result_file(summary_file, [&](std::string_view source) {
    check_result_version(source, summary_file);
    Json json = parse_json(source, summary_file.string());
    names = validate_summary(json);
    return json;
  });
  const Document manifest =
      read_manifest(manifest_file.empty() ? directory / "manifest.json" : manifest_file);
  check_manifest_version(manifest);
  const Node root(manifest);
  validate_plots(root["figures"], names);
  for (const char* key : {"title", "question", "finding"}) {
    if (root[key]) summary[key] = root[key].as_string();
  }
  write_report(directory, std::move(summary), manifest);
}

}  // namespace rlhost::framework
