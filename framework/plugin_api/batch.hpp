// Owns the arrays that an environment and an agent exchange.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/description.hpp>
#include <rlhost/detail/aligned.hpp>
#include <rlhost/detail/arena.hpp>
#include <rlhost/task.hpp>

namespace rlhost::framework {

class Batch : public rlhost_batch {
 public:
  /// With `observations_only`, the batch has no rewards, metrics or actions.
  Batch(const Spaces& spaces, std::int64_t lane_count, bool observations_only = false)
      : rlhost_batch{}, action_count_(spaces.actions()), legal_word_count_(spaces.legal_words()) {
    size = sizeof(rlhost_batch);
    lanes = lane_count;
    add_array(state, spaces.states() > 0 ? 1 : 0);
    add_array(vector, std::ssize(spaces.vector()));
    add_array(legal, legal_word_count_);
    add_array(player, spaces.has_trait(RLHOST_TWO_PLAYERS) ? 1 : 0);
    add_array(status, 1);
    if (observations_only) return;
    add_array(reward, 1);
    add_array(action, action_count_ > 0 ? 1 : 0);
    add_array(real_action, std::ssize(spaces.real_action()));
    metric_arrays_.resize(detail::get_list_length(spaces.description().metrics));
    for (double*& metric : metric_arrays_) add_array(metric, 1);
    metrics = metric_arrays_.data();
  }

  [[nodiscard]] Legal get_legal_actions(std::int64_t lane) const {
    return {action_count_, legal + lane * legal_word_count_};
  }

  void swap(std::int64_t a, std::int64_t b) {
    for (const auto& [bytes, width] : arrays_) {
      std::swap_ranges(bytes.data() + a * width, bytes.data() + (a + 1) * width,
                       bytes.data() + b * width);
    }
  }

  /// Copies a lane from a batch with the same layout.
  void copy(std::int64_t to, const Batch& source, std::int64_t from) {
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      const auto& [bytes, width] = arrays_[i];
      std::copy_n(source.arrays_[i].bytes.data() + from * width, width, bytes.data() + to * width);
    }
  }

 private:
  struct Array {
    detail::AlignedArray bytes;
    std::int64_t width;  // Bytes per lane.
  };

  template <class T>
  void add_array(T*& array, std::int64_t per_lane) {
    if (per_lane == 0) return;
    arrays_.push_back({{lanes * per_lane, T{}}, per_lane * static_cast<std::int64_t>(sizeof(T))});
    array = arrays_.back().bytes.template data<T>();
  }

  int action_count_, legal_word_count_;
  std::vector<double*> metric_arrays_;
  std::vector<Array> arrays_;
};

}  // namespace rlhost::framework
