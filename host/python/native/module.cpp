// rlhost.lib._native, whose Python signatures are in _native.pyi.
#include <algorithm>
#include <tuple>

#include <pybind11/stl.h>

#include <rlhost/host.hpp>

#include "framework/base/services.hpp"
#include "host/python/native/gym_binding.hpp"
#include "host/python/native/problem_binding.hpp"

namespace rlhost::python {
namespace {

using framework::Catalogue;

/// Raises InputError where the command would exit with status 2, and Error for status 1.
void translate_exception(std::exception_ptr thrown) {
  const auto raise = [](bool is_input_error, const std::exception& error) {
    const py::module_ errors = py::module_::import("rlhost.errors");
    py::set_error(errors.attr(is_input_error ? "InputError" : "Error"),
                  py::bytes(error.what()).attr("decode")("utf-8", "replace"));
  };
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const py::builtin_exception&) {
    throw;
  } catch (const framework::InputError& error) {
    raise(true, error);
  } catch (const Invalid& error) {
    raise(true, error);
  } catch (const framework::PluginError& error) {
    raise(error.is_input_error, error);
  } catch (const std::runtime_error& error) {
    raise(false, error);
  }
}

Catalogue load_catalogue(const std::vector<std::string>& libraries,
                         const std::map<std::string, std::string>& skipped) {
  Catalogue catalogue = Catalogue::load_installed({skipped.begin(), skipped.end()});
  for (const std::string& library : libraries) catalogue.add_library(library);
  return catalogue;
}

GymBinding make_gym_binding(const py::object& owner, const std::string& observation,
                            std::optional<std::int64_t> count, bool reject_illegal,
                            bool autoreset) {
  using ObservationType = GymBinding::ObservationType;
  const framework::Problem& problem = owner.cast<const ProblemBinding&>().problem();
  const GymAdapter::Options options{reject_illegal, autoreset};
  std::unique_ptr<GymAdapter> adapter;
  run_without_gil(
      [&] { adapter = std::make_unique<GymAdapter>(problem, count.value_or(1), options); });
  return {owner, std::move(adapter),
          observation == "state"     ? ObservationType::state
          : observation == "float32" ? ObservationType::float32
                                     : ObservationType::float64,
          count.has_value()};
}

/// SciPy's arrays data, indices and indptr.
using CsrMatrix =
    std::tuple<DenseArray<double>, DenseArray<std::int32_t>, DenseArray<std::int64_t>>;

/// Merges one sparse matrix per action: row s of matrix a becomes row s × matrices.size() + a.
/// SciPy would make two single-threaded copies, which takes longer than most solves.
CsrMatrix interleave(const std::vector<CsrMatrix>& matrices, std::int64_t row_count) {
  struct View {
    const double* data;
    const std::int32_t* columns;
    const std::int64_t* row_offsets;
  };
  std::vector<View> views;
  std::int64_t entry_count = 0;
  for (const auto& [data, columns, row_offsets] : matrices) {
    const std::span<const std::int64_t> offsets = as_span(row_offsets);
    if (row_count < 0 || std::ssize(offsets) != row_count + 1 || offsets.front() != 0 ||
        offsets.back() > std::min(data.size(), columns.size()) || !std::ranges::is_sorted(offsets))
      throw Invalid(
          std::format("transitions[{}]: its indptr is inconsistent with its data", views.size()));
    views.push_back({data.data(), columns.data(), row_offsets.data()});
    entry_count += offsets.back();
  }
  CsrMatrix result{DenseArray<double>(entry_count), DenseArray<std::int32_t>(entry_count),
                   DenseArray<std::int64_t>(row_count * std::ssize(views) + 1)};
  double* const data = std::get<0>(result).mutable_data();
  std::int32_t* const columns = std::get<1>(result).mutable_data();
  std::int64_t* const row_offsets = std::get<2>(result).mutable_data();
  row_offsets[row_count * std::ssize(views)] = entry_count;
  const auto copy_rows = [&](std::int64_t begin, std::int64_t end) {
    std::int64_t offset = 0;
    for (const View& view : views) offset += view.row_offsets[begin];
    std::int64_t* next_row_offset = row_offsets + begin * std::ssize(views);
    for (std::int64_t s = begin; s < end; ++s) {
      for (const View& view : views) {
        const std::int64_t source_offset = view.row_offsets[s];
        const std::int64_t count = view.row_offsets[s + 1] - source_offset;
        std::copy_n(view.data + source_offset, count, data + offset);
        std::copy_n(view.columns + source_offset, count, columns + offset);
        *next_row_offset++ = std::exchange(offset, offset + count);
      }
    }
  };
  const std::int64_t chunk_size = std::max<std::int64_t>(row_count / 16, 64);
  const Host host(&framework::get_host_services());
  run_without_gil([&] { host.parallel_for(row_count, chunk_size, copy_rows); });
  return result;
}

void define_module(py::module_& module) {
  py::register_local_exception_translator(translate_exception);
  module.attr("version") = RLHOST_VERSION;
  module.def("set_threads", framework::set_thread_count);
  module.def("interleave", interleave);

  py::class_<Catalogue>(module, "Catalogue")
      .def(py::init(&load_catalogue))
      .def("get_environment_names",
           [](const Catalogue& catalogue) { return get_type_names(catalogue.environments()); });

  py::class_<ProblemBinding>(module, "Problem")
      .def(py::init<const Catalogue&, const std::string&, const std::string&, const py::dict&>(),
           py::keep_alive<1, 2>())
      .def("describe", &ProblemBinding::describe)
      .def("solve", &ProblemBinding::solve)
      .def("export_model", &ProblemBinding::export_model);

  py::class_<GymBinding>(module, "GymBinding")
      .def(py::init(&make_gym_binding))
      .def("is_seeded", &GymBinding::is_seeded)
      .def("get_terminal_at_reset_state", &GymBinding::terminal_at_reset_state)
      .def("seed", &GymBinding::seed)
      .def("reset", &GymBinding::reset)
      .def("start_from", &GymBinding::start_from)
      .def("step", &GymBinding::step)
      .def("action_masks", &GymBinding::action_masks)
      .def("render", &GymBinding::render)
      .def("copy", &GymBinding::copy);
}

}  // namespace
}  // namespace rlhost::python

PYBIND11_MODULE(_native, module) { rlhost::python::define_module(module); }  // NOLINT
