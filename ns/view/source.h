/* Makes the mount that a step attaches. */
#pragma once

#include "ns/view/view.h"

/* Whether it has to be made while the host's tree is in reach. */
bool source_is_on_host(const struct step *step);
bool source_needs_scratch(const struct step *step);

/* The MOUNT_ATTR_ flags that it must have. */
unsigned source_attributes(const struct step *step);

/* `*mount_fd` is -1 if the step is optional and has nothing to mount. */
int source_open(struct view *view, const struct step *step, int *mount_fd, struct error *err);

/* Does the work of source_open() ahead of time, if it can. */
void source_anticipate(struct view *view, const struct step *step);

/*
 * Without mount_setattr(2), a bind with submounts costs a pass over all mounts. This is the bind
 * alone if the host has none below it, or else -1.
 */
int source_open_alone(const struct view *view, const struct step *step);

/*
 * A copy of what the view has at `target_fd`. Copying looks at every mount beside it, so this takes
 * the host's own where it can: else many guards would need quadratic time.
 */
int source_open_guard(const struct view *view, const struct step *step, int target_fd,
		      struct error *err);

/* The empty file or directory that hides or pins something. */
int source_open_mask(struct view *view, const struct step *step, bool directory, struct error *err);

/* Fills a file with a step's data. Returns -1 with errno set. */
int source_write_data(const struct step *step, int fd);

/* An O_PATH descriptor for one of the step's paths on the host. */
int source_open_on_host(const struct step *step, const char *path, struct error *err);
/* In the scratch tmpfs. The latter returns a descriptor, or -1 with errno set. */
const char *source_new_scratch_name(struct view *view);
int source_new_scratch_directory(struct view *view);
