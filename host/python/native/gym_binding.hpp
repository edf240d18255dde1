// Converts a GymAdapter's results to the tuples that Gymnasium's `reset` and `step` return.
#pragma once

#include <algorithm>
#include <memory>
#include <string>

#include <experimental/scope>

#include "framework/base/error.hpp"
#include "host/python/native/gym_adapter.hpp"
#include "host/python/native/python_support.hpp"

namespace rlhost::python {

class GymBinding {
 public:
  enum class ObservationType { state, float32, float64 };

  /// With `is_vector`, every result is an array; otherwise there is one instance. `owner` keeps the
  /// problem's borrowed arrays alive.
  GymBinding(py::object owner, std::unique_ptr<GymAdapter> adapter,
             ObservationType observation_type, bool is_vector)
      : owner_(std::move(owner)),
        adapter_(std::move(adapter)),
        spaces_(adapter_->problem().spaces()),
        observation_type_(observation_type),
        is_vector_(is_vector) {
    for (const std::string& name : framework::to_strings(spaces_.description().metrics))
      metric_keys_.emplace_back(name);
  }

  [[nodiscard]] bool is_seeded() const { return get_idle_adapter().is_seeded(); }
  [[nodiscard]] std::int64_t terminal_at_reset_state() const {
    return adapter_->terminal_at_reset_state();
  }
  [[nodiscard]] std::string render(std::int64_t i) const { return get_idle_adapter().render(i); }

  void seed(const DenseArray<std::uint64_t>& seeds) {
    call_adapter_interruptibly([&] { adapter_->seed(as_span(seeds)); });
  }

  py::tuple reset(const std::optional<DenseArray<bool>>& mask) {
    call_adapter([&] { adapter_->reset(mask ? as_span(*mask) : std::span<const bool>()); });
    return py::make_tuple(get_observations(), get_info());
  }

  py::tuple start_from(std::int64_t state) {
    call_adapter_interruptibly([&] { adapter_->start_from(state); });
    return py::make_tuple(get_observations(), get_info());
  }

