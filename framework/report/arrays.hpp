// Stores a report's numeric arrays compactly, without duplicates. page/data.js decodes them.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace rlhost::framework {

class ArrayPool {
 public:
  /// Returns the array's index. An array of non-negative integers stays exact, and any other keeps
  /// at least five significant digits of its range.
  std::size_t add(std::span<const double> numbers);

  /// Each string is the name of a JavaScript typed array, a colon, and its bytes in Base64.
  [[nodiscard]] const std::vector<const std::string*>& packed() const { return packed_; }

 private:
  std::map<std::string, std::size_t> index_;
  std::vector<const std::string*> packed_;
};

}  // namespace rlhost::framework
