/* What a stage must know of git's own files. Paths are relative to the workspace. No I/O. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The length of `path` through its first ".git", or 0. No patch may name such a path. */
size_t git_directory_length(const char *path);

/*
 * Whether something of this type at `path` decides what git runs: a repository's hooks directory,
 * its configuration, or a pointer to either.
 */
bool git_is_control(const char *path, mode_t mode);

/* Whether a repository is none without `path`. */
bool git_is_vital(const char *path);

bool git_is_index(const char *path);
