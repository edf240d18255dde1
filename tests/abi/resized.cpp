// A proxy between the host and another plugin, which makes each side appear older or newer to the
// other. Every sized struct that it forwards is copied to the end of a page, before a guard page.
//
//   TABLES       "older": a struct is truncated after its last nonzero member, which the ABI
//   defines
//                as equivalent. "newer": it is extended with members whose bits are all ones.
//   ENVIRONMENT  "LIBRARY TYPE", exported as resized_environment
//   AGENT        "LIBRARY TYPE", exported as resized_agent
//   UNKNOWN_FLAG "trait", "need", "kind" or "option": the field in which to set an undefined bit
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <rlhost/abi.h>
#include <rlhost/detail/sized.hpp>

namespace {

using rlhost::detail::copy_sized_struct;

std::string get_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

const bool emulate_older = get_variable("TABLES") == "older";
constexpr std::uint64_t unknown_bit = std::uint64_t{1} << 40;
std::uint64_t get_unknown_bit(const char* field_name) {
  return get_variable("UNKNOWN_FLAG") == field_name ? unknown_bit : 0;
}

template <class Table>
Table* resize_struct(Table table) {
  const auto* bytes = reinterpret_cast<const char*>(&table);
  constexpr std::uint64_t zero = 0;
  table.size = sizeof table + (emulate_older ? 0 : 64);
  while (emulate_older && std::memcmp(bytes + table.size - 8, &zero, 8) == 0) table.size -= 8;

  const std::size_t page = sysconf(_SC_PAGESIZE);
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0) std::abort();
  std::memset(pages, 0xff, page);
  return static_cast<Table*>(std::memcpy(pages + page - table.size, bytes,
                                         std::min<std::size_t>(table.size, sizeof table)));
}

/// Copies a struct from the host, and aborts if it is longer than abi.h declares.
template <class Table>
Table copy_host_struct(const Table* table) {
  if (table->size > sizeof(Table)) std::abort();
  return copy_sized_struct(table);
}

template <class T>
void drop_if_empty(const T* const*& list) {
  if (list != nullptr && *list == nullptr) list = nullptr;
}

const rlhost_parameter* const* wrap_parameters(const rlhost_parameter* const* list, bool nested);

const rlhost_parameter* wrap_parameter(const rlhost_parameter* original, bool nested) {
  rlhost_parameter copy = copy_sized_struct(original);
  if (nested) copy.kinds |= get_unknown_bit("kind");
  drop_if_empty(copy.choices);
  if (copy.element != nullptr) copy.element = wrap_parameter(copy.element, true);
  copy.fields = wrap_parameters(copy.fields, true);
  return resize_struct(copy);
}

const rlhost_parameter* const* wrap_parameters(const rlhost_parameter* const* list, bool nested) {
  struct ParameterList {
    std::uint64_t size;
    const rlhost_parameter* items[32];  // NOLINT(*-c-arrays)
    std::uint64_t end;
  } storage{0, {}, 1};
  drop_if_empty(list);
  if (list == nullptr) return nullptr;
  for (int i = 0; list[i] != nullptr; ++i) storage.items[i] = wrap_parameter(list[i], nested);
  return resize_struct(storage)->items;
}

const rlhost_description* wrap_description(rlhost_description copy) {
  drop_if_empty(copy.metrics);
  return resize_struct(copy);
}

const rlhost_host* wrap_host(const rlhost_host* host) {
  rlhost_host copy = copy_host_struct(host);
  if (emulate_older) copy.interrupted = nullptr;
  return resize_struct(copy);
}

// The wrapped plugins' own tables. A type's functions are the same for all of its objects.
rlhost_environment_type environment_type;
rlhost_agent_type agent_type;
rlhost_environment environment;
rlhost_agent agent;
rlhost_model_extension model_extension;
rlhost_plan_extension plan_extension;

template <class Runs, const auto& Object>
rlhost_status create(void* self, std::int64_t lanes, const std::uint64_t* seeds, const Runs** runs,
                     rlhost_error* error) {
  const rlhost_status status = Object.create(self, lanes, seeds, runs, error);
  if (status == RLHOST_OK) *runs = resize_struct(copy_sized_struct(*runs));
  return status;
}

rlhost_status build_model(void* self, void* runs, std::int64_t lane, std::uint64_t options,
                          std::int64_t limit, const rlhost_model** model, rlhost_error* error) {
  const rlhost_status status =
      model_extension.build(self, runs, lane, options, limit, model, error);
  if (status == RLHOST_OK) *model = resize_struct(copy_sized_struct(*model));
  return status;
}

rlhost_status plan(void* self, const rlhost_plan_request* request, rlhost_solution* solution,
                   rlhost_error* error) {
  rlhost_plan_request request_copy = copy_host_struct(request);
  request_copy.model = resize_struct(copy_host_struct(request_copy.model));
  // An older host's solution ends with the method, whose last byte is set so that `resize_struct`
  // does not truncate it.
  rlhost_solution solution_copy = copy_host_struct(solution);
  solution_copy.method[sizeof solution_copy.method - 1] = '-';
  if (emulate_older)
    solution_copy.self = nullptr, solution_copy.iterate = nullptr, solution_copy.column = nullptr;
  rlhost_solution* resized_solution = resize_struct(solution_copy);
  const rlhost_status status =
      plan_extension.plan(self, resize_struct(request_copy), resized_solution, error);
  *solution = copy_sized_struct(resized_solution);
  return status;
}

