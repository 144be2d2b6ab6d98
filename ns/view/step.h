/* Applies one step to the view. No path, and no symlink in one, leads out of the view. */
#pragma once

#include "ns/view/view.h"

int step_apply(struct view *view, const struct step *step, struct error *err);
/* The same, with the result of source_open(), which it closes. */
int step_attach(struct view *view, const struct step *step, int mount_fd, struct error *err);

/* Whether the target has lost its mount. One that is gone has not, unless it is a placeholder. */
bool step_has_lapsed(const struct view *view, const struct step *step);
