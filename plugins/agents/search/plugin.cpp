#include "uct.hpp"

RLHOST_PLUGIN(search::Uct)
