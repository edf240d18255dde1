#include "framework/solving/state_list.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "framework/base/error.hpp"

namespace rlhost::framework {
namespace {

class TablePolicy final : public Policy {
 public:
  TablePolicy(StateList list, std::vector<double> table, const Spaces& spaces, std::string source)
      : states_(std::move(list)),
        table_(std::move(table)),
        stage_count_(std::ssize(table_) / std::max<std::int64_t>(states_->pairs(), 1)),
        spaces_(spaces),
        source_(std::move(source)) {}

  void get_probabilities(const rlhost_batch& batch, std::int64_t lane, std::int64_t time,
                         double* out) const override {
    const Legal legal = get_legal_actions(spaces_, batch, lane);
    const std::int64_t s = states_->find(batch.state[lane]);
    std::fill_n(out, legal.actions, 0.0);
    double sum = 0;
    if (s >= 0) {
      const double* stage = get_stage(time);
      for (std::int64_t pair = states_->first_pair[s]; pair < states_->first_pair[s + 1]; ++pair) {
        if (legal(states_->action[pair])) sum += out[states_->action[pair]] = stage[pair];
      }
    }
    if (!(sum > 0)) {
      throw InputError(text(source_, " has no legal action for the state ",
                            spaces_.state_name(batch.state[lane])));
    }
    if (sum != 1) std::for_each(out, out + legal.actions, [&](double& p) { p /= sum; });
  }
  [[nodiscard]] bool get_pair_probabilities(const Model& model, std::int64_t state,
                                            std::int64_t time,
                                            std::span<double> out) const override {
    const std::int64_t s = states_->find(model.observation[state]);
    if (s < 0) return false;
    const std::int64_t first = states_->first_pair[s];
    const std::span listed(states_->action + first, states_->action + states_->first_pair[s + 1]);
    const std::span legal(model.action + model.first_pair[state],
                          model.action + model.first_pair[state + 1]);
    if (!std::ranges::equal(listed, legal)) return false;
    const double* row = get_stage(time) + first;
    const double sum = std::accumulate(row, row + out.size(), 0.0);
    if (!(sum > 0)) return false;
    std::transform(row, row + out.size(), out.begin(), [&](double p) { return p / sum; });
    return true;
  }
  [[nodiscard]] bool is_time_dependent() const override { return stage_count_ > 1; }

 private:
  [[nodiscard]] const double* get_stage(std::int64_t time) const {
    return table_.data() + std::min(time, stage_count_ - 1) * states_->pairs();
  }

  StateList states_;
  std::vector<double> table_;
  std::int64_t stage_count_;
  Spaces spaces_;
  std::string source_;
};

constexpr std::int64_t points_per_axis = 41;

}  // namespace

StateList make_state_list(std::vector<std::int64_t> observation,
                          std::vector<std::int64_t> first_pair, std::vector<std::int32_t> action) {
  struct Holder {
    std::vector<std::int64_t> observation, first_pair;
    std::vector<std::int32_t> action;
    Model view{};
  };
  const auto holder = std::make_shared<Holder>(
      Holder{std::move(observation), std::move(first_pair), std::move(action)});
  holder->view.states = std::ssize(holder->observation);
  holder->view.observation = holder->observation.data();
  holder->view.first_pair = holder->first_pair.data();
  holder->view.action = holder->action.data();
  return {holder, &holder->view};
}

int get_pair_count_per_state(const Spaces& spaces) {
  return spaces.actions() > 0 ? spaces.actions() : static_cast<int>(spaces.real_action().size());
}

StateList make_full_state_list(std::int64_t state_count, int action_count) {
  std::vector observation(std::from_range, std::views::iota(std::int64_t{0}, state_count));
  std::vector<std::int64_t> first_pair{0};
  std::vector<std::int32_t> action;
  for (std::int64_t s = 0; s < state_count; ++s) {
    for (int a = 0; a < action_count; ++a) action.push_back(a);
    first_pair.push_back(std::ssize(action));
  }
  return make_state_list(std::move(observation), std::move(first_pair), std::move(action));
}

void write_observation(const Model& list, std::int64_t state, const Spaces& spaces, Batch& batch,
                       std::int64_t lane) {
  if (spaces.states() == 0)
    return get_sample_coordinates(spaces, state, batch.vector + lane * std::ssize(spaces.vector()));
  batch.state[lane] = list.observation[state];
  if (!spaces.masked()) return;
  detail::LegalMaskWriter(batch.legal, lane, spaces.legal_words())
      .allow({list.action + list.first_pair[state], list.action + list.first_pair[state + 1]});
}

void StateTables::add(const StateTables& other) {
  for_each_member([&](const char* /*name*/, auto member) {
    std::vector<double>& sum = this->*member;
    const std::vector<double>& term = other.*member;
    if (sum.size() < term.size()) sum.resize(term.size());
    for (std::size_t i = 0; i < term.size(); ++i) sum[i] += term[i];
  });
}

SharedPolicy make_table_policy(StateList list, std::vector<double> probabilities,
                               const Spaces& spaces, std::string source) {
  return std::make_shared<TablePolicy>(std::move(list), std::move(probabilities), spaces,
                                       std::move(source));
}

bool uses_sample_grid(const Spaces& spaces) {
  const auto vector = spaces.vector();
  const auto is_bounded = [](const rlhost_interval& x) {
    return x.low < x.high && std::isfinite(x.high - x.low);
  };
  return spaces.states() == 0 && vector.size() <= 2 && std::ranges::all_of(vector, is_bounded) &&
         !spaces.has_trait(RLHOST_MASKED | RLHOST_TWO_PLAYERS);
}

std::vector<rlhost_factor> make_sample_factors(const Spaces& spaces) {
  std::vector<rlhost_factor> factors;
  for (const rlhost_interval& x : spaces.vector())
    factors.push_back({x.name, 0, points_per_axis, nullptr});
  return factors;
}

StateList make_sample_states(const Spaces& spaces) {
  const auto point_count = points_per_axis * (spaces.vector().size() == 1 ? 1 : points_per_axis);
  return make_full_state_list(point_count, get_pair_count_per_state(spaces));
}

void get_sample_coordinates(const Spaces& spaces, std::int64_t point, double* vector) {
  for (std::size_t i = spaces.vector().size(); i-- > 0; point /= points_per_axis) {
    const double fraction = static_cast<double>(point % points_per_axis) / (points_per_axis - 1);
    vector[i] = std::lerp(spaces.vector()[i].low, spaces.vector()[i].high, fraction);
  }
}

}  // namespace rlhost::framework
