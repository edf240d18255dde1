// Arrays that begin on a cache line, so that no SIMD load spans two cache lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace rlhost::detail {

class AlignedArray {
 public:
  template <class T>
  AlignedArray(std::int64_t count, T initial)
      : bytes_(static_cast<std::byte*>(operator new(count * sizeof(T), cache_line))) {
    std::uninitialized_fill_n(data<T>(), count, initial);
  }

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(bytes_.get());
  }

 private:
  static constexpr std::align_val_t cache_line{64};
  struct Deleter {
    void operator()(std::byte* block) const { operator delete(block, cache_line); }
  };

  std::unique_ptr<std::byte, Deleter> bytes_;
};

}  // namespace rlhost::detail
