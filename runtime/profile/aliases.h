/* What is hidden or guarded by its path has another path wherever the host mounts it again. */
#pragma once

#include "runtime/profile/places.h"

struct aliases;

/* Reads the host's mounts: from `mountinfo`, which it keeps, or else from that file. Checked. */
struct aliases *aliases_read(struct places *places, char *mountinfo);

/* The other paths of `path`, which is canonical and need not exist. */
struct strings aliases_list(struct aliases *aliases, const char *path);

/* Repeats each mask and guard that has been proposed so far at its other paths. Hides procfs. */
void aliases_add_places(struct aliases *aliases);
