/* The default profile: turns a run's settings into a plan. */
#pragma once

#include "runtime/profile/bans.h"
#include "runtime/run/settings.h"

struct sandbox;

struct profile {
	struct plan plan;
	const char *workspace;
	bool workspace_writable;
	struct strings watched; /* Guarded paths that do not exist; a new one is reported. */
	struct bans bans;
	struct strings warnings;
	const char *private_tmp; /* On the host; NULL if there is none. */
	int private_tmp_base_fd, private_tmp_lock;
	struct strings private_tmp_stubs;
};

/* Whether the settings make the workspace writable. The reason is NULL if nobody need be told. */
bool profile_writes_workspace(struct arena *arena, const struct run_settings *settings,
			      const char **why_not);

/*
 * Changes nothing. Fails if a path is missing, or the tier cannot enforce what is asked. `outlined`
 * is the sandbox that has begun with the outline, or NULL.
 */
int profile_build(struct arena *arena, const struct run_settings *settings, enum tier tier,
		  struct sandbox *outlined, struct profile *profile, struct error *err);

/* What the first tier's plan begins with; see `outline` in struct plan. */
struct plan profile_outline(struct arena *arena, const struct run_settings *settings);

/* Creates on the host what the plan mounts: the private /tmp and the placeholders. */
int profile_claim(struct arena *arena, struct profile *profile, struct error *err);
/* After the run, or in place of it. */
void profile_release(struct arena *arena, struct profile *profile);

/* A line that names the guarded paths that have appeared since it was built, or NULL. */
const char *profile_describe_new_paths(struct arena *arena, const struct profile *profile);

/* The paths in a workspace that are guarded, hidden or forbidden, whether or not they exist. */
int profile_protected_paths(struct arena *arena, const char *workspace, struct strings *paths,
			    struct error *err);
