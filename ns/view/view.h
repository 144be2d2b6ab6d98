/* The files that a sandbox sees. Everything here runs inside its mount namespace. */
#pragma once

#include "base/error.h"
#include "ns/plan.h"

/* A mount that was made from an outline, for the same step of the plan. */
struct ready_source {
	struct step step;
	int fd;
};

struct view {
	struct arena *arena;
	const struct plan *plan;
	int proc_fd; /* The host's /proc. */
	int root_fd;
	/* A tmpfs out of the command's reach, for masks, data files and overlays' writes. */
	int scratch_fd;
	unsigned scratch_names;
	const char *shared_layer;
	int shared_overlay_fd; /* Of that layer; -1 if it failed. */
	VEC(struct ready_source) ready;
	bool host_is_aside; /* Absolute paths lead into the host's tree, which no step changes. */
	bool legacy; /* The kernel lacks mount_setattr(2). */
	bool shows_host_proc; /* A new one was refused. */
	struct strings host_mounts; /* Listed only on such a kernel. */
	struct strings notes; /* For the user. */
};

/* Cuts the namespace off from the host's. As the first mount call, it shows if we may mount. */
int view_isolate(const struct plan *plan, struct error *err);

/* For these two, set `arena`, `plan` and `proc_fd`, and make the other descriptors -1. */

/* Makes the mounts of an outline's steps, in case the plan has them too. */
void view_anticipate(struct view *view);
/* Applies the plan's steps and moves into the result. */
int view_build(struct view *view, struct error *err);

/* Sets `root_fd` and `legacy`, unless that is done. */
int view_open_root(struct view *view, struct error *err);

/* Just before the last process exits: spares it the wait for the unmounting. */
void view_abandon(const struct view *view);
