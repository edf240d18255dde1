#include "framework/base/node.hpp"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include <rlhost/error.hpp>

#include "framework/base/error.hpp"

namespace rlhost::framework {

Node::Node(const Document& document, SweepChoice choice)
    : context_(std::make_shared<Context>(Context{document, std::move(choice)})),
      value_(document.root.get()) {}

Node::operator bool() const { return !json().is_null(); }

const Json& Node::json() const {
  static const Json null;
  return is_present() ? *value_ : null;
}

std::string Node::get_source_location() const {
  return context_->document.name + (path_.empty() ? "" : ": " + path_);
}

void Node::fail(const std::string& cause) const {
  throw InputError(get_source_location() + ": " + cause);
}

void Node::fail_expected(const std::string& what) const {
  fail(is_present() ? std::format("expected {}, not {}", what, format_brief(json()))
                    : "is missing; expected " + what);
}

Node Node::make_child(Json* value, std::string path) const {
  if (const auto selected = context_->choice.find(path);
      selected != context_->choice.end() && value != nullptr) {
    return make_child(&value->at("sweep").at(selected->second),
                      std::format("{}.sweep[{}]", path, selected->second));
  }
  Node node = *this;
  node.value_ = value;
  node.path_ = std::move(path);
  return node;
}

Node Node::make_member(Json* value, const std::string& key) const {
  return make_child(value, path_.empty() ? key : path_ + "." + key);
}

Node Node::operator[](const std::string& key) const {
  if (*this && !json().is_object()) fail_expected("an object");
  return make_member(json().contains(key) ? &value_->at(key) : nullptr, key);
}

std::vector<std::string> Node::keys() const {
  if (*this && !json().is_object()) fail_expected("an object");
  return get_object_keys(json());
}

void Node::reject_unknown_keys(const std::vector<std::string>& known,
                               const std::string& kind) const {
  for (const std::string& key : keys()) {
    if (!std::ranges::contains(known, key))
      make_member(nullptr, key).fail("unknown " + kind + format_suggestion(key, known));
  }
}

std::vector<Node> Node::items() const {
  if (!json().is_array()) fail_expected("a list");
  std::vector<Node> nodes;
  nodes.reserve(value_->size());
  for (Json& item : *value_)
    nodes.push_back(make_child(&item, std::format("{}[{}]", path_, nodes.size())));
  return nodes;
}

bool Node::as_boolean() const {
  if (!json().is_boolean()) fail_expected("true or false");
  return json().get<bool>();
}

double Node::as_number(double minimum, double maximum) const {
  if (!json().is_number()) fail_expected("a number");
  const auto value = json().get<double>();
  const auto format_bound = [](double x) {
    return std::abs(x) < 1e16 && x == std::floor(x) ? text(static_cast<std::int64_t>(x)) : text(x);
  };
  if (value < minimum)
    fail(std::format("must be at least {}, not {}", format_bound(minimum), format_brief(json())));
  if (value > maximum)
    fail(std::format("must be at most {}, not {}", format_bound(maximum), format_brief(json())));
  return value;
}

std::int64_t Node::as_integer(double minimum, double maximum) const {
  if (!json().is_number() || std::fmod(json().get<double>(), 1) != 0)
    fail_expected("a whole number");
  const auto value = static_cast<std::int64_t>(as_number(minimum, maximum));
  if (json().is_number_integer() && json().get<std::int64_t>() != value)
    fail_expected("a whole number within 2^53");
  return value;
}

std::string Node::as_string() const {
  if (!json().is_string()) fail_expected("a string");
  if (json().get_ref<const std::string&>().contains('\0')) fail("contains a NUL character");
  return json().get<std::string>();
}

std::string Node::as_choice(const std::vector<std::string>& names) const {
  if (!json().is_string()) fail_expected("one of " + join_strings(names));
  std::string name = as_string();
  if (!std::ranges::contains(names, name))
    fail(std::format("unknown value {}{}", format_brief(json()), format_suggestion(name, names)));
  return name;
}

std::filesystem::path Node::as_path() const {
  std::filesystem::path file =
      std::filesystem::absolute(context_->document.directory / as_string());
  std::error_code error;
  // After an error the path is kept as written, and opening it reports the cause.
  const auto directory = std::filesystem::weakly_canonical(file.parent_path(), error);
  if (!error) file = directory / file.filename();
  *value_ = file.string();
  return file;
}

std::filesystem::path Node::as_existing_file() const {
  std::filesystem::path file = as_path();
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) fail("there is no file " + file.string());
  add_input(file);
  return file;
}

void Node::add_input(const std::filesystem::path& file) const {
  context_->document.inputs->insert(file);
}

Node Node::with_value(const Json& value) const {
  Document document = context_->document;
  document.root = std::make_shared<Json>(value);
  Node node(document);
  node.path_ = path_;
  return node;
}

}  // namespace rlhost::framework
