#include "framework/plugin_api/catalogue.hpp"

#include <algorithm>
#include <cstddef>

#include <rlhost/abi_layout.h>
#include <rlhost/error.hpp>

#include "framework/base/error.hpp"
#include "framework/base/platform.hpp"
#include "framework/base/services.hpp"

namespace rlhost::framework {
namespace {

namespace fs = std::filesystem;

fs::path find_library(const fs::path& library) {
  const std::string name = library.filename().string();
  for (const std::string& candidate :
       {name, name + library_suffix, "lib" + name + library_suffix}) {
    std::error_code ignored;
    const fs::path file = library.parent_path() / candidate;
    if (fs::is_regular_file(file, ignored)) return fs::canonical(file);
  }
  throw InputError("there is no library " + library.string());
}

rlhost_plugin load_plugin_table(const fs::path& file) {
  const std::string library = file.string();
  void* entry = nullptr;
  try {
    entry = load_symbol(file, "rlhost_plugin_entry");
  } catch (const std::runtime_error& error) {
    throw InputError(std::format("{} cannot be loaded: {}", library, error.what()));
  }
  if (entry == nullptr)
    throw InputError(library + " is not an rlhost plugin: it exports no rlhost_plugin_entry");
  const rlhost_plugin* table = reinterpret_cast<decltype(&rlhost_plugin_entry)>(entry)();
  if (table == nullptr) throw InputError(library + " failed to declare its types");
  if (table->size < offsetof(rlhost_plugin, agents))
    throw InputError(library + " did not set the `size` of its rlhost_plugin");
  if (table->abi_version != RLHOST_ABI_VERSION) {
    throw InputError(std::format(
        "{} was built for ABI version {}, and this rlhost has version {}; rebuild it with this SDK",
        library, table->abi_version, RLHOST_ABI_VERSION));
  }
  return copy_sized_struct(table);
}

template <class Table>
void add_types(std::vector<InstalledType<Table>>& types, const Table* const* list,
               const fs::path& library) {
  for (; list != nullptr && *list != nullptr; ++list) {
    Table type = copy_sized_struct(*list);
    const auto fail = [&](const std::string& description) {
      throw InputError(
          std::format("{} declares {}; is its `size` set?", library.string(), description));
    };
    if (type.name == nullptr || type.configure == nullptr)
      fail("a type with no name or no configure function");
    if (!is_well_formed(type.parameters))
      fail(text("a parameter of ", type.name, " that has no name or no kinds, or contains itself"));
    if (type.help == nullptr) type.help = "";
    const auto successor = std::ranges::find_if(
        types, [&](const Table& other) { return std::string_view(other.name) > type.name; });
    types.insert(successor, {type, library, types.size()});
  }
}

template <class Type, class Other>
const Type& find_type(const Node& node, const std::vector<Type>& types, const std::string& kind,
                      const std::vector<Other>& others) {
  const std::string name = node.as_string();
  const auto has_name = [&](const auto& type) { return name == type.name; };
  const auto found = std::ranges::find_if(types, has_name);
  if (found == types.end()) {
    if (std::ranges::any_of(others, has_name))
      node.fail(std::format("'{}' is not an {}", name, kind));
    std::string hint = format_suggestion(name, get_type_names(types));
    if (!hint.ends_with('?'))
      hint += ". For a type of your own, name its library in --plugin or `plugins`";
    node.fail(std::format("unknown {} '{}'{}", kind, name, hint));
  }
  if (found + 1 != types.end() && has_name(found[1])) {
    node.fail(std::format("the {} '{}' is defined twice, in {} and in {}", kind, name,
                          found->library.string(), found[1].library.string()));
  }
  node.add_input(found->library);
  return *found;
}

}  // namespace

Catalogue Catalogue::load_installed(Skipped unusable, const CrashHistory& crash_history) {
  Catalogue catalogue;
  catalogue.skipped_ = std::move(unusable);
  catalogue.add_directory(get_install_prefix() / RLHOST_PLUGIN_DIRECTORY, crash_history);
  for (const fs::path& directory : get_path_list("RLHOST_PLUGIN_PATH"))
    catalogue.add_directory(directory, crash_history);
  return catalogue;
}

void Catalogue::add_directory(const fs::path& directory, const CrashHistory& crash_history) {
  std::error_code error;
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
    if (entry.path().extension() == library_suffix) files.insert(entry.path());
  }
  if (error)
    log_warning(
        std::format("the plugin directory {} is skipped: {}", directory.string(), error.message()));
  for (const fs::path& file : files) {
    try {
      if (!skipped_.contains(file)) add_library(file, crash_history);
    } catch (const InputError& load_error) {
      skipped_[file] = load_error.what();
    }
    if (skipped_.contains(file)) log_warning("skipped a library: " + skipped_[file]);
  }
}

void Catalogue::add_library(const fs::path& library, const CrashHistory& crash_history) {
  const fs::path file = find_library(library);
  if (libraries_.contains(file)) return;
  const PluginId plugin_id = register_plugin_name(file.string());
  if (const CrashRecord* crash = crash_history.find_load_crash(plugin_id))
    throw InputError(crash->describe());
  const PluginCallScope scope(plugin_id, CallKind::load);
  const rlhost_plugin plugin = load_plugin_table(file);
  add_types(environments_, plugin.environments, file);
  add_types(agents_, plugin.agents, file);
  libraries_.insert(file);
}

const EnvironmentType& Catalogue::get_environment(const Node& name) const {
  return find_type(name, environments_, "environment", agents_);
}

const AgentType& Catalogue::get_agent(const Node& name) const {
  return find_type(name, agents_, "agent", environments_);
}

}  // namespace rlhost::framework
