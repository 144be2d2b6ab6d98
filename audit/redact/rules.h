/* The state of a scan, and the rules to which it offers each word. */
#pragma once

#include "audit/redact/text.h"

struct scan {
	const char *start, *end;
	const char *copied; /* `out` holds the result up to here. */
	struct buf out;
	size_t looked_at; /* Bytes read as values. One that stays is scanned again. */
	struct quoting quoting;
	struct range previous; /* The word before this one. */
	bool in_document; /* Past a here-document's "<<". */

	/* About the command that is being read. */
	struct program_state program;
	const char *command;
	unsigned command_depth;
	bool sets_something; /* So "NAME VALUE" may be a setting. */
	bool names_machine; /* As a line of .netrc does. */
	bool awaits_login; /* Of the form user/password. */
	bool runs_script; /* So a quote may hold commands. */
};

static inline const char *skip_blanks(const char *at)
{
	while (*at == ' ' || *at == '\t' || (*at == '\\' && at[1] == '\n'))
		at += *at == '\\' ? 2 : 1;
	return at;
}

/* What hides something returns where the scan goes on, or NULL if it hid nothing. */

/* rules.c */

const char *scan_hide(struct scan *scan, struct range secret, const char *next);
/* Spares placeholders and references. */
const char *scan_hide_value(struct scan *scan, struct value value, enum secrecy secrecy);
/* $NAME, ${NAME} or $(command): where a secret comes from, which is worth keeping. */
bool redact_is_reference(const char *at);
struct value scan_read_value(struct scan *scan, const struct quoting *quoting, const char *at,
			     enum value_extent extent);
/* The argument that follows the one ending at `at`; empty if there is none. */
struct value scan_next_argument(struct scan *scan, const char *at);
/* Whether the word opens a quote or an argument that is one piece of data: -e "NAME=two words". */
bool scan_opens_data(const struct scan *scan, struct range word);
/* Whether the word follows a slash that starts an argument, as Windows writes options: /pass:X. */
bool scan_is_slash_option(const struct scan *scan, struct range word);
/* In name=DB_PASSWORD,value=X the word before "value" is the name that counts. */
enum secrecy scan_rate_name(const struct scan *scan, struct range name);

/* setting.c */

const char *scan_hide_assigned(struct scan *scan, struct range name);
const char *scan_hide_element(struct scan *scan, struct range word);

/* operand.c */

const char *scan_hide_program_operand(struct scan *scan, struct range word);
const char *scan_hide_option_value(struct scan *scan, struct range word);
const char *scan_hide_after_keyword(struct scan *scan, struct range word);
const char *scan_hide_second_operand(struct scan *scan, struct range word);
const char *scan_hide_login(struct scan *scan, struct range word);
const char *scan_hide_piped(struct scan *scan, struct range word);
const char *scan_hide_here_string(struct scan *scan, const char *at);
