/*
 * Where stages are kept. Each is a directory that holds:
 *
 *	upper, work	the overlay's two directories
 *	workspace	a symlink that names the workspace
 *	baseline	what the host had at each staged path (see baseline.h)
 *	started		dated at the start of the first run that `baseline` does not cover
 *	applying	present once an apply has begun to change the host
 */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/error.h"

struct stage {
	struct arena *arena;
	const char *name, *workspace;
	int fd; /* Carries the lock. */
	int upper_fd;
	int host_fd; /* The workspace, or -1 if that is gone. */
};

#define STAGE_CLOSED                                    \
	{                                               \
		.fd = -1, .upper_fd = -1, .host_fd = -1 \
	}

void stage_close(struct stage *stage);
#define AUTO_STAGE __attribute__((cleanup(stage_close)))

enum stage_access { STAGE_READ, STAGE_LOCK };

/* The directory that holds this user's stages, which a sandbox hides. NULL if there can be none. */
const char *stage_directory(struct arena *arena);
/* Checks the name, and returns the stage's directory or NULL. */
const char *stage_path(struct arena *arena, const char *name, struct error *err);
/* NULL if there is no such stage. */
const char *stage_workspace(struct arena *arena, const char *name);
/* Sorted. */
int stage_names(struct arena *arena, struct strings *names, struct error *err);

int stage_open(struct arena *arena, const char *name, enum stage_access access, struct stage *stage,
	       struct error *err);
/* Opens and locks a stage, which is created if it is new. */
int stage_create(struct arena *arena, const char *name, const char *workspace, struct stage *stage,
		 struct error *err);
/* Needs the lock. */
int stage_remove(struct stage *stage, struct error *err);

bool stage_is_locked(const struct stage *stage);
bool stage_is_applying(const struct stage *stage);
int stage_mark_applying(const struct stage *stage, struct error *err);
