// A JSON value with its source location, so that every error names the file and the JSON path. A
// sweep evaluates to its currently selected value.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "framework/base/json.hpp"

namespace rlhost::framework {

struct Document {
  std::string name;                 ///< Identifies the document in messages.
  std::filesystem::path directory;  ///< The base of relative paths.
  std::shared_ptr<Json> root;
  /// The data files and plugin libraries that the document depends on.
  std::shared_ptr<std::set<std::filesystem::path>> inputs =
      std::make_shared<std::set<std::filesystem::path>>();
};

/// Maps the JSON path of each sweep to the index of its selected value.
using SweepChoice = std::map<std::string, std::size_t>;

class Node {
 public:
  explicit Node(const Document& document, SweepChoice choice = {});

  /// Whether the value is present and not null.
  explicit operator bool() const;
  [[nodiscard]] bool is_present() const { return value_ != nullptr; }
  /// Returns null if the value is absent.
  [[nodiscard]] const Json& json() const;
  [[nodiscard]] const std::string& path() const { return path_; }
  /// Returns "file: path".
  [[nodiscard]] std::string get_source_location() const;
  [[noreturn]] void fail(const std::string& cause) const;
  /// Fails with "expected <what>, not <the value>".
  [[noreturn]] void fail_expected(const std::string& what) const;

  /// Returns a member of an object. Both the member and the object may be absent.
  Node operator[](const std::string& key) const;
  [[nodiscard]] std::vector<std::string> keys() const;
  /// Fails at the first key that is not in `known`. `kind` is the message's term for a key.
  void reject_unknown_keys(const std::vector<std::string>& known,
                           const std::string& kind = "key") const;
  [[nodiscard]] std::vector<Node> items() const;

  // Each of these fails unless the value is present and has the requested type.
  [[nodiscard]] bool as_boolean() const;
  [[nodiscard]] double as_number(double minimum, double maximum) const;
  /// Accepts 1e6.
  [[nodiscard]] std::int64_t as_integer(double minimum, double maximum = 0x1p53) const;
  [[nodiscard]] std::string as_string() const;
  [[nodiscard]] std::string as_choice(const std::vector<std::string>& names) const;
  /// Returns the absolute path and stores it in the document, so that a saved copy is relocatable.
  [[nodiscard]] std::filesystem::path as_path() const;
  [[nodiscard]] std::filesystem::path as_existing_file() const;
  /// Adds to the document's inputs, as as_existing_file does.
  void add_input(const std::filesystem::path& file) const;

  /// Returns a node with this source location and another value, such as a default.
  [[nodiscard]] Node with_value(const Json& value) const;

 private:
  struct Context {
    Document document;
    SweepChoice choice;
  };
  [[nodiscard]] Node make_member(Json* value, const std::string& key) const;
  [[nodiscard]] Node make_child(Json* value, std::string path) const;

  std::shared_ptr<const Context> context_;
  Json* value_;
  std::string path_;
};

}  // namespace rlhost::framework
