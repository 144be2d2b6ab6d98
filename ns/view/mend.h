/* Brings a view up to date with what the host has changed. */
#pragma once

#include "ns/view/view.h"

/* Applies again each lasting step that is no longer in force. */
int view_mend(struct view *view, struct error *err);

/*
 * Takes over a view that was built earlier from the same grants, and adds the guards and masks for
 * what has appeared since. `*added` tells whether any of them needs upkeep. Set `scratch_fd` first.
 */
int view_catch_up(struct view *view, bool *added, struct error *err);
