// An arena that owns the objects to which the ABI's C structs point.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace rlhost::detail {

class Arena {
 public:
  template <class T>
  T* store(T value) {
    T* stored = new T(std::move(value));
    take_ownership(stored, [](void* object) { delete static_cast<T*>(object); });
    return stored;
  }

  [[gnu::cold]] const char* store_string(std::string value) {
    return store(std::move(value))->c_str();
  }

  template <class T>
  const T* store_array(std::vector<T> items) {
    return store(std::move(items))->data();
  }

  /// Stores `items` as a null-terminated list.
  template <class T>
  const T* const* store_list(std::vector<const T*> items) {
    items.push_back(nullptr);
    return store_array(std::move(items));
  }

  [[gnu::cold]] const char* const* store_list(std::vector<std::string> strings) {
    std::vector<const char*> pointers;
    for (const std::string& item : *store(std::move(strings))) pointers.push_back(item.c_str());
    return store_list(std::move(pointers));
  }

 private:
  /// The deleter is type-erased, so that std::shared_ptr is instantiated only once.
  [[gnu::cold, gnu::noinline]] void take_ownership(void* object, void (*destroy)(void*)) {
    objects_.push_back(std::shared_ptr<void>(object, destroy));
  }

  std::vector<std::shared_ptr<void>> objects_;
};

/// Returns the length of a null-terminated list of pointers; 0 if `list` is null.
template <class T>
std::int64_t get_list_length(const T* const* list) {
  std::int64_t count = 0;
  while (list != nullptr && list[count] != nullptr) ++count;
  return count;
}

/// The `release` function of a C struct whose `self` was allocated with new.
template <class T>
void release(void* self) {
  delete static_cast<T*>(self);
}

}  // namespace rlhost::detail
