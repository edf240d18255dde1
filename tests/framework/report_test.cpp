// Opens reports in headless Chromium, with DNS disabled, and inspects them with report_probe.js.
#include <algorithm>
#include <map>
#include <sstream>

#include <unistd.h>

#include "framework/base/json.hpp"
#include "framework/report/downsampling.hpp"
#include "framework/report/lazy_json.hpp"
#include "tests/support/testing.hpp"

namespace rlhost::testing {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;

/// The values that the probe logged, by key.
class Page {
 public:
  Page(const TemporaryDirectory& temporary_directory, const std::string& directory,
       int width = 1200) {
    std::string html = temporary_directory.read(directory + "/report.html");
    const std::string probe =
        framework::read_file(get_source_directory() / "tests/framework/report_probe.js");
    html.insert(html.find("<script"), "<script>" + probe + "</script>");
    const CommandResult outcome = temporary_directory.run_shell(
        text("timeout 120 \"${CHROMIUM:-chromium}\" --headless --no-first-run --disable-quic "
             "--disable-background-networking --disable-component-update --disable-sync "
             "--host-resolver-rules='MAP * ~NOTFOUND' --use-angle=swiftshader "
             "--enable-unsafe-swiftshader --enable-logging=stderr --user-data-dir=profile "
             "--window-size=",
             width, ",800 ", geteuid() == 0 ? "--no-sandbox " : "", "file://",
             temporary_directory.write("probed.html", html)));
    std::istringstream log(outcome.error);
    for (std::string line; std::getline(log, line);) {
      const std::string prefix = "\"probe ";
      if (!line.contains(prefix)) continue;
      line = line.substr(0, line.rfind("\", source:")).substr(line.find(prefix) + prefix.size());
      values_[line.substr(0, line.find(' '))].push_back(line.substr(line.find(' ') + 1));
    }
    EXPECT_EQ(get_all("done").size(), 1) << outcome.error;
    EXPECT_EQ(get_all("error"), Lines{});
    EXPECT_EQ(get_all("absent"), Lines{});
  }

  [[nodiscard]] Lines get_all(const std::string& key) const {
    return values_.contains(key) ? values_.at(key) : Lines{};
  }
  std::string operator[](const std::string& key) const { return values_.at(key).at(0); }
  [[nodiscard]] double get_number(const std::string& key) const { return std::stod((*this)[key]); }
  [[nodiscard]] Lines get_plot_types() const {
    Lines types;
    while (values_.contains(text(types.size() + 1, ".type")))
      types.push_back((*this)[text(types.size() + 1, ".type")]);
    return types;
  }

 private:
  std::map<std::string, Lines> values_;
};

class Report : public ::testing::Test {
 protected:
  void run_study(const std::string& manifest, int expected_status = 0) {
    temporary_directory.write("study.json", manifest);
    const CommandResult outcome =
        temporary_directory.run_shell("rlhost run study.json --out out --force");
    ASSERT_EQ(outcome.status, expected_status) << outcome.error;
  }

  /// Returns the report's size minus that of a report without plots.
  double measure_data_megabytes() {
    temporary_directory.write("bare.json",
                              R"({"environment": {"type": "casino"}, "agents": [{"type": "auto"}],
                                   "figures": []})");
    temporary_directory.run_shell("rlhost run bare.json --out bare --force");
    return static_cast<double>(fs::file_size(temporary_directory.path() / "out/report.html") -
                               fs::file_size(temporary_directory.path() / "bare/report.html")) /
           1e6;
  }

  TemporaryDirectory temporary_directory;
};

const std::string cliff = R"({
  "title": "The cliff", "question": "Which is safer?", "finding": "SARSA is.",
  "environment": {"type": "cliff_walking"},
  "agents": [{"type": "sarsa", "label": "SARSA", "params": {"step_size": 0.5}},
             {"type": "q_learning", "label": "Q", "params": {"step_size": 0.5}}],
  "runs": 20, "episodes": 400})";

TEST_F(Report, RendersDefaultPlotsLazily) {
  run_study(cliff);
  const Page page(temporary_directory, "out");
  for (const char* part : {"The cliff", "Which is safer?", "SARSA is.", "SARSA beats Q by",
                           "Greedy value\tUnending runs", "0 of 20"})
    EXPECT_TRUE(contains(page["header"], part));
  EXPECT_EQ(page.get_plot_types(), (Lines{"curve", "curve", "paths", "heat_map", "heat_map"}));
  EXPECT_LT(page.get_number("initial_plot_count"), 3);
  EXPECT_EQ(page["1.levels"], "-13");
  EXPECT_EQ(page["2.levels"], "") << "steps are not in the optimum's units";
  EXPECT_TRUE(contains(page["3.text"], "Q: 13 steps"));
}

