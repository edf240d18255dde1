// Job scheduling on one server (Technion course 046203, lecture notes).
//
// The state is the set of unfinished jobs, at first all of them. The action serves one, job i,
// which finishes in that step with probability mu[i]. A step costs the sum of costs[i] over the
// jobs that were unfinished at its start. Serving the largest costs[i] * mu[i] first is optimal.
#pragma once

#include <string>
#include <vector>

#include <rlhost/environment.hpp>

namespace operations {

struct JobScheduling {
  static constexpr auto name = "job_scheduling";
  static constexpr auto help = "Choose which job to serve while the others cost money by waiting";

  /// A bit mask of the unfinished jobs, with the first job in the highest bit.
  using State = std::int64_t;

  std::vector<double> mu{0.6, 0.5, 0.3, 0.7, 0.1};
  std::vector<double> costs{1, 4, 6, 2, 9};

  void declare(rlhost::Parameters& p) {
    constexpr int max_job_count = 62;
    p.add("mu", mu, "The probability that each job finishes in a step that serves it")
        .range(0, 1)
        .length(1, max_job_count);
    p.add("costs", costs, "The cost per step of each unfinished job")
        .range(0, 1e100)
        .length(1, max_job_count);
  }

  [[nodiscard]] rlhost::Description describe() const {
    if (costs.size() != mu.size()) {
      throw rlhost::Invalid(
          "costs", rlhost::text("lists ", costs.size(), " jobs, but `mu` lists ", mu.size()));
    }
    std::vector<rlhost::Factor> factors;
    for (int job = 0; job < get_job_count(); ++job) {
      if (mu[job] == 0) {
        throw rlhost::Invalid("mu",
                              rlhost::text("is 0 for job ", job + 1, ", which would never finish"));
      }
      factors.push_back(
          {rlhost::text("job_", job + 1), std::vector<std::string>{"done", "waiting"}});
    }
    return {
        .factors = factors, .actions = rlhost::numbered(1, get_job_count()), .all_states = true};
  }

  [[nodiscard]] int get_job_count() const { return static_cast<int>(mu.size()); }
  [[nodiscard]] State get_job_bit(int job) const { return State{1} << (get_job_count() - 1 - job); }
  [[nodiscard]] bool legal(State waiting, int job) const {
    return (waiting & get_job_bit(job)) != 0;
  }

  void start(rlhost::Outcomes<State>& out) const { out.add(1, (State{1} << get_job_count()) - 1); }

  void outcomes(State waiting, int served, rlhost::Outcomes<State>& out) const {
    double cost = 0;
    for (int job = 0; job < get_job_count(); ++job) cost += legal(waiting, job) ? costs[job] : 0;
    out.add(mu[served], waiting - get_job_bit(served), -cost);
    out.add(1 - mu[served], waiting, -cost);
  }

  [[nodiscard]] std::string draw(State waiting) const {
    std::string rendering = waiting == 0 ? "every job is done" : "waiting:";
    for (int job = 0; job < get_job_count(); ++job) {
      if (!legal(waiting, job)) continue;
      rendering += rlhost::text("\n  job ", job + 1, "  cost ", costs[job], "  mu ", mu[job]);
    }
    return rendering;
  }

  [[nodiscard]] std::vector<rlhost::NamedPolicy<State>> policies() const {
    std::vector<double> cmu = costs;
    for (int job = 0; job < get_job_count(); ++job) cmu[job] *= mu[job];
    return {make_priority_policy("cmu", cmu), make_priority_policy("largest_cost", costs)};
  }

  /// The policy serves the waiting job of highest priority, and breaks ties by the lowest index.
  [[nodiscard]] rlhost::NamedPolicy<State> make_priority_policy(
      const char* policy_name, const std::vector<double>& priority) const {
    return {policy_name, [this, priority](State waiting, std::int64_t) {
              int best = -1;
              for (int job = 0; job < get_job_count(); ++job) {
                if (legal(waiting, job) && (best < 0 || priority[job] > priority[best])) best = job;
              }
              return best;
            }};
  }
};

}  // namespace operations
