/* Lists of words kept as one string, "a b c", which needs no relocation; and simple patterns. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Text that need not end in a NUL. */
struct span {
	const char *text;
	size_t length;
};

struct span span_of(const char *text);
bool span_is(struct span span, const char *text);
/* Takes the next run of characters that are not in `separators`. False at the end of `*rest`. */
bool span_next(const char **rest, const char *separators, struct span *span);

/* The position of `word` in `list`, or -1. */
int words_index(const char *list, struct span word);
bool words_have(const char *list, const char *word);
/* The word at `index`; empty if there is none. */
struct span words_at(const char *list, unsigned index);
/* Whether any pattern of the list matches. */
bool words_match(const char *patterns, struct span text);

/* In a pattern, * stands for any text and ? for one character. Nothing else is special. */
bool pattern_match(struct span pattern, struct span text);
