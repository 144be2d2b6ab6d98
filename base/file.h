/* Whole files and directories. `dir_fd` and `path` pair up as for openat(2). */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/error.h"

/*
 * Appends a regular file of at most `limit` bytes, and never waits on a FIFO. `err->code` is ENOENT
 * or ENOTDIR when there is no such file.
 */
int file_read(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err);

/* For a file that need not be there: it is empty if it cannot be read. */
char *file_text(struct arena *arena, int dir_fd, const char *path);
/* A symlink's target, or NULL. */
char *file_link(struct arena *arena, int dir_fd, const char *path);

/* Readers see the old contents or the new, also after a crash. A symlink at `path` is replaced. */
int file_replace(int dir_fd, const char *path, const void *bytes, size_t length, mode_t mode,
		 struct error *err);

/* Like mkdir -p; `mode` is for each directory that it creates. */
int file_make_directories(int dir_fd, const char *path, mode_t mode, struct error *err);

/*
 * Creates the directory if need be, and returns a descriptor for it once it is known to be ours,
 * not a symlink, and closed to everyone else.
 */
int file_open_private_directory(int dir_fd, const char *path, struct error *err);

/* Like rm -rf, at any depth and whatever the modes. Follows no symlink and enters no mount. */
int file_remove_tree(int dir_fd, const char *path, struct error *err);
