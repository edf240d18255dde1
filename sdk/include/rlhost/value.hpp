// A parameter value, with the data model of JSON.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <rlhost/abi.h>
#include <rlhost/detail/arena.hpp>

namespace rlhost {

struct Value {
  std::uint64_t kind = RLHOST_NULL;
  double number = 0;
  std::string text{};
  std::vector<Value> items{};           ///< The items of a list or an object.
  std::string key{};                    ///< Its name, if it is a member of an object.
  std::shared_ptr<const void> array{};  ///< A packed array of `count` numbers.
  std::int64_t count = 0;

  static Value from(const rlhost_value& source) {
    Value value{.kind = source.kind, .number = source.number};
    if (source.text != nullptr) value.text = source.text;
    if (source.key != nullptr) value.key = source.key;
    for (std::int64_t i = 0; i < source.count; ++i) value.items.push_back(from(source.items[i]));
    return value;
  }

  [[nodiscard, gnu::cold]] rlhost_value to_abi(detail::Arena& arena) const {
    std::vector<rlhost_value> list;
    for (const Value& item : items) list.push_back(item.to_abi(arena));
    const char* bytes = text.empty() ? "" : arena.store_string(text);
    if (array != nullptr) bytes = static_cast<const char*>(arena.store(array)->get());
    return {.kind = kind,
            .key = key.empty() ? "" : arena.store_string(key),
            .number = number,
            .text = bytes,
            .count = array != nullptr ? count : std::ssize(items),
            .items = list.empty() ? nullptr : arena.store_array(std::move(list))};
  }
};

}  // namespace rlhost
