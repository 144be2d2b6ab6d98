/* Options as tables. One table drives parsing, --help, the completions and the manual's check. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/buf.h"
#include "base/error.h"

enum option_kind {
	OPTION_FLAG, /* Sets a bool. */
	OPTION_TEXT, /* Sets a const char *; the last one wins. */
	OPTION_LIST, /* Appends to a struct strings. */
	OPTION_OPTIONAL, /* Like OPTION_TEXT, but only "--name=value" has a value; else it is "". */
};

/* A table ends with a zeroed row. */
struct option_spec {
	const char *name;
	enum option_kind kind;
	size_t field; /* An offset into the command's own struct. */
	const char *value_name; /* "FILE", "DIR" and "PATH" complete as such; "a|b" as choices. */
	const char *help; /* NULL keeps the option out of --help. */
	const char *alias;
	const char *heading; /* Starts a group in --help. */
};

/* The option that "--name" or "--name=value" is, or NULL. */
const struct option_spec *option_find(const struct option_spec *table, const char *word);
bool option_takes_next_word(const struct option_spec *spec, const char *word);

/*
 * If `args` (which ends in NULL) starts with an option of the table, stores it in `target` and
 * returns the number of words that it took. Returns 0 if it does not.
 */
int option_take(struct arena *arena, const struct option_spec *table, char *const *args,
		void *target, struct error *err);

/* Fails with a message that names the nearest option. */
int option_unknown(const struct option_spec *table, const char *word, struct error *err);

/* Takes options in any position, up to "--". Other words go to `operands`, or fail for NULL. */
int options_parse(struct arena *arena, const struct option_spec *table, char *const *args,
		  void *target, struct strings *operands, struct error *err);

void options_describe(const struct option_spec *table, struct buf *out);
