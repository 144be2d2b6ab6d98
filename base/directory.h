/* Listing directories, without "." and "..", and in no order. */
#pragma once

#include <dirent.h>
#include <stdbool.h>

#include "base/array.h"

enum { DT_ANY = DT_UNKNOWN };

/* Appends the names whose d_type is `type`. Returns -1 with errno set, perhaps after some. */
int directory_read(struct arena *arena, int fd, unsigned char type, struct strings *names);
/* The same for a directory that is not open yet. `dir_fd` and `path` pair up as for openat(2). */
int directory_list(struct arena *arena, int dir_fd, const char *path, unsigned char type,
		   struct strings *names);

/* Stops at the first name, so that a large directory costs no more than a small one. */
bool directory_has_entries(const char *path);
