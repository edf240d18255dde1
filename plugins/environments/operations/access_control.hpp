// Access control for a queue (Sutton and Barto, example 10.2), under the average-reward criterion.
//
// The state is the number of free servers and the class of the first customer in the queue.
// Accepting takes a server and has that class's reward, `pay`. Rejecting has reward 0, as does
// accepting with no server free. Then each busy server, including one just taken, may become free,
// and the next customer is of any class with equal probability.
#pragma once

#include <string>
#include <vector>

#include <rlhost/environment.hpp>

namespace operations {

struct AccessControl {
  static constexpr auto name = "access_control";
  static constexpr auto help = "Accept or reject customers who pay differently for scarce servers";

  struct State {
    int free_servers, customer_class;
  };
  enum Action { reject, accept };

  int servers = 10;
  std::vector<double> pay{1, 2, 4, 8};
  double free_probability = 0.06;
  std::vector<rlhost::Count> freed_counts;  ///< The distribution of freed servers, by busy count.

  void declare(rlhost::Parameters& p) {
    p.add("servers", servers, "The number of servers").range(1, 2000);
    p.add("pay", pay, "The reward for serving each class of customer")
        .range(-1e100, 1e100)
        .length(1, 1000);
    p.add("free_probability", free_probability,
          "The probability that a busy server becomes free in a step")
        .range(0, 1);
  }

  rlhost::Description describe() {
    for (int busy = 0; busy <= servers; ++busy) {
      freed_counts.push_back(rlhost::Count::binomial(busy, free_probability));
    }
    return {.factors = {{"free_servers", servers + 1}, {"class", 1, std::ssize(pay)}},
            .actions = {"reject", "accept"},
            .average_reward = true,
            .all_states = true};
  }

  void start(rlhost::Outcomes<State>& out) const { add_arrivals(1, servers, 0, out); }

  void outcomes(State state, int action, rlhost::Outcomes<State>& out) const {
    const bool served = action == accept && state.free_servers > 0;
    const double reward = served ? pay[state.customer_class - 1] : 0;
    const int idle = state.free_servers - (served ? 1 : 0);
    const int busy = servers - idle;
    for (int k = 0; k <= busy; ++k)
      add_arrivals(freed_counts[busy].capped(k, busy), idle + k, reward, out);
  }

  void add_arrivals(double probability, int free_servers, double reward,
                    rlhost::Outcomes<State>& out) const {
    const auto class_count = static_cast<int>(pay.size());
    for (int c = 1; c <= class_count; ++c)
      out.add(probability / class_count, {free_servers, c}, reward);
  }

  [[nodiscard]] std::string draw(State state) const {
    return rlhost::text(state.free_servers, " of ", servers, " servers free; the customer pays ",
                        pay[state.customer_class - 1]);
  }

  static std::vector<rlhost::NamedPolicy<State>> policies() {
    return {{"always_accept", [](State, std::int64_t) -> int { return accept; }}};
  }
};

}  // namespace operations