TEST_F(Report, ListsDivergedAndUngradedRuns) {
  run_study(
      R"({"environment": {"type": "cliff_walking"}, "runs": 20000, "steps": 100, "agents": [
    {"type": "sarsa"},
    {"type": "semi_gradient_sarsa", "params": {"features": "raw", "step_size": 1e6}}]})",
      1);
  const Page page(temporary_directory, "out");
  for (const char* part : {"runs diverged; run 0 did", "Diverged runs", "Grading: only the first"})
    EXPECT_TRUE(contains(page["header"], part));
  EXPECT_TRUE(contains(page["1.text"], "Runs that diverged are left out"));
}

TEST_F(Report, TransformsCurvesAndMarksTheOptimumOnlyInItsUnits) {
  // Each episode has the rewards 1 and 4, so its return is 5, or 3 at discount = 0.5.
  run_study(R"({
    "environment": {"type": "table", "params": {"rows": [["a", "go", "b", 1, 1], ["b", "go", "c", 1, 4]]}},
    "agents": [{"type": "sarsa"}], "discount": 0.5, "runs": 2, "episodes": 300,
    "figures": [{"type": "curve", "y": "return"},
                {"type": "curve", "y": "discounted_return", "transform": "running_mean"},
                {"type": "curve", "y": "discounted_return", "transform": "cumulative"},
                {"type": "curve", "y": "episode", "x": "steps"}]})");
  const Page page(temporary_directory, "out");
  const Lines last{page["1.last"], page["2.last"], page["3.last"], page["4.last"]};
  EXPECT_EQ(last, (Lines{"300 5", "300 3", "300 900", "600 300"}));
  const Lines levels{page["1.levels"], page["2.levels"], page["3.levels"], page["4.levels"]};
  EXPECT_EQ(levels, (Lines{"", "3", "", ""}));
}

TEST_F(Report, SamplesRealObservationsOnAGrid) {
  // The single step sets the value of the start state, a grid point, to −1. No tile covers both
  // that state and velocity 0.
  run_study(R"({
    "environment": {"type": "mountain_car", "params": {"start": [0.6, 0.035]}}, "steps": 1,
    "agents": [{"type": "semi_gradient_td", "params": {"step_size": 1}},
               {"type": "true_online_sarsa"}],
    "figures": [{"type": "lines", "results": "semi_gradient_td", "of": "cost", "x": "position",
                 "at": {"velocity": 0.036}},
                {"type": "lines", "results": "semi_gradient_td", "x": "position"}, {"type": "policy"}]})");
  const Page page(temporary_directory, "out");
  EXPECT_NEAR(page.get_number("1.last"), 0.6, 1e-6);
  EXPECT_TRUE(page["1.last"].ends_with(" 1")) << page["1.last"];
  EXPECT_TRUE(page["2.last"].ends_with(" 0")) << page["2.last"];
  EXPECT_TRUE(contains(page["3.text"], "It is blank where all actions tie"));
  const CommandResult loaded = temporary_directory.run_shell(
      "rlhost play mountain_car --policy out/tables/1-true_online_sarsa.json");
  EXPECT_EQ(loaded.status, 2);
  EXPECT_TRUE(contains(loaded.error, "are only for plots"));
}

TEST_F(Report, SurfacesExportAndReleaseWebGlContexts) {
  std::string plots = R"(
    {"type": "threshold", "action": "stick", "x": "dealer", "y": "sum", "caption": "select"},
    {"type": "policy", "panels": "usable_ace"},
    {"type": "lines", "x": "sum", "at": {"dealer": "A", "usable_ace": "mean"}},
    {"type": "actions", "of": "action_values"},
    {"type": "surface", "caption": "export"})";
  for (int i = 0; i < 4; ++i) plots += R"(, {"type": "surface"})";
  run_study(R"({"environment": {"type": "blackjack"}, "agents": [{"type": "auto"}], "figures": [)" +
            plots + "]}");
  const Page page(temporary_directory, "out", 500);
  // Sutton and Barto, figure 5.2: against a 10, and then against each card with a usable ace.
  EXPECT_EQ(page["1.last"], "10 17");
  EXPECT_EQ(page["1.selected"], "19,18,18,18,18,18,18,18,19,19");
  EXPECT_GT(page.get_number("5.svg_coloured"), 0.05);
  EXPECT_GT(page.get_number("5.png_coloured"), 0.05);
  EXPECT_GT(page.get_number("contexts"), 5);
  for (const std::string& live : page.get_all("live_contexts")) EXPECT_LE(std::stoi(live), 4);
}

