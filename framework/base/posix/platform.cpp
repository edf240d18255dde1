#include "framework/base/platform.hpp"

#include <algorithm>
#include <fstream>
#include <system_error>
#include <thread>

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace rlhost::framework {

std::int64_t get_usable_memory() {
  const std::int64_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::int64_t limit = 0;
  return std::ifstream("/sys/fs/cgroup/memory.max") >> limit ? std::min(limit, physical) : physical;
}

std::int64_t get_resident_memory() {
  std::int64_t mapped_pages = 0;
  std::int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

int get_usable_core_count() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0
             ? CPU_COUNT(&allowed)
             : static_cast<int>(std::thread::hardware_concurrency());
}

void retain_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

bool is_stdin_terminal() { return isatty(STDIN_FILENO) != 0; }
bool is_stdout_terminal() { return isatty(STDOUT_FILENO) != 0; }
bool is_stderr_terminal() { return isatty(STDERR_FILENO) != 0; }

std::filesystem::path get_install_prefix() {
  // The link map has the path of a shared module, but an empty name for the executable.
  static const std::filesystem::path prefix = [] {
    Dl_info unused;
    link_map* module = nullptr;
    dladdr1(reinterpret_cast<void*>(&get_usable_core_count), &unused,
            reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
    const bool is_module = module != nullptr && module->l_name[0] != '\0';
    return (is_module ? std::filesystem::absolute(module->l_name) : get_executable_path())
        .parent_path()
        .parent_path();
  }();
  return prefix;
}

FileLock try_lock(const std::filesystem::path& file) {
  const int descriptor = open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0)
    throw std::system_error(errno, std::generic_category(), "cannot write " + file.string());
  // Other errors are ignored, because some cluster file systems do not support locks.
  const bool is_locked = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // The previous owner may have unlinked the file since it was opened here.
  struct stat descriptor_status{};
  struct stat path_status{};
  if (is_locked || fstat(descriptor, &descriptor_status) != 0 ||
      stat(file.c_str(), &path_status) != 0 || descriptor_status.st_ino != path_status.st_ino) {
    close(descriptor);
    return nullptr;
  }
  return {new int(descriptor), [file](const int* owned) {
            unlink(file.c_str());
            close(*owned);
            delete owned;
          }};
}

}  // namespace rlhost::framework
