// Loads the input as an ExperimentSpec, which configures the bundled plugins with its parameters.
#include "framework/manifest/manifest.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "framework/base/error.hpp"
#include "framework/base/services.hpp"
#include "framework/preparation/experiment_loader.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace rlhost::fuzz {
namespace {

using namespace framework;

const Catalogue& get_catalogue() {
  static const Catalogue installed = Catalogue::load_installed();
  return installed;
}

/// After a form feed, each line of the input is a --set.
ExperimentSpec parse_experiment(std::string_view input) {
  const std::size_t form_feed_offset = std::min(input.find('\f'), input.size());
  Document manifest = parse_manifest(input.substr(0, form_feed_offset), "input.json");
  manifest.directory = RLHOST_CORPUS "/model";
  for (std::size_t begin = form_feed_offset + 1, end = 0; begin < input.size(); begin = end + 1) {
    end = std::min(input.find('\n', begin), input.size());
    apply_setting(manifest, input.substr(begin, end - begin));
  }
  manifest.root->erase("plugins");  // Loading a library executes its code.
  return load_experiment(manifest, get_catalogue());
}

void check_input(std::string_view input) {
  set_log_level(RLHOST_LOG_WARNING + 1);
  ExperimentSpec experiment;
  ExperimentSpec reloaded;
  try {
    experiment = parse_experiment(input);
    // The resolved manifest is stored with the results, to be run again.
    reloaded = load_experiment(parse_manifest(dump_json(*experiment.manifest.root), "stored"),
                               get_catalogue());
  } catch (const InputError& error) {
    // Memory use varies between the two loads, so only the second may exceed the limit.
    const std::string_view cause = error.what();
    if (experiment.jobs.empty() || cause.contains("of memory")) return;
    throw;
  }
  require(std::equal(experiment.jobs.begin(), experiment.jobs.end(), reloaded.jobs.begin(),
                     reloaded.jobs.end(),
                     [](const JobSpec& a, const JobSpec& b) { return a.label == b.label; }),
          "the stored manifest has the same jobs");
}

/// Mutates the parsed JSON tree, because byte-level mutations rarely give valid JSON, and more
/// rarely a type with one of its parameters.
class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(Random::seeded(seed)) {}

  void mutate(Json& manifest) {
    std::vector<Json*> values;
    collect_values(manifest, values);
    Json& chosen = *choose_random(values);
    if (!chosen.contains("type")) {
      chosen = random_.below(4) == 0 ? Json(*choose_random(values)) : make_edge_case_value(chosen);
    } else if (manifest.contains("environment") && &chosen == &manifest["environment"]) {
      mutate_component(chosen, get_catalogue().environments());
    } else {
      mutate_component(chosen, get_catalogue().agents());
    }
  }

 private:
  template <class List>
  const List::value_type& choose_random(const List& list) {
    return list[random_.below(std::ssize(list))];
  }

  static void collect_values(Json& value, std::vector<Json*>& values) {
    constexpr int component_weight = 8;
    values.insert(values.end(), value.contains("type") ? component_weight : 1, &value);
    if (!value.is_structured()) return;
    for (Json& item : value) collect_values(item, values);
  }

  Json make_edge_case_value(const Json& original) {
    static const Json edge_cases =
        Json::parse(R"([null, true, false, "", "uniform", "optimal", "1/n", [],
      {}, 0, 1, 2, 3, 7, 40, -1, 0.5, 1e-300, 1000, 1e5, 2147483648, 9007199254740992, 1e100,
      -1e100, 1e308, 18446744073709551615, [0, 0], [1, 2], [[0, 1], [1, 0]], ["S.", ".G"]])");
    switch (random_.below(8)) {
      case 0:
        return {{"sweep", Json::array({original, choose_random(edge_cases)})}};
      case 1:
        return Json::array({original, choose_random(edge_cases)});
      case 2:
        return original.is_number() ? Json(std::min(10 * original.get<double>(), 1e308)) : original;
      default:
        return choose_random(edge_cases);
    }
  }

  template <class Type>
  void mutate_component(Json& entry, const std::vector<Type>& types) {
    const auto type = std::find_if(types.begin(), types.end(),
                                   [&](const Type& t) { return entry["type"] == t.name; });
    if (type == types.end() || list_parameters(type->parameters).empty() || random_.below(4) == 0) {
      entry = {{"type", choose_random(types).name}};
      return;
    }
    const rlhost_parameter parameter = choose_random(list_parameters(type->parameters));
    std::vector<Json> values{get_default_value(parameter),
                             make_edge_case_value(get_default_value(parameter))};
    for (const double bound : {parameter.minimum, parameter.maximum})
      values.push_back(to_json_number(bound));
    for (const std::string& choice : to_strings(parameter.choices)) values.emplace_back(choice);
    if (!entry["params"].is_object()) entry["params"] = Json::object();
    entry["params"][parameter.name] = choose_random(values);
  }

  Random random_;
};

}  // namespace
}  // namespace rlhost::fuzz

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  rlhost::fuzz::check_input({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t capacity, unsigned seed) {
  using namespace rlhost::framework;
  if (seed % 4 == 0) return LLVMFuzzerMutate(data, size, capacity);
  try {
    const Document manifest = parse_manifest({reinterpret_cast<const char*>(data), size}, "");
    rlhost::fuzz::Mutator(seed).mutate(*manifest.root);
    const std::string mutated = dump_json(*manifest.root);
    if (mutated.size() <= capacity) return std::copy(mutated.begin(), mutated.end(), data) - data;
  } catch (const InputError&) {
    // The input does not parse, so fall back to byte-level mutation.
  }
  return LLVMFuzzerMutate(data, size, capacity);
}