  py::tuple step(const py::object& actions) {
    if (spaces_.actions() == 0) {
      const DenseArray<double> values(actions);
      call_adapter([&] { adapter_->step(as_span(values)); });
    } else if (is_vector_) {
      const py::array array(actions);
      if (!std::string_view("iub").contains(array.dtype().kind()))
        throw py::type_error("actions must be integers");
      const DenseArray<std::int64_t> values(array);
      call_adapter([&] { adapter_->step(as_span(values)); });
    } else {
      const std::int64_t action = PyNumber_AsSsize_t(actions.ptr(), nullptr);
      if (action == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
      call_adapter([&] { adapter_->step(std::span(&action, 1)); });
    }
    return py::make_tuple(get_observations(), gather([](const Instance& i) { return i.reward; }),
                          gather([](const Instance& i) { return i.terminated; }),
                          gather([](const Instance& i) { return i.truncated; }), get_info());
  }

  [[nodiscard]] py::array action_masks() const {
    py::array_t<std::int8_t> masks = allocate_rows<std::int8_t>(spaces_.actions());
    const GymAdapter& adapter = spaces_.masked() ? get_idle_adapter() : *adapter_;
    adapter.write_action_masks({masks.mutable_data(), static_cast<std::size_t>(masks.size())});
    return masks;
  }

  [[nodiscard]] GymBinding copy(const DenseArray<std::uint64_t>& seeds) const {
    return {owner_, get_idle_adapter().copy(as_span(seeds)), observation_type_, is_vector_};
  }

 private:
  using Instance = GymAdapter::Instance;
  using Phase = GymAdapter::Phase;

  /// A key of `info`, and the key of the mask of the instances that have it.
  struct InfoKey {
    explicit InfoKey(const std::string& text) : name(text), presence("_" + text) {}
    py::str name, presence;
  };

  const GymAdapter& get_idle_adapter() const {  // NOLINT(*-nodiscard)
    if (is_busy_) throw framework::InputError("the environment is in use by another thread");
    return *adapter_;
  }

  /// Rejects calls from other threads until the returned guard is destroyed.
  [[nodiscard]] auto mark_busy() {
    get_idle_adapter();
    is_busy_ = true;
    return std::experimental::scope_exit([this] { is_busy_ = false; });
  }

  /// A single instance keeps the GIL, because reacquiring it can take longer than the step.
  void call_adapter(auto function) {
    const auto guard = mark_busy();
    if (!is_vector_) return function();
    const py::gil_scoped_release gil_release;
    function();
  }

  /// Use this for a call that may build a model, which can be slow.
  void call_adapter_interruptibly(auto function) {
    const auto guard = mark_busy();
    run_without_gil(function);
  }

  [[nodiscard]] py::ssize_t instance_count() const { return std::ssize(adapter_->instances()); }

  template <class T>
  [[nodiscard]] py::array_t<T> allocate_rows(py::ssize_t width) const {
    return is_vector_ ? py::array_t<T>({instance_count(), width}) : py::array_t<T>(width);
  }

  [[nodiscard]] py::object gather(auto read) const {
    const std::vector<Instance>& instances = adapter_->instances();
    if (!is_vector_) return py::cast(read(instances[0]));
    py::array_t<decltype(read(instances[0]))> array(instance_count());
    std::ranges::transform(instances, array.mutable_data(), read);
    return array;
  }

  template <class Real>
  [[nodiscard]] py::object get_vector_observations() const {
    const py::ssize_t width = std::ssize(spaces_.vector());
    py::array_t<Real> array = allocate_rows<Real>(width);
    Real* out = array.mutable_data();
    const double* values = adapter_->batch().vector;
    for (const Instance& instance : adapter_->instances()) {
      for (py::ssize_t k = 0; k < width; ++k)
        *out++ = static_cast<Real>(values[instance.lane * width + k]);
    }
    return array;
  }

  [[nodiscard]] py::object get_observations() const {
    if (observation_type_ == ObservationType::float32) return get_vector_observations<float>();
    if (observation_type_ == ObservationType::float64) return get_vector_observations<double>();
    return gather([&](const Instance& instance) { return adapter_->get_state(instance); });
  }

  /// Adds `key` if any instance has it. The value for the other instances is zero.
  void add_info(py::dict& info, const InfoKey& key, auto has, auto read) const {
    if (std::ranges::none_of(adapter_->instances(), has)) return;
    const auto read_or_zero = [&](const Instance& i) {
      return has(i) ? read(i) : decltype(read(i)){};
    };
    info[key.name] = gather(read_or_zero);
    if (is_vector_) info[key.presence] = gather(has);
  }

  [[nodiscard]] py::dict get_info() const {
    const framework::Batch& batch = adapter_->batch();
    const auto always = [](const Instance& /*instance*/) { return true; };
    py::dict info;
    if (spaces_.actions() > 0) {
      info[mask_key_.name] = action_masks();
      if (is_vector_) info[mask_key_.presence] = gather(always);
    }
    if (batch.player != nullptr)
      add_info(info, player_key_, always, [&](const Instance& i) { return batch.player[i.lane]; });
    const auto has_substitute = [](const Instance& i) { return i.substitute >= 0; };
    const auto get_substitute = [](const Instance& i) { return std::int64_t{i.substitute}; };
    if (spaces_.masked()) add_info(info, substitute_key_, has_substitute, get_substitute);
    const auto is_decided = [](const Instance& i) { return i.phase == Phase::terminal_at_reset; };
    add_info(info, decided_key_, is_decided, always);
    const auto was_stepped = [](const Instance& i) { return i.stepped; };
    for (std::size_t m = 0; m < metric_keys_.size(); ++m) {
      const auto get_metric = [&](const Instance& i) { return batch.metrics[m][i.lane]; };
      add_info(info, metric_keys_[m], was_stepped, get_metric);
    }
    return info;
  }

  py::object owner_;
  std::unique_ptr<GymAdapter> adapter_;
  Spaces spaces_;
  ObservationType observation_type_;
  bool is_vector_, is_busy_ = false;
  InfoKey mask_key_{"action_mask"}, player_key_{"player"}, substitute_key_{"substitute_action"},
      decided_key_{"decided"};
  std::vector<InfoKey> metric_keys_;
};

}  // namespace rlhost::python
