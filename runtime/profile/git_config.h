/* Reads git's configuration syntax, as git-config(1) gives it. */
#pragma once

#include "base/array.h"

struct git_setting {
	const char *section, *key; /* In lower case. */
	const char *subsection; /* NULL if there is none. */
	const char *value;
};

struct git_settings {
	struct git_setting *items;
	size_t count, capacity;
};

/* The path that git's one-line `file` gives after `prefix`, or NULL. `text` is its contents. */
const char *git_pointer_parse(struct arena *arena, const char *file, const char *text,
			      const char *prefix);

/* Appends what it understands. Git itself refuses a file with a bad line, so those are skipped. */
void git_config_parse(struct arena *arena, const char *bytes, size_t length,
		      struct git_settings *settings);
