// The numbers that features are made from: a state's factors or an observation's real coordinates,
// each scaled to [0, 1].
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <rlhost/math.hpp>
#include <rlhost/task.hpp>

namespace common {

struct Input {
  std::string name;
  double low = 0, high = 0;
  std::int64_t count = 0;  ///< Of a factor's values; 0 for a real coordinate.
  std::int64_t place = 0;  ///< A factor's weight in the state index, or an index into the vector.
  std::int64_t first = 0;  ///< A factor's first value.

  [[nodiscard]] bool bounded() const { return std::isfinite(high - low); }

  /// A value outside the bounds is clipped, and one without bounds is squashed.
  [[nodiscard]] RLHOST_INLINE double scaled(const rlhost::Observation& observation) const {
    const double x = count > 0 ? static_cast<double>(first + observation.state / place % count)
                               : observation.vector[place];
    const double share = bounded() ? (x - low) / (high - low) : 0.5 + 0.5 * x / (1 + std::fabs(x));
    return rlhost::min(rlhost::max(share, 0.0), 1.0);  // Takes NaN to 0, as a lone value needs.
  }
};

/// The named inputs, or without names the whole real observation, or without one every factor.
inline std::vector<Input> find_inputs(const rlhost::Spaces& spaces,
                                      const std::vector<std::string>& names) {
  std::vector<Input> all;
  for (const rlhost_interval& real : spaces.vector()) {
    all.push_back({real.name, real.low, real.high, 0, std::ssize(all)});
  }
  if (names.empty() && !all.empty()) return all;
  std::int64_t place = spaces.states();
  for (const rlhost_factor& factor : spaces.factors()) {
    place /= factor.count;
    all.push_back({factor.name, static_cast<double>(factor.first),
                   static_cast<double>(factor.first + factor.count - 1), factor.count, place,
                   factor.first});
  }
  if (names.empty()) return all;

  std::vector<Input> chosen;
  for (const std::string& name : names) {
    const auto found = std::find_if(all.begin(), all.end(),
                                    [&](const Input& input) { return input.name == name; });
    if (found == all.end()) {
      std::string known;
      for (const Input& input : all) known += (known.empty() ? "" : ", ") + input.name;
      throw rlhost::Invalid("features",
                            rlhost::text("there is no input '", name, "'; choose from ", known));
    }
    chosen.push_back(*found);
  }
  return chosen;
}

/// A setting for each input, from a list that has one for each or one for all.
template <class T>
std::vector<T> per_input(const std::vector<T>& given, const std::vector<Input>& inputs,
                         const char* name) {
  if (given.size() == 1) return std::vector<T>(inputs.size(), given.front());
  if (given.size() != inputs.size()) {
    throw rlhost::Invalid("features", rlhost::text("`", name, "` has ", given.size(),
                                                   " entries: give one, or one for each of the ",
                                                   inputs.size(), " inputs"));
  }
  return given;
}

inline void set_bounds(std::vector<Input>& inputs,
                       const std::vector<std::array<double, 2>>& given) {
  const auto bounds = per_input(given, inputs, "bounds");
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (bounds[i][0] >= bounds[i][1]) {
      throw rlhost::Invalid("features",
                            rlhost::text("the `bounds` of '", inputs[i].name, "' must ascend"));
    }
    inputs[i].low = bounds[i][0];
    inputs[i].high = bounds[i][1];
  }
}

}  // namespace common
