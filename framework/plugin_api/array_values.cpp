#include "framework/plugin_api/array_values.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include <nlohmann/json.hpp>

#include <rlhost/host.hpp>

#include "framework/base/error.hpp"
#include "framework/base/platform.hpp"
#include "framework/base/services.hpp"

namespace rlhost::framework {
namespace {

static_assert(std::endian::native == std::endian::little);

struct BorrowedArray {
  const void* numbers;
  std::int64_t count;
  std::array<char, 8> type;
};

struct TypedArray {
  std::shared_ptr<const void> data;
  std::int64_t count;
  std::string type;
};

/// Calls visit(T{}) for the type T of a NumPy dtype.
template <class Visit>
auto visit_dtype(const std::string& dtype, const Node& node, Visit visit) {
  if (dtype == "<f8") return visit(double{});
  if (dtype == "<f4") return visit(float{});
  if (dtype == "<i8") return visit(std::int64_t{});
  if (dtype == "<i4") return visit(std::int32_t{});
  if (dtype == "|b1" || dtype == "|u1") return visit(std::uint8_t{});
  node.fail(std::format(
      "unsupported dtype {}; convert the array to float64, float32, int64, int32 or bool",
      format_brief(dtype)));
}

TypedArray read_borrowed_array(const Json& json) {
  BorrowedArray array{};
  std::memcpy(&array, json.get_binary().data(), sizeof array);
  return {{std::shared_ptr<void>(), array.numbers}, array.count, array.type.data()};
}

TypedArray read_json_array(const Node& node) {
  const auto list = std::make_shared<std::vector<double>>();
  for (const Node& item : node.items()) {
    const Json& json = item.json();
    if (!json.is_number() && !json.is_boolean() && json != "inf" && json != "-inf")
      item.fail_expected("a number");
    list->push_back(json.is_boolean() ? static_cast<double>(json == true) : from_json_number(json));
  }
  return {{list, list->data()}, std::ssize(*list), "<f8"};
}

/// Returns the text between the delimiters that follow `key` in a .npy header.
std::string_view find_npy_field(std::string_view header, const char* key, char open, char close) {
  const std::size_t begin = header.find(open, header.find(':', header.find(key)));
  const std::size_t end = begin == std::string::npos ? begin : header.find(close, begin + 1);
  return end == std::string::npos ? "?" : header.substr(begin + 1, end - begin - 1);
}

std::shared_ptr<MappedFile> map_array_file(const Node& node) {
  const std::filesystem::path file = node.as_existing_file();
  try {
    return std::make_shared<MappedFile>(file);
  } catch (const InputError& error) {
    node.fail(std::format("cannot read {}", error.what()));
  }
}

TypedArray read_npy_array(const Node& node) {
  const auto file = map_array_file(node);
  const std::string_view bytes = file->text();
  const auto require = [&](bool condition, const char* message) {
    if (!condition) node.fail(std::format("{} {}", node.as_string(), message));
  };
  require(!bytes.empty(), "is not a .npy file: it is empty");
  // The magic string precedes the version and the header size (2 bytes in version 1, else 4).
  require(bytes.size() >= 12 && bytes.starts_with("\x93NUMPY"),
          "is not a .npy file, as numpy.save writes");
  const std::size_t prefix_size = bytes[6] == 1 ? 10 : 12;
  std::size_t header_size = 0;
  std::memcpy(&header_size, &bytes[8], prefix_size - 8);
  const std::size_t data_offset = prefix_size + header_size;
  require(data_offset <= bytes.size() && data_offset % 8 == 0, "has a corrupt header");
  const std::string_view header = bytes.substr(prefix_size, header_size);

  const std::string dtype(find_npy_field(header, "'descr'", '\'', '\''));
  TypedArray numbers{{file, bytes.data() + data_offset}, 1, dtype};
  int nontrivial_axis_count = 0;
  for (std::string_view shape = find_npy_field(header, "'shape'", '(', ')'); !shape.empty();) {
    std::int64_t size = -1;
    shape.remove_prefix(std::from_chars(shape.data(), shape.data() + shape.size(), size).ptr -
                        shape.data());
    shape.remove_prefix(std::min(shape.find_first_not_of(", "), shape.size()));
    require(size >= 0 && !__builtin_mul_overflow(numbers.count, size, &numbers.count),
            "has a corrupt header");
    nontrivial_axis_count += size > 1 ? 1 : 0;
  }
  const bool is_c_order = find_npy_field(header, "'fortran_order'", ' ', ',') == "False";
  require(nontrivial_axis_count < 2 || is_c_order,
          "is in Fortran order; save numpy.ascontiguousarray(array) instead");
  const std::size_t item_size = visit_dtype(dtype, node, [](auto zero) { return sizeof zero; });
  require(std::cmp_less_equal(numbers.count, (bytes.size() - data_offset) / item_size),
          "is truncated: it has fewer elements than its shape requires");
  return numbers;
}

template <class To, class From>
bool is_representable(From number) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_floating_point_v<To>) {
    return true;
  } else if constexpr (std::is_floating_point_v<From>) {
    const auto lowest = static_cast<From>(Limits::min());
    return number == std::floor(number) && number >= lowest && number < -lowest;
  } else {
    return std::in_range<To>(number);
  }
}