template <const auto& Object>
const void* find_extension(void* self, const char* extension_name) {
  const std::string_view name = extension_name;
  if (!emulate_older && (name.ends_with("/2") || name == "example.weather/1"))
    return resize_struct(rlhost_draw_extension{0, nullptr});
  const void* found = Object.extension(self, extension_name);
  if (found == nullptr) return nullptr;
  const auto copy_extension = [&]<class Table>(Table /*kind*/) {
    return copy_sized_struct(static_cast<const Table*>(found));
  };
  if (name == RLHOST_MODEL_EXTENSION) {
    model_extension = copy_extension(model_extension);
    return resize_struct(rlhost_model_extension{0, build_model});
  }
  if (name == RLHOST_PLAN_EXTENSION) {
    plan_extension = copy_extension(plan_extension);
    return resize_struct(
        rlhost_plan_extension{0, plan_extension.model_options | get_unknown_bit("option"), plan});
  }
  if (name == RLHOST_TABLES_EXTENSION) {
    rlhost_tables_extension tables = copy_extension(rlhost_tables_extension{});
    if (tables.writable == 0) tables.write = nullptr;
    if (!emulate_older) tables.readable |= unknown_bit;
    return resize_struct(tables);
  }
  if (name == RLHOST_START_EXTENSION)
    return resize_struct(copy_extension(rlhost_start_extension{}));
  if (name == RLHOST_COPY_EXTENSION) return resize_struct(copy_extension(rlhost_copy_extension{}));
  if (name == RLHOST_DRAW_EXTENSION) return resize_struct(copy_extension(rlhost_draw_extension{}));
  if (name == RLHOST_POLICIES_EXTENSION)
    return resize_struct(copy_extension(rlhost_policies_extension{}));
  if (name == RLHOST_GRID_EXTENSION) return resize_struct(copy_extension(rlhost_grid_extension{}));
  if (name == RLHOST_GAUGES_EXTENSION)
    return resize_struct(copy_extension(rlhost_gauges_extension{}));
  std::abort();
}

rlhost_status configure_environment(const rlhost_host* host, const rlhost_value* values,
                                    const rlhost_environment** result, rlhost_error* error) {
  const rlhost_status status = environment_type.configure(wrap_host(host), values, result, error);
  if (status != RLHOST_OK) return status;
  rlhost_environment copy = environment = copy_sized_struct(*result);
  rlhost_description description_copy = copy_sized_struct(copy.description);
  description_copy.traits |= get_unknown_bit("trait");
  copy.description = wrap_description(description_copy);
  copy.create = create<rlhost_environment_runs, environment>;
  if (copy.extension != nullptr) copy.extension = find_extension<environment>;
  *result = resize_struct(copy);
  return status;
}

rlhost_status configure_agent(const rlhost_host* host, const rlhost_value* values,
                              const rlhost_task* task, const rlhost_agent** result,
                              rlhost_error* error) {
  rlhost_task task_copy = copy_host_struct(task);
  task_copy.description = wrap_description(copy_host_struct(task_copy.description));
  if (task_copy.model != nullptr)
    task_copy.model = resize_struct(copy_host_struct(task_copy.model));
  if (task_copy.policy != nullptr) {
    rlhost_policy policy = copy_host_struct(task_copy.policy);
    if (emulate_older) policy.draw = nullptr;
    task_copy.policy = resize_struct(policy);
  }
  const rlhost_status status =
      agent_type.configure(wrap_host(host), values, resize_struct(task_copy), result, error);
  if (status != RLHOST_OK) return status;
  rlhost_agent copy = agent = copy_sized_struct(*result);
  copy.needs |= get_unknown_bit("need");
  if (copy.create != nullptr) copy.create = create<rlhost_agent_runs, agent>;
  if (copy.extension != nullptr) copy.extension = find_extension<agent>;
  *result = resize_struct(copy);
  return status;
}

/// Returns a list of the one type that the environment variable `variable_name` names, or null.
template <class Type>
const Type* const* wrap_type(const char* variable_name, const Type* const* rlhost_plugin::* list,
                             Type& original, const char* name,
                             decltype(Type::configure) configure) {
  const std::string specification = get_variable(variable_name);
  if (specification.empty()) return nullptr;
  const std::size_t space = specification.rfind(' ');
  void* entry =
      dlsym(dlopen(specification.substr(0, space).c_str(), RTLD_NOW), "rlhost_plugin_entry");
  const Type* const* type = reinterpret_cast<decltype(&rlhost_plugin_entry)>(entry)()->*list;
  while (specification.substr(space + 1) != (*type)->name) ++type;
  Type copy = original = copy_sized_struct(*type);
  copy.name = name;
  copy.parameters = wrap_parameters(copy.parameters, false);
  copy.configure = configure;
  static const Type* const type_list[] = {resize_struct(copy), nullptr};  // NOLINT(*-c-arrays)
  return type_list;
}

}  // namespace

extern "C" const rlhost_plugin* rlhost_plugin_entry() {
  static const rlhost_plugin* const plugin = resize_struct(rlhost_plugin{
      0, RLHOST_ABI_VERSION,
      wrap_type("ENVIRONMENT", &rlhost_plugin::environments, environment_type,
                "resized_environment", configure_environment),
      wrap_type("AGENT", &rlhost_plugin::agents, agent_type, "resized_agent", configure_agent)});
  return plugin;
}
