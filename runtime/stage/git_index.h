/* Git's index, as gitformat-index(5) describes it. No I/O. */
#pragma once

#include <stdbool.h>

#include "base/buf.h"

/*
 * Puts in `out` what an index says, without the caches that `git status` refreshes. False if it is
 * not an index in a known format.
 */
bool git_index_meaning(const void *bytes, size_t length, struct buf *out);
