/* One file's part of a patch, in git's format. No I/O. */
#pragma once

#include <sys/types.h>

#include "runtime/stage/diff/blob.h"
#include "runtime/stage/diff/lines.h"

struct patch_side {
	const char *path; /* NULL if the file does not exist on this side. */
	mode_t mode;
	struct buf content;
	struct lines lines;
};

struct patch {
	struct patch_side old, fresh;
	/* Set by patch_compare(). */
	bool same_content, binary;
	size_t insertions, deletions;
};

struct patch_style {
	enum object_format format;
	/* For a terminal: escapes what that would obey, and leaves binary data out. */
	bool printable;
};

void patch_free(struct patch *patch);
#define AUTO_PATCH __attribute__((cleanup(patch_free)))

void patch_compare(struct arena *arena, struct patch *patch);
/* Whether git would see no difference. Of a file's mode it knows only the owner's execute bit. */
bool patch_is_empty(const struct patch *patch);
void patch_add(struct buf *out, const struct patch *patch, struct patch_style style);

/* Appends `prefix` and `path`, quoted as git does if they hold anything but plain ASCII. */
void patch_add_path(struct buf *out, const char *prefix, const char *path);
