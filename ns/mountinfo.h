/* Reads the lines of mountinfo by hand, since loading libmount takes ten times as long. */
#pragma once

#include <stdbool.h>

enum { MOUNTINFO_BYTES_MAX = 256 << 20 };

struct mountinfo_line {
	const char *device, *path;
	const char *root; /* The directory of its file system that it shows. */
	bool is_proc;
};

/* Takes the next line off `*table`, which it changes and points into. Returns false at the end. */
bool mountinfo_next(char **table, struct mountinfo_line *line);
