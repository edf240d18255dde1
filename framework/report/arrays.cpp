#include "framework/report/arrays.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace rlhost::framework {
namespace {

static_assert(std::endian::native == std::endian::little, "typed arrays are read as little-endian");

template <class Element>
std::string pack_array(const char* type, std::span<const double> numbers) {
  namespace iterators = boost::archive::iterators;
  using Encoder = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  std::vector<Element> elements(numbers.begin(), numbers.end());
  const std::size_t byte_count = elements.size() * sizeof(Element);
  elements.emplace_back();  // The last digit takes its missing bits from this zero.
  std::string base64((byte_count + 2) / 3 * 4, '=');
  const Encoder digits(reinterpret_cast<const char*>(elements.data()));
  std::copy_n(digits, (byte_count * 8 + 5) / 6, base64.data());
  return std::string(type) + ':' + base64;
}

std::string pack_smallest(std::span<const double> numbers) {
  double low = INFINITY;
  double high = -INFINITY;
  bool all_unsigned = true;
  for (const double number : numbers) {
    all_unsigned = all_unsigned && number >= 0 && number < 0x1p53 &&
                   number == static_cast<double>(static_cast<std::int64_t>(number));
    if (!std::isfinite(number)) continue;
    low = std::min(low, number);
    high = std::max(high, number);
  }
  if (all_unsigned && high < 0x1p8) return pack_array<std::uint8_t>("Uint8", numbers);
  if (all_unsigned && high < 0x1p16) return pack_array<std::uint16_t>("Uint16", numbers);
  if (all_unsigned && high < 0x1p32) return pack_array<std::uint32_t>("Uint32", numbers);
  const double magnitude = std::max(std::abs(low), std::abs(high));
  const bool fits_float =
      !all_unsigned && magnitude < 1e30 && magnitude > 1e-30 && magnitude < 100 * (high - low);
  return fits_float || low > high ? pack_array<float>("Float32", numbers)
                                  : pack_array<double>("Float64", numbers);
}

}  // namespace

std::size_t ArrayPool::add(std::span<const double> numbers) {
  const auto [entry, is_new] = index_.try_emplace(pack_smallest(numbers), packed_.size());
  if (is_new) packed_.push_back(&entry->first);
  return entry->second;
}

}  // namespace rlhost::framework
