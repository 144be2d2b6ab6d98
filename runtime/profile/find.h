/* Resolves the host's paths, and tells which symlinks lie on the way. */
#pragma once

#include <sys/types.h>

#include "base/array.h"

/* A path with its symlinks resolved, as far as it exists. */
struct found {
	const char *path;
	mode_t mode; /* 0 if it is missing. */
	int error; /* Why it is. With EACCES, `path` is the directory that is closed to us. */
	struct strings links; /* The symlinks on the way. */
};

struct known_directory {
	const char *path;
	size_t length;
	struct found found;
};

struct known_directories {
	struct known_directory *items;
	size_t count, capacity;
};

/* `path` is absolute. */
struct found place_find(struct arena *arena, const char *path);
/* The same for many paths at one moment. Most share their directory, which is resolved once. */
struct found place_find_among(struct arena *arena, struct known_directories *known,
			      const char *path);
