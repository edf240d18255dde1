// Error handling and handle ownership for the Windows API.
#pragma once

#include <memory>
#include <string>
#include <system_error>

#include <windows.h>

namespace rlhost::framework {

[[noreturn]] inline void throw_system_error(const std::string& action) {
  throw std::system_error(static_cast<int>(GetLastError()), std::system_category(), action);
}

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

}  // namespace rlhost::framework
