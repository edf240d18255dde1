// Declared parameters. A class names its members once, in `declare`; their types and initial values
// become the parameters' types and defaults, and the host validates the input.
//
//   void declare(rlhost::Parameters& p) { p.add("rows", rows, "Rows of the grid").range(2, 1000); }
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/math.hpp>
#include <rlhost/value.hpp>

namespace rlhost {

/// A parameter that names an existing file. The host makes it absolute.
struct Path {
  std::string text;
};

/// A parameter that names a policy. The host resolves it; see Task::policy and PlanRequest::policy.
struct PolicyChoice {
  std::string default_name = "uniform";  ///< If empty, the default is no policy.
};

struct Declaration {
  std::string name{}, help{};
  std::uint64_t kinds = 0;
  Value default_value{};
  double minimum = -infinity, maximum = infinity;
  std::vector<std::string> choices{};
  std::vector<Declaration> element{};  ///< The element of a list; at most one entry.
  std::vector<Declaration> fields{};

  /// Inclusive bounds on a number, on each number of a list, or on a schedule's rates.
  [[gnu::cold]] Declaration& range(double low, double high) {
    if (!element.empty()) {
      element.front().range(low, high);
      return *this;
    }
    if (!fields.empty()) fields.front().range(low, high);
    minimum = std::max(minimum, low);
    maximum = std::min(maximum, high);
    return *this;
  }
  Declaration& at_least(double low) { return range(low, infinity); }
  /// Inclusive bounds on a list's length.
  Declaration& length(double low, double high) {
    minimum = low;
    maximum = high;
    return *this;
  }

  [[gnu::cold]] const rlhost_parameter* to_abi(detail::Arena& arena) const {
    return arena.store(
        rlhost_parameter{.size = sizeof(rlhost_parameter),
                         .name = arena.store_string(name),
                         .help = arena.store_string(help),
                         .kinds = kinds,
                         .default_value = default_value.to_abi(arena),
                         .minimum = minimum,
                         .maximum = maximum,
                         .choices = arena.store_list(choices),
                         .element = element.empty() ? nullptr : element.front().to_abi(arena),
                         .fields = to_abi(fields, arena)});
  }
  [[gnu::cold]] static const rlhost_parameter* const* to_abi(
      const std::vector<Declaration>& declarations, detail::Arena& arena) {
    std::vector<const rlhost_parameter*> list;
    list.reserve(declarations.size());
    for (const Declaration& declaration : declarations) list.push_back(declaration.to_abi(arena));
    return arena.store_list(std::move(list));
  }
};

/// Specialise this to make a type usable as a parameter. `describe` gives the accepted kinds and
/// the default, and `assign` takes a value that the host has checked against them.
template <class T>
struct ParameterType;

class Parameters {
 public:
  /// The member is a bool, an integer, a double, a string, a Path, a Schedule, a PolicyChoice, a
  /// struct with its own `declare`, or an optional, vector or array of those; or a span of numbers.
  template <class T>
  [[gnu::cold]] Declaration& add(const char* name, T& member, const char* help) {
    constexpr bool supported = requires { sizeof(ParameterType<T>); };
    static_assert(!std::is_const_v<T>, "rlhost: neither `declare` nor a parameter can be const");
    static_assert(supported || std::is_const_v<T>,
                  "rlhost: `add` takes no parameter of this type; for an enum, use `choice`");
    if constexpr (supported && !std::is_const_v<T>) {
      const auto set = [](void* target, const rlhost_value& value,
                          const Declaration& /*declared*/) {
        ParameterType<T>::assign(*static_cast<T*>(target), value);
      };
      add_entry(name, help, ParameterType<T>::describe(member), &member, set);
    }
    return entries_.back().declaration;
  }

