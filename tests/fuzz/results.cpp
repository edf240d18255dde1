// Unpacks the input into an output directory, reads its tables as saved policies, and writes its
// report. Each file starts with a form feed and a line with its name.
#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <random>
#include <vector>

#include "framework/base/error.hpp"
#include "framework/manifest/manifest.hpp"
#include "framework/policy_file/table_file.hpp"
#include "framework/preparation/derived_policy.hpp"
#include "framework/report/report.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rlhost::fuzz {
namespace {

using namespace framework;
namespace fs = std::filesystem;

constexpr std::array stored_files{"summary.json", "manifest.json", "curves.csv", "tables/0-a.json",
                                  "tables/1-b.json"};

class TemporaryDirectory {
 public:
  TemporaryDirectory() { fs::create_directories(path / "tables"); }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() { fs::remove_all(path); }

  void unpack(std::string_view input) const {
    for (const char* name : stored_files) {
      fs::remove(path / name);
      const std::string header = text('\f', name, '\n');
      const std::size_t offset = input.find(header);
      if (offset == std::string_view::npos) continue;
      const std::string_view rest = input.substr(offset + header.size());
      std::ofstream(path / name, std::ios::binary) << rest.substr(0, rest.find('\f'));
    }
  }

  const fs::path path = fs::temp_directory_path() / text("rlhost-fuzz-", std::random_device()());
};

/// Returns the problems that produced the seed corpus's tables: with numbered and with named
/// states.
const std::vector<Problem>& get_problems() {
  static const Catalogue catalogue = Catalogue::load_installed();
  static const std::vector<Problem> problems = [] {
    std::vector<Problem> list;
    for (const char* manifest :
         {R"({"environment": {"type": "cliff_walking", "params": {"rows": 2, "columns": 3}}})",
          R"({"environment": {"type": "table", "params": {"path": "plain.csv"}}})"}) {
      Document document = parse_manifest(manifest, "problem");
      document.directory = RLHOST_CORPUS "/model";
      list.push_back(ComponentParser(catalogue, make_derived_policy).parse_problem(Node(document)));
    }
    return list;
  }();
  return problems;
}

void check_saved_tables(const Node& name, const Problem& problem) {
  const auto [states, tables] = read_table_file(name, problem.spaces());
  const auto is_multiple = [](const std::vector<double>& table, std::int64_t size) {
    return std::ssize(table) % size == 0;
  };
  require(is_multiple(tables.values, states->states) &&
              is_multiple(tables.action_values, states->pairs()) &&
              is_multiple(tables.policy, states->pairs()),
          "table sizes match the state list");
  if (tables.policy.empty()) return;
  const SharedPolicy policy = make_table_policy(states, tables.policy, problem.spaces(), "saved");
  tabulate_policy(*policy, problem.spaces(), *problem.environment->get_model(),
                  policy->is_time_dependent() ? 3 : 1);
}

template <class Read>
void ignore_input_error(Read read) {
  try {
    read();
  } catch (const InputError&) {
    // Rejecting the input is a valid outcome.
  }
}

void read_input(std::string_view input) {
  static const TemporaryDirectory directory;
  directory.unpack(input);
  Document names = parse_manifest(R"({"a": "tables/0-a.json"})", "names");
  names.directory = directory.path;
  for (const Problem& problem : get_problems())
    ignore_input_error([&] { check_saved_tables(Node(names)["a"], problem); });
  ignore_input_error([&] { redraw_report(directory.path); });
}

/// Replaces a number with an edge-case value, which keeps the files syntactically valid.
std::string replace_random_number(std::string input, Random random) {
  constexpr std::array edge_values{"0",
                                   "1",
                                   "2",
                                   "-1",
                                   "5",
                                   "0.5",
                                   "1e308",
                                   "1e18",
                                   "null",
                                   "true",
                                   "[]",
                                   "{}",
                                   "\"inf\"",
                                   "\"\"",
                                   "[0]",
                                   "0,0",
                                   "65536",
                                   "4294967296",
                                   "9223372036854775807",
                                   "-9223372036854775808"};
  const std::size_t begin = input.find_first_of("0123456789", random.below(std::ssize(input) + 1));
  if (begin == std::string::npos) return input;
  const std::size_t first = input.find_last_not_of("-.0123456789", begin) + 1;
  const std::size_t end = input.find_first_not_of(".0123456789", begin);
  return input.replace(first, end - first, edge_values.at(random.below(std::ssize(edge_values))));
}

}  // namespace
}  // namespace rlhost::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  rlhost::fuzz::read_input({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t capacity, unsigned seed) {
  if (seed % 2 == 0) {
    const std::string mutated =
        rlhost::fuzz::replace_random_number({data, data + size}, rlhost::Random::seeded(seed));
    if (mutated.size() <= capacity) return std::copy(mutated.begin(), mutated.end(), data) - data;
  }
  return LLVMFuzzerMutate(data, size, capacity);
}
