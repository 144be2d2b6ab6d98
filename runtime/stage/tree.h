/*
 * Reads a tree that someone else made: no call follows a symlink or enters a mount. Paths are
 * relative to `root_fd`, and "" is the root itself. Failure is -1 with errno set.
 */
#pragma once

#include <linux/openat2.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/buf.h"

enum { TREE_DIGEST_BYTES = 32 };

/* What is at a path. All zero if there is nothing. */
struct node {
	uint64_t inode, size, mtime_ns, ctime_ns;
	uint32_t mode, links, uid, gid;
};

/* Files and symlinks, which are all that a patch can describe. */
static inline bool node_has_content(const struct node *node)
{
	return S_ISREG(node->mode) || S_ISLNK(node->mode);
}

/* Compares all but the change time, which also moves when another link comes or goes. */
bool node_looks_same(const struct node *a, const struct node *b);

/* Like path_within(), for relative paths. `directory` is not the root. */
bool tree_is_within(const char *path, const char *directory);
/* The same without case, which some file systems ignore. Every path starts with the root. */
bool tree_starts_with(const char *path, const char *directory);

/* `name` is one component, or "" for `dir_fd` itself. It is no failure if there is nothing. */
int tree_node(int dir_fd, const char *name, struct node *node);

int tree_open(int root_fd, const char *path, int flags);
int tree_open_parent(int root_fd, const char *path);
/* Fails unless it is a regular file. */
int tree_open_file(int root_fd, const char *path);

/* Adds a directory's entries to `names`, which ends up sorted and without repeats. */
int tree_add_names(struct arena *arena, int dir_fd, struct strings *names);

/* Appends a file's bytes or a symlink's target. More than `limit` bytes is EFBIG. */
int tree_read(int root_fd, const char *path, const struct node *node, size_t limit,
	      struct buf *out);

/*
 * A digest of the same; for git's index, of what it means. False if the file cannot be read, or is
 * no longer as `node` says.
 */
bool tree_digest(int root_fd, const char *path, const struct node *node,
		 unsigned char digest[TREE_DIGEST_BYTES]);