  /// An enumeration, with the names of its values in order.
  template <class Enum>
  [[gnu::cold]] Declaration& choice(const char* name, Enum& member, std::vector<std::string> names,
                                    const char* help) {
    const auto set = [](void* target, const rlhost_value& value, const Declaration& declared) {
      const std::vector<std::string>& choices = declared.choices;
      const auto found = std::find(choices.begin(), choices.end(), value.text);
      *static_cast<Enum*>(target) = static_cast<Enum>(found - choices.begin());
    };
    Value initial{.kind = RLHOST_TEXT, .text = names.at(static_cast<std::size_t>(member))};
    add_entry(
        name, help,
        {.kinds = RLHOST_TEXT, .default_value = std::move(initial), .choices = std::move(names)},
        &member, set);
    return entries_.back().declaration;
  }

  /// The declarations of an object, bound to its members.
  template <class T>
  static Parameters of(T& object) {
    Parameters parameters;
    if constexpr (requires { object.declare(parameters); }) object.declare(parameters);
    return parameters;
  }

  [[nodiscard, gnu::cold]] std::vector<Declaration> declarations() const {
    std::vector<Declaration> list;
    for (const Entry& entry : entries_) list.push_back(entry.declaration);
    return list;
  }

  /// Assigns `values` to the first `count` parameters, by default to all.
  void assign(const rlhost_value* values, std::size_t count = SIZE_MAX) const {
    for (const auto& [declaration, member, set] : entries_) {
      if (count-- == 0) return;
      set(member, *values++, declaration);
    }
  }

 private:
  using Setter = void (*)(void* member, const rlhost_value&, const Declaration&);
  struct Entry {
    Declaration declaration;
    void* member;
    Setter set;
  };

  [[gnu::cold, gnu::noinline]] void add_entry(const char* name, const char* help,
                                              Declaration&& declaration, void* member, Setter set) {
    declaration.name = name;
    declaration.help = help;
    entries_.push_back({std::move(declaration), member, set});
  }

