/* A plugin for a later ABI. */
#include <rlhost/abi.h>

const rlhost_plugin* rlhost_plugin_entry(void) {
  static const rlhost_plugin plugin = {.size = sizeof plugin,
                                       .abi_version = RLHOST_ABI_VERSION + 1};
  return &plugin;
}
