// Base classes of the environment adapters, which hold the C function tables of a configured
// environment and of its runs.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/description.hpp>
#include <rlhost/detail/arena.hpp>
#include <rlhost/detail/object.hpp>
#include <rlhost/error.hpp>

namespace rlhost::detail {

class EnvironmentRuns : public Runs {
 public:
  virtual void reset(const rlhost_batch& batch, std::span<const std::int64_t> lanes) = 0;
  // The host calls these only if the environment provides the corresponding extension.
  virtual void copy(std::int64_t /*to*/, const EnvironmentRuns& /*source*/, std::int64_t /*from*/) {
  }
  virtual void redraw_hidden(std::int64_t /*lane*/) {}
  virtual std::string draw(const rlhost_batch& /*batch*/, std::int64_t /*lane*/) { return {}; }

  static EnvironmentRuns& from_self(void* self) {
    return static_cast<EnvironmentRuns&>(Runs::from_self(self));
  }

  /// Implements the ABI's `step` by calling `Member` directly, which avoids a virtual call.
  template <class Derived, void (Derived::*Member)(const rlhost_batch&)>
  static rlhost_status forward_step(void* self, const rlhost_batch* batch, rlhost_error* error) {
    return translate_exceptions(error,
                                [&] { (static_cast<Derived&>(from_self(self)).*Member)(*batch); });
  }

  rlhost_environment_runs table{sizeof(rlhost_environment_runs),
                                static_cast<Runs*>(this),
                                release<Runs>,
                                swap_lanes,
                                [](void* self, const rlhost_batch* batch, const std::int64_t* lanes,
                                   std::int64_t count, rlhost_error* error) {
                                  return translate_exceptions(error, [&] {
                                    from_self(self).reset(*batch, {lanes, lanes + count});
                                  });
                                },
                                nullptr};
  std::string last_rendering;
};

class Environment : public Configured {
 public:
  [[gnu::cold]] Environment(const Description& description, bool masked)
      : spaces_(*export_description(description, masked)), grid_(description.grid) {
    if (grid_) add_grid_extension(*grid_);
    add_gauges_extension(description.gauges);
    table.description = &spaces_.description();
  }

  virtual std::unique_ptr<EnvironmentRuns> create(std::span<const std::uint64_t> seeds) = 0;

  static Environment& from_self(void* self) {
    return static_cast<Environment&>(Configured::from_self(self));
  }
  [[nodiscard]] const Spaces& get_spaces() const { return spaces_; }

  /// Returns the map with '@' at the state's position, followed by the state's name.
  [[nodiscard, gnu::cold]] std::string render_default(std::int64_t state) const {
    std::string rendering;
    if (grid_) {
      std::vector<std::int64_t> values(spaces_.factors().size());
      spaces_.decode(state, values);
      std::vector<std::string> map = grid_->map;
      map.at(values[grid_->row_factor]).at(values[grid_->column_factor]) = '@';
      for (const std::string& row : map) rendering += row + '\n';
    }
    return rendering + spaces_.state_name(state);
  }

  rlhost_environment table{sizeof(rlhost_environment),
                           static_cast<Configured*>(this),
                           release<Configured>,
                           nullptr,
                           [](void* self, std::int64_t lanes, const std::uint64_t* seeds,
                              const rlhost_environment_runs** runs, rlhost_error* error) {
                             return translate_exceptions(error, [&] {
                               *runs =
                                   &from_self(self).create({seeds, seeds + lanes}).release()->table;
                             });
                           },
                           find_extension};

 protected:
  void add_copy_extension(bool has_hidden_state = false) {
    const auto copy = [](void* to_runs, std::int64_t to, void* from_runs, std::int64_t from,
                         rlhost_error* error) {
      return translate_exceptions(error, [&] {
        EnvironmentRuns::from_self(to_runs).copy(to, EnvironmentRuns::from_self(from_runs), from);
      });
    };
    const auto redraw = [](void* runs, std::int64_t lane, rlhost_error* error) {
      return translate_exceptions(error,
                                  [&] { EnvironmentRuns::from_self(runs).redraw_hidden(lane); });
    };
    add_extension(RLHOST_COPY_EXTENSION,
                  rlhost_copy_extension{sizeof(rlhost_copy_extension), copy,
                                        has_hidden_state ? +redraw : nullptr});
  }

  void add_draw_extension() {
    const auto draw = [](void* self, const rlhost_batch* batch, std::int64_t lane,
                         const char** rendering, rlhost_error* error) {
      return translate_exceptions(error, [&] {
        EnvironmentRuns& runs = EnvironmentRuns::from_self(self);
        runs.last_rendering = runs.draw(*batch, lane);
        *rendering = runs.last_rendering.c_str();
      });
    };
    add_extension(RLHOST_DRAW_EXTENSION,
                  rlhost_draw_extension{sizeof(rlhost_draw_extension), draw});
  }

 private:
  const rlhost_interval* export_intervals(const std::vector<Interval>& intervals) {
    std::vector<rlhost_interval> list;
    list.reserve(intervals.size());
    for (const auto& [name, low, high] : intervals)
      list.push_back({arena.store_string(name), low, high});
    return arena.store_array(std::move(list));
  }

  [[gnu::cold]] const rlhost_description* export_description(const Description& d, bool masked) {
    std::vector<rlhost_factor> factors;
    for (const Factor& factor : d.factors) {
      factors.push_back({arena.store_string(factor.name), factor.first, factor.count,
                         arena.store_list(factor.labels)});
    }
    const auto trait_if = [](bool set, std::uint64_t trait) { return set ? trait : 0; };
    return arena.store(
        rlhost_description{.size = sizeof(rlhost_description),
                           .traits = trait_if(d.continuing || d.average_reward, RLHOST_CONTINUING) |
                                     trait_if(masked, RLHOST_MASKED) |
                                     trait_if(d.varies_by_run, RLHOST_VARIES_BY_RUN) |
                                     trait_if(d.varies_over_time, RLHOST_VARIES_OVER_TIME) |
                                     trait_if(d.two_players, RLHOST_TWO_PLAYERS),
                           .factor_count = std::ssize(d.factors),
                           .factors = arena.store_array(std::move(factors)),
                           .vector_size = std::ssize(d.vector),
                           .vector = export_intervals(d.vector),
                           .actions = arena.store_list(d.actions),
                           .real_action_size = std::ssize(d.real_action),
                           .real_action = export_intervals(d.real_action),
                           .criterion = {d.discount, d.horizon, d.average_reward ? 1 : 0},
                           .step_limit = d.step_limit,
                           .metrics = arena.store_list(d.metrics)});
  }

  [[gnu::cold]] void add_grid_extension(const Grid& grid) {
    std::vector<std::int64_t> moves;
    for (const auto& move : grid.moves) moves.insert(moves.end(), move.begin(), move.end());
    if (!moves.empty() && std::ssize(grid.moves) != spaces_.actions()) {
      throw std::logic_error(text("`grid.moves` has ", grid.moves.size(),
                                  " entries; expected 0, or one for each of the ",
                                  spaces_.actions(), " actions"));
    }
    add_extension(RLHOST_GRID_EXTENSION,
                  rlhost_grid_extension{sizeof(rlhost_grid_extension), grid.row_factor,
                                        grid.column_factor, arena.store_list(grid.map),
                                        moves.empty() ? nullptr : arena.store_array(moves)});
  }

  Spaces spaces_;
  std::optional<Grid> grid_;
};

}  // namespace rlhost::detail
