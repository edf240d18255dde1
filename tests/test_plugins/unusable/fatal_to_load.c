/* Aborts in a static constructor, before anything can ask what it is. */
#include <stdlib.h>

__attribute__((constructor)) static void fail(void) { abort(); }
