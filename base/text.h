/* Strings, and keeping users' text as text wherever it is written. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/array.h"
#include "base/buf.h"

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* What follows `prefix`, or NULL if `text` does not start with it. */
static inline const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix);

/* Sorts, and drops repeats. */
void text_sort_unique(struct strings *strings);
/* Searches what that has sorted. */
bool text_is_among(const char *text, const struct strings *sorted);

/* The number that follows the first `label` in `text`; 0 if there is none. */
uint64_t text_number_after(const char *text, const char *label);

/* The length of the UTF-8 character that starts `text`, or 0 if there is no valid one. */
size_t text_decode(const char *text, size_t length, uint32_t *code_point);

/* `text`, or as much of it as fits in so many characters together with "...[truncated]". */
const char *text_truncate(struct arena *arena, const char *text, size_t characters_max);

/* Appends one line that is safe on a terminal: controls and invalid bytes become escapes. */
void text_add_printable(struct buf *out, const char *text);
const char *text_printable(struct arena *arena, const char *text);

/* Appends one word that a POSIX shell reads back as `word`, quoted only if need be. */
void text_add_shell_word(struct buf *out, const char *word);
/* Appends the command line for a list that ends in NULL. */
void text_add_shell_words(struct buf *out, const char *const *words);

/* Finds the valid word nearest to a misspelt one: set `word`, offer each, read `best`. */
struct nearest {
	const char *word, *best;
	size_t distance;
};
void nearest_offer(struct nearest *nearest, const char *candidate);
