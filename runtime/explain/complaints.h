/* Finds the errors in a command's output that a sandbox can cause. Nothing here does any I/O. */
#pragma once

#include "base/array.h"

enum { COMPLAINTS_OUTPUT_BYTES = 256 * 1024 }; /* Of a longer output, only the end is read. */

enum complaint_kind {
	COMPLAINT_READ_ONLY,
	COMPLAINT_BUSY,
	COMPLAINT_PERMISSION,
	COMPLAINT_MISSING,
	COMPLAINT_LOOKUP,
	COMPLAINT_CONNECTION,
};

struct complaint {
	enum complaint_kind kind;
	/* A path as it was printed; for the last two kinds HOST[:PORT], or else NULL. */
	const char *target;
};

struct complaints {
	struct complaint *items;
	size_t count, capacity;
};

void complaints_find(struct arena *arena, const char *output, struct complaints *found);