template <class To>
std::shared_ptr<const void> convert_array(const TypedArray& numbers, const Node& node) {
  return visit_dtype(numbers.type, node, [&]<class From>(From) -> std::shared_ptr<const void> {
    if (std::is_same_v<From, To>) return numbers.data;
    const Host host(&get_host_services());
    try {
      host.require_memory(sizeof(To) * static_cast<double>(numbers.count), "converting the array");
    } catch (const Invalid& error) {
      node.fail(error.what());
    }
    const std::shared_ptr<To[]> copy(new To[numbers.count]);  // NOLINT(*-c-arrays): uninitialised.
    To* const target = copy.get();
    host.parallel_for(numbers.count, 1 << 17, [&](std::int64_t begin, std::int64_t end) {
      const auto* source = static_cast<const From*>(numbers.data.get());
      const auto* invalid = std::find_if_not(source + begin, source + end,
                                             [](From x) { return is_representable<To>(x); });
      if (invalid != source + end) {
        node.fail(std::format("item {} is {}, not a whole number of {} bits", invalid - source,
                              *invalid, 8 * sizeof(To)));
      }
      std::transform(source + begin, source + end, target + begin,
                     [](From number) { return static_cast<To>(number); });
    });
    return copy;
  });
}

}  // namespace

Json borrow_array(const void* numbers, std::int64_t count, std::string_view type) {
  BorrowedArray array{numbers, count, {}};
  type.copy(array.type.data(), array.type.size() - 1);
  const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof array>>(array);
  return Json::binary({bytes.begin(), bytes.end()});
}

Value parse_array_value(std::uint64_t kinds, const Node& node) {
  const Json& json = node.json();
  const TypedArray numbers = json.is_binary()  ? read_borrowed_array(json)
                             : json.is_array() ? read_json_array(node)
                                               : read_npy_array(node);
  Value value{.count = numbers.count};
  if (json.is_array()) {
    for (const Node& item : node.items()) value.text += dump_json(item.json()) + ',';
  } else {
    value.text = json.is_string() ? node.as_string() : dump_json(json);
  }
  if ((kinds & RLHOST_REAL_ARRAY) != 0) {
    value.kind = RLHOST_REAL_ARRAY;
    value.array = convert_array<double>(numbers, node);
  } else if ((kinds & RLHOST_INT64_ARRAY) != 0) {
    value.kind = RLHOST_INT64_ARRAY;
    value.array = convert_array<std::int64_t>(numbers, node);
  } else {
    value.kind = RLHOST_INT32_ARRAY;
    value.array = convert_array<std::int32_t>(numbers, node);
  }
  return value;
}

}  // namespace rlhost::framework