  std::list<Entry> entries_;  // A list keeps references to declarations valid as it grows.
};

template <class T>
  requires std::is_arithmetic_v<T>
struct ParameterType<T> {
  [[gnu::cold]] static Declaration describe(T initial) {
    constexpr std::uint64_t kind = std::same_as<T, bool> ? RLHOST_BOOLEAN
                                   : std::integral<T>    ? RLHOST_INTEGER
                                                         : RLHOST_REAL;
    Declaration declaration{
        .kinds = kind, .default_value = {.kind = kind, .number = static_cast<double>(initial)}};
    if constexpr (kind == RLHOST_INTEGER) {
      declaration.range(std::max(-0x1p53, static_cast<double>(std::numeric_limits<T>::min())),
                        std::min(0x1p53, static_cast<double>(std::numeric_limits<T>::max())));
    }
    return declaration;
  }
  static void assign(T& member, const rlhost_value& value) {
    member = static_cast<T>(value.number);
  }
};

template <>
struct ParameterType<std::string> {
  [[gnu::cold]] static Declaration describe(const std::string& initial) {
    return {.kinds = RLHOST_TEXT, .default_value = {.kind = RLHOST_TEXT, .text = initial}};
  }
  static void assign(std::string& member, const rlhost_value& value) { member = value.text; }
};

/// A path has no default; it stays empty if the user gives none.
template <>
struct ParameterType<Path> {
  [[gnu::cold]] static Declaration describe(const Path& /*initial*/) {
    return {.kinds = RLHOST_PATH | RLHOST_NULL};
  }
  static void assign(Path& member, const rlhost_value& value) {
    if (value.kind == RLHOST_TEXT) member.text = value.text;
  }
};

template <>
struct ParameterType<PolicyChoice> {
  [[gnu::cold]] static Declaration describe(const PolicyChoice& initial) {
    if (initial.default_name.empty()) return {.kinds = RLHOST_POLICY | RLHOST_NULL};
    return {.kinds = RLHOST_POLICY,
            .default_value = {.kind = RLHOST_TEXT, .text = initial.default_name}};
  }
  static void assign(PolicyChoice& /*member*/, const rlhost_value& /*value*/) {}
};

template <class T>
struct ParameterType<std::optional<T>> {
  [[gnu::cold]] static Declaration describe(const std::optional<T>& initial) {
    Declaration declaration = ParameterType<T>::describe(initial.value_or(T{}));
    declaration.kinds |= RLHOST_NULL;
    if (!initial) declaration.default_value = {};
    return declaration;
  }
  static void assign(std::optional<T>& member, const rlhost_value& value) {
    if (value.kind == RLHOST_NULL) return member.reset();
    T parsed{};
    ParameterType<T>::assign(parsed, value);
    member = std::move(parsed);
  }
};

/// A vector of Value accepts any list, without validation.
template <class T>
struct ParameterType<std::vector<T>> {
  [[gnu::cold]] static Declaration describe(const std::vector<T>& initial) {
    Declaration list{.kinds = RLHOST_LIST, .default_value = {.kind = RLHOST_LIST}, .minimum = 0};
    if constexpr (std::same_as<T, Value>) {
      list.default_value.items = initial;
    } else {
      list.element.push_back(ParameterType<T>::describe(T{}));
      for (const T& item : initial) {
        list.default_value.items.push_back(ParameterType<T>::describe(item).default_value);
      }
    }
    return list;
  }
  static void assign(std::vector<T>& member, const rlhost_value& value) {
    member.assign(static_cast<std::size_t>(value.count), T{});
    for (std::size_t i = 0; i < member.size(); ++i) {
      if constexpr (std::same_as<T, Value>) {
        member[i] = Value::from(value.items[i]);
      } else {
        ParameterType<T>::assign(member[i], value.items[i]);
      }
    }
  }
};

template <class T, std::size_t Size>
struct ParameterType<std::array<T, Size>> {
  [[gnu::cold]] static Declaration describe(const std::array<T, Size>& initial) {
    return ParameterType<std::vector<T>>::describe({initial.begin(), initial.end()})
        .length(Size, Size);
  }
  static void assign(std::array<T, Size>& member, const rlhost_value& value) {
    for (std::size_t i = 0; i < Size; ++i) ParameterType<T>::assign(member[i], value.items[i]);
  }
};

/// A packed array, which the host owns and keeps valid as long as the configured object lives. The
/// user gives a list or a .npy file; otherwise the span is empty.
template <class T>
struct ParameterType<std::span<const T>> {
  static constexpr std::uint64_t kind = std::same_as<T, double>         ? RLHOST_REAL_ARRAY
                                        : std::same_as<T, std::int32_t> ? RLHOST_INT32_ARRAY
                                        : std::same_as<T, std::int64_t> ? RLHOST_INT64_ARRAY
                                                                        : 0;
  static_assert(kind != 0, "rlhost: a span parameter holds double, int32_t or int64_t");

  static Declaration describe(std::span<const T> /*initial*/) {
    return {.kinds = kind | RLHOST_NULL};
  }
  static void assign(std::span<const T>& member, const rlhost_value& value) {
    member = {reinterpret_cast<const T*>(value.text), static_cast<std::size_t>(value.count)};
  }
};

/// A struct with its own `declare` is an object. If its first member is a choice, that name alone
/// is accepted too: "raw" for {"type": "raw"}.
template <class T>
  requires requires(T object, Parameters parameters) { object.declare(parameters); }
struct ParameterType<T> {
  [[gnu::cold]] static Declaration describe(T initial) {
    Declaration object{.kinds = RLHOST_OBJECT,
                       .default_value = {.kind = RLHOST_OBJECT},
                       .fields = Parameters::of(initial).declarations()};
    for (const Declaration& field : object.fields) {
      object.default_value.items.emplace_back(field.default_value).key = field.name;
    }
    object.choices = object.fields.at(0).choices;
    if (!object.choices.empty()) object.kinds |= RLHOST_TEXT;
    return object;
  }
  static void assign(T& member, const rlhost_value& value) {
    if (value.kind == RLHOST_OBJECT) {
      Parameters::of(member).assign(value.items);
    } else {
      Parameters::of(member).assign(&value, 1);
    }
  }
};

}  // namespace rlhost
