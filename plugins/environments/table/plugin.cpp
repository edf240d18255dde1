#include "table.hpp"

RLHOST_PLUGIN(table::Table)
