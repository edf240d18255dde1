// Utilities for the GIL, Python's signal handlers and NumPy arrays.
#pragma once

#include <chrono>
#include <concepts>
#include <span>
#include <vector>

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "framework/base/interrupt.hpp"

namespace rlhost::python {

namespace py = pybind11;

/// Calls `function` without the GIL, and polls Python's signal handlers meanwhile. If a handler
/// raises, as the one for Ctrl-C does, the call is interrupted and the exception propagates.
void run_without_gil(std::invocable auto function) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds check_interval(50);
  const py::object main_thread = py::module_::import("threading").attr("main_thread")();
  const bool receives_signals =
      main_thread.attr("ident").cast<unsigned long>() == PyThread_get_thread_ident();
  bool has_raised = false;
  Clock::time_point next_check_time = Clock::now() + check_interval;
  const framework::InterruptScope interruption([&] {
    if (receives_signals && !has_raised && Clock::now() >= next_check_time) {
      const py::gil_scoped_acquire gil_acquire;
      has_raised = PyErr_CheckSignals() != 0;
      next_check_time = Clock::now() + check_interval;
    }
    return has_raised;
  });
  try {
    const py::gil_scoped_release gil_release;
    function();
  } catch (const std::exception&) {
    if (!has_raised) throw;
  }
  if (has_raised) throw py::error_already_set();
}

template <class T>
using DenseArray = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> as_span(const DenseArray<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
py::array copy_to_array(const T* values, std::int64_t count) {
  return py::array_t<T>(count, values);
}

/// Returns an array that owns the vector's buffer, without copying it.
template <class T>
py::array move_to_array(std::vector<T>& values) {
  auto* storage = new std::vector<T>(std::move(values));
  const py::capsule owner(storage,
                          [](void* pointer) { delete static_cast<std::vector<T>*>(pointer); });
  return py::array_t<T>(std::ssize(*storage), storage->data(), owner);
}

}  // namespace rlhost::python
