/*
 * The walk through a script, which follows the directory and the variables as far as they are
 * known. A value that is not certain is still kept as a guess: it can condemn, but never clear.
 */
#pragma once

#include "audit/effects/analysis.h"
#include "audit/shell/syntax.h"

/* A stretch of script that may not run, or runs in a subshell. What it sets is a guess after it. */
struct region {
	bool closed;
};

struct directory {
	const char *path;
	const struct region *region;
	const struct directory *before; /* Where we still are if that region did not run. */
};

/* What is known of a name: a variable's, a function's, or the path of a download. */
struct binding {
	struct binding *children[4]; /* A hash trie. */
	struct span name;
	struct value value; /* No text if the script has not set it. */
	const struct region *region, *function_region;
	unsigned loop;
	bool held_text, evaluated; /* Together, arithmetic could run a command in that text. */
	const struct node *function;
	bool running, downloaded;
};

/* What a subshell inherits, and cannot change for its parent. */
struct scope {
	const struct directory *cwd;
	struct region *region;
	unsigned loop; /* What was set outside this loop may have changed on an earlier turn. */
	struct value input;
	bool forked;
};

struct walker {
	struct arena *arena;
	const struct situation *where;
	struct analysis *analysis;
	struct part *part, *last_part;
	struct scope scope;
	struct binding *bindings;
	unsigned depth, frames, loop_count, unrolled, calls;
	size_t spent;
	size_t arena_limit; /* The size that the arena may reach. */
	struct values seen; /* Every word, for when a file that we cannot name is read. */
	struct part *blind_reader; /* The first part that reads one. */
};

#define UNKNOWN_VALUE ((struct value){ HOLE, VALUE_UNKNOWN })
/* Numbers are all alike to us. */
#define NUMBER_VALUE ((struct value){ "0" })

/* analysis.c */

/*
 * Charges for looking at so many bytes, and checks the memory in use, so that no input can multiply
 * either. False once the command is refused.
 */
bool walker_spend(struct walker *walker, size_t bytes);
void walker_refuse_depth(struct walker *walker);
/* False at the depth limit. Otherwise decrement `depth` afterwards. */
bool walker_descend(struct walker *walker);
/* Starts a part, to which effects go from now on. */
struct part *part_begin(struct walker *walker, struct span source);
/* Adds to the current part. `note` may be NULL. */
struct effect *effect_add(struct walker *walker, enum effect_kind kind, const char *note);
/* Adds an effect as a part of its own, which no rule about the current program covers. */
void effect_add_apart(struct walker *walker, struct span source, enum effect_kind kind,
		      const char *note);

/* For what reads variables that may hold secrets. */
void effect_add_secret(struct walker *walker, const char *note);

/* paths.c */

enum path_use {
	PATH_RECURSIVE = 1 << 0,
	PATH_NAME_ONLY = 1 << 1, /* Its contents are not read. */
};
void effect_add_path(struct walker *walker, enum effect_kind kind, struct value path, unsigned use);
void change_directory(struct walker *walker, struct value path);
void note_download(struct walker *walker, struct value path);
bool is_download(struct walker *walker, struct value path);
/* Whether the path is the workspace, or holds it. */
bool covers_workspace(struct walker *walker, struct value path);

/* credentials.c */

bool names_credentials(const char *path, bool glob);
bool is_raw_device(const char *path, bool glob);
/* Any tool may keep a token in its hidden files in HOME. `many` is for a glob or a recursion. */
bool is_tool_setting(const char *home, const char *path, bool many);
/* Whether a recursive read of the absolute path would meet any. */
bool holds_credentials(const struct situation *where, const char *path);

/* variables.c */

/* Adds an empty binding if there is none. */
struct binding *binding_find(struct walker *walker, struct span name);
struct value variable_get(struct walker *walker, struct span name);
enum export { NOT_EXPORTED, EXPORTED };
void variable_set(struct walker *walker, struct span name, struct value value, enum export export);
/* Takes "name=value". */
void variable_assign(struct walker *walker, struct value assignment, enum export export);
/* Notes that bash evaluates the text as arithmetic. */
void variables_evaluate(struct walker *walker, struct value expression);
/* Starts a region; returns the scope to give to one of the next two. */
struct scope region_open(struct walker *walker);
void region_close(struct walker *walker, struct scope outer);
void subshell_close(struct walker *walker, struct scope outer);

/* expand.c */

/* Appends the fields of a word, after braces and splitting. */
void expand_fields(struct walker *walker, const struct word *word, struct values *fields);
/* For a word that is not split: an assignment, a here-document. */
struct value expand_text(struct walker *walker, const struct word *word);
void expand_arithmetic(struct walker *walker, const struct word *word);

/* walk.c. These return what the commands print. */

struct value walk_subshell(struct walker *walker, const struct node *node);
enum dialect { DIALECT_BASH, DIALECT_OTHER };
struct value walk_script(struct walker *walker, struct value script, enum dialect dialect);
/* Runs `words` as a new part: the command that a wrapper starts. */
struct value walk_wrapped(struct walker *walker, struct values words);
