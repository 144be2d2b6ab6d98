/* A stage's changes as a patch sees them: files before and after, with renames matched up. */
#pragma once

#include "runtime/stage/changes.h"

/* `git apply` takes no patch of 1 GiB, which a file that is replaced by one of this size nears. */
enum { PAIR_LIMIT_BYTES = 384 << 20 };

/* One side of a pair. The path is NULL for the old side of a new file, and the other way round. */
struct version {
	int root_fd;
	const char *path;
	const struct node *node;
};

struct pair {
	struct version old, fresh;
};

struct pairs {
	struct pair *items;
	size_t count, capacity;
};

/* Leaves out what no patch can hold: directories, special files, and git's own files. */
struct pairs pairs_find(const struct stage *stage, const struct changes *changes);