TEST_F(Report, EscapesMarkupInText) {
  const std::string label = R"(=</script><!--<a href='x'>"q",</a>&amp;&z;%{y}<br>)";
  const std::string state = "<b>s</b>";
  const auto quote_json = [](std::string plain) {
    for (std::size_t offset = 0; (offset = plain.find('"', offset)) != std::string::npos;
         offset += 2)
      plain.insert(offset, "\\");
    return '"' + plain + '"';
  };
  run_study(
      text(R"({"title": "<img src=x onerror=console.error(1)>", "environment": {"type": "table",
    "params": {"rows": [["<b>s</b>", "<i>go</i>", "=1+1", 1, 1], ["=1+1", "a,b", "</script>", 1, 2]]}},
    "agents": [{"type": "sarsa", "label": )",
           quote_json(label), R"(}, {"type": "q_learning", "label": "two\nlines"}],
    "runs": 2, "episodes": 5,
    "figures": [{"type": "curve", "y": "return", "caption": "export"}, {"type": "bars"},
                {"type": "policy", "caption": "export"}, {"type": "states"}]})"));
  const Page page(temporary_directory, "out");
  EXPECT_TRUE(contains(page["header"], "<img src=x onerror=console.error(1)>"));
  for (const char* key : {"header", "1.text", "1.svg_text", "2.text", "3.svg_text"})
    EXPECT_TRUE(contains(page[key], label)) << key;
  EXPECT_EQ(page.get_all("1.last"), (Lines{"5 3", "5 3"}));
  for (const char* key : {"3.text", "3.svg_text", "4.text"}) {
    EXPECT_TRUE(contains(page[key], state)) << key;
    EXPECT_TRUE(contains(page[key], "<i>go</i>")) << key;
  }
}

TEST_F(Report, DownsamplesAMillionEpisodesAndPreservesTheirSum) {
  run_study(R"({
    "environment": {"type": "table", "params": {"rows": [["a", "go", "b", 1, 2]]}},
    "agents": [{"type": "sarsa", "params": {"step_size": {"sweep": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]}}}],
    "episodes": 1e6, "figures": [{"type": "curve", "y": "return", "transform": "cumulative"}]})");
  EXPECT_LT(measure_data_megabytes(), 3);
  double episode = 0;
  double sum = 0;
  std::istringstream(Page(temporary_directory, "out")["1.last"]) >> episode >> sum;
  EXPECT_GT(episode, 999'000);
  EXPECT_EQ(sum, 2 * episode);
}

