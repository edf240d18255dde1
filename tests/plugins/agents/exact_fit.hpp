// Linear fits to a policy's exact values, worked out from the model and weighted by its visits.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include <Eigen/LU>

#include "framework/grading/grader.hpp"
#include "framework/solving/chain.hpp"
#include "plugins/agents/common/features.hpp"

namespace rlhost::testing {

class ExactFit {
 public:
  explicit ExactFit(const framework::PreparedJob& job)
      : spaces_(job.problem().spaces()),
        solution_(job.grader->reference->solution()),
        model_(*solution_.model),
        policy_(tabulate_policy(*job.agent->policy(), spaces_, model_, 1)),
        shares_(framework::compute_visit_distribution(model_, policy_)) {}

  /// The values of the least-squares fit, or of the TD fixed point at discount 1.
  [[nodiscard]] Eigen::VectorXd values(const common::FeatureChoice& choice, bool bootstraps) const {
    const Eigen::MatrixXd x = features(choice);
    Eigen::MatrixXd a = 1e-12 * Eigen::MatrixXd::Identity(x.rows(), x.rows());  // Transposed.
    Eigen::VectorXd b = Eigen::VectorXd::Zero(x.rows());
    for (std::int64_t s = 0; s < model_.states; ++s) {
      Eigen::VectorXd difference = x.col(s);
      framework::for_each_transition(model_, policy_, s,
                                     [&](std::int64_t next, double probability) {
                                       if (bootstraps && !model_.terminal(next))
                                         difference -= probability * x.col(next);
                                     });
      for (Eigen::Index i = 0; i < x.rows(); ++i) {
        if (x(i, s) != 0) a.col(i) += shares_[s] * x(i, s) * difference;
      }
      b += shares_[s] * (bootstraps ? reward(s) : solution_.values[s]) * x.col(s);
    }
    a.transposeInPlace();
    const Eigen::VectorXd w = a.partialPivLu().solve(b);
    return x.transpose() * w;
  }

  [[nodiscard]] double error(const Eigen::VectorXd& values) const {
    double sum = 0;
    for (std::int64_t s = 0; s < model_.states; ++s) {
      sum += shares_[s] * std::pow(values[s] - solution_.values[s], 2);
    }
    return std::sqrt(sum);
  }

  [[nodiscard]] std::int64_t most_visited() const {
    return std::max_element(shares_.begin(), shares_.end()) - shares_.begin();
  }

 private:
  [[nodiscard]] double reward(std::int64_t state) const {
    const std::int64_t first = model_.first_pair[state];
    return std::inner_product(model_.reward + first, model_.reward + model_.first_pair[state + 1],
                              &policy_[first], 0.0);
  }

  /// A column for each state, and a row for each feature that some state has.
  [[nodiscard]] Eigen::MatrixXd features(const common::FeatureChoice& choice) const {
    const common::Features coder(choice, spaces_);
    common::FeatureVector encoded = coder.blank();
    std::map<std::int32_t, Eigen::Index> rows;
    Eigen::MatrixXd x = Eigen::MatrixXd::Zero(std::min(coder.size(), 1000), model_.states);
    for (std::int64_t s = 0; s < model_.states; ++s) {
      coder.encode({.state = model_.observation[s]}, encoded);
      encoded.each([&](std::int32_t i, double value) {
        const Eigen::Index row = rows.try_emplace(i, std::ssize(rows)).first->second;
        if (row >= x.rows()) throw std::length_error("too many features are in use");
        x(row, s) = value;
      });
    }
    return x;
  }

  const Spaces& spaces_;
  const framework::Solution& solution_;
  const Model& model_;
  std::vector<double> policy_, shares_;
};

}  // namespace rlhost::testing
