/* Compares two texts line by line. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

struct line {
	const char *text;
	uint32_t length; /* With the newline, which only the last line can lack. */
	bool changed;
};

struct lines {
	struct line *items;
	size_t count;
};

size_t lines_count(const char *text, size_t length);
/* `length` must be below 2 GiB. */
struct lines lines_split(struct arena *arena, const char *text, size_t length);

/*
 * Marks lines as changed until those that are left are the same on both sides. It marks as few as
 * possible, unless that takes hundreds of moves: the time grows about in step with the input.
 */
void lines_compare(struct lines *old, struct lines *fresh);