TEST_F(Report, LimitsTheSizeOfALargeSweep) {
  std::string values = "0.005";
  for (int i = 2; i <= 200; ++i) values += text(",", i / 200.0);
  run_study(R"({"environment": {"type": "gaussian_bandit"}, "runs": 4, "steps": 1000,
    "agents": [{"type": "epsilon_greedy", "params": {"epsilon": {"sweep": [)" +
            values + "]}}}]}");
  EXPECT_LT(measure_data_megabytes(), 3);
  const Page page(temporary_directory, "out");
  EXPECT_TRUE(contains(page["header"], "Best setting"));
  EXPECT_EQ(page["2.type"], "sweep");
  EXPECT_TRUE(page["2.last"].starts_with("1 "));
}

TEST_F(Report, DownsamplesAMillionStates) {
  ASSERT_EQ(
      temporary_directory.run_shell("rlhost solve corner_grid --set size=1000 --out out").status,
      0);
  EXPECT_LT(measure_data_megabytes(), 4);
  EXPECT_TRUE(contains(Page(temporary_directory, "out")["2.text"], "of 1,000,000 states"));
}

TEST_F(Report, IsRedrawnFromTheStoredFiles) {
  run_study(cliff);
  const std::string first = temporary_directory.read("out/report.html");
  EXPECT_TRUE(contains(temporary_directory.read("out/timing.json"), "report.html"));
  ASSERT_EQ(temporary_directory.run_shell("rm out/report.html && rlhost report out").status, 0);
  EXPECT_TRUE(temporary_directory.read("out/report.html") == first);

  temporary_directory.write("other.json", R"({"title": "Redrawn", "figures": [{"type": "bars"}]})");
  ASSERT_EQ(temporary_directory.run_shell("rlhost report out --figures other.json").status, 0);
  EXPECT_NE(temporary_directory.read("out/report.html").find(R"("title":"Redrawn")"),
            std::string::npos);
}

TEST_F(Report, RejectsCorruptFilesAndNewerVersions) {
  run_study(cliff);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"rm summary.json", "is not an output directory"},
      {"rm curves.csv", "curves.csv: No such file"},
      {R"(sed -i 's/_version": 1/_version": 2/' summary.json)",
       "summary.json has format version 2"},
      {R"(sed -i 's/_version":1/_version":2/' tables/1-Q.json)", "1-Q.json has format version 2"},
      {"sed -i 's/criterion/c/' summary.json", "summary.json is corrupt"},
      {"sed -i 's|tables/1|../1|' summary.json", "summary.json is corrupt"},
      {"truncate -s -9 curves.csv", "curves.csv is corrupt: the last row is truncated"},
      {"sed -i '3s/,-/,x/' curves.csv", "curves.csv is corrupt: expected a number"},
      {"truncate -s 900 tables/1-Q.json", "1-Q.json is corrupt"},
      {R"(sed -i 's/"values":.[^,]*,/"values":[/' tables/1-Q.json)",
       "an array has too few elements"},
      {R"(sed -i 's/"pair_action":.0/"pair_action":[9/' tables/1-Q.json)", "`pair_action`"},
      {R"(sed -i 's/"count":12/"count":13/' tables/1-Q.json)", "`map` has size 12, expected 13"}};
  for (const auto& [command, message] : cases) {
    const CommandResult outcome = temporary_directory.run_shell(
        "rm -rf copy; cp -r out copy; (cd copy; " + command + "); rlhost report copy");
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_TRUE(contains(outcome.error, message)) << command;
  }
}

TEST(Plots, AreValidatedBeforeAnyRun) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"type": "heatmap"})", "did you mean 'heat_map'"},
      {R"({"type": "curve", "y": "retrun"})",
       "figures[0].y: this study has no curve 'retrun'; did you mean 'return'"},
      {R"({"type": "curve", "y": "rms_error"})", "no curve 'rms_error'"},
      {R"({"type": "curve"})", "figures[0].y: is missing"},
      {R"({"type": "curve", "y": "return", "smoth": 3})", "did you mean 'smooth'"},
      {R"({"type": "curve", "y": "return", "y_range": [1, 0]})", "[low, high]"},
      {R"({"type": "bars", "results": ["SARSE"]})", "did you mean 'SARSA'"},
      {R"({"type": "table", "columns": ["greedy_valeu"]})", "did you mean 'greedy_value'"},
      {R"({"type": "sweep"})", "sweeps no parameter"},
      {R"({"type": "surface", "x": "colum"})", "did you mean 'column'"},
      {R"({"type": "surface", "x": "row", "y": "row"})", "already uses 'row'"},
      {R"({"type": "lines", "at": {"row": 4}})", "a number from 0 to 3"},
      {R"({"type": "threshold", "action": "lefft"})", "did you mean 'left'"},
      {R"({"type": "paths", "snapshots": "finale"})", "did you mean 'final'"}};
  for (const auto& [plot, message] : cases)
    EXPECT_TRUE(contains(get_manifest_error(cliff, {"figures=[" + plot + "]"}), message));
}

TEST(LazyJson, ParsesSelectedElementsOfALongArray) {
  std::string list = R"(["-inf",null)";
  for (int i = 2; i < 5000; ++i) list += text(",", i % 7 == 0 ? i * 1000.5 : i % 10);
  list += "]";
  const std::vector<double> selected =
      framework::LazyJson(list).parse_numbers(std::vector<std::int64_t>{0, 1, 34, 700, 701, 4999});
  EXPECT_EQ(selected[0], -INFINITY);
  EXPECT_TRUE(std::isnan(selected[1]));
  EXPECT_EQ(std::vector(selected.begin() + 2, selected.end()),
            (std::vector<double>{4, 700350, 1, 9}));
}

TEST(Downsampling, PreservesPlottedFactorsAndPinnedValues) {
  std::vector<framework::FactorSampling> factors{{.count = 50, .plotted = true},
                                                 {.count = 100, .pinned = {37}},
                                                 {.count = 50, .plotted = true}};
  const std::vector states(std::from_range, std::views::iota(std::int64_t{0}, 250'000));
  const std::vector<std::int64_t> kept = framework::downsample_states(factors, states, 0, 20'000);
  EXPECT_LE(kept.size(), 25'000);
  EXPECT_EQ(std::ranges::count_if(kept, [](auto s) { return s / 50 % 100 == 37; }), 2500);
}

}  // namespace
}  // namespace rlhost::testing
