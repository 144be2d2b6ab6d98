/* What a command would do, as a list of parts with their effects. */
#pragma once

#include "audit/audit.h"
#include "base/words.h"

/* The names that policies use, in the order of the enums. */
#define EFFECT_NAMES                                                                              \
	"read write alter delete discard network publish run run-download privilege system halt " \
	"unknown opaque"
#define PLACE_NAMES "workspace outside unknown credentials"

enum effect_kind {
	EFFECT_READ,
	EFFECT_WRITE,
	EFFECT_ALTER, /* Changes a file's owner, mode or name. */
	EFFECT_DELETE,
	EFFECT_DISCARD, /* Loses uncommitted work. */
	EFFECT_NETWORK,
	EFFECT_PUBLISH,
	EFFECT_RUN,
	EFFECT_RUN_DOWNLOAD,
	EFFECT_PRIVILEGE,
	EFFECT_SYSTEM, /* Changes processes, services, packages or settings. */
	EFFECT_HALT, /* Stops the machine. */
	EFFECT_UNKNOWN, /* A program or an option that we do not know. */
	EFFECT_OPAQUE, /* We cannot even tell which programs run. */
};

enum place {
	PLACE_WORKSPACE = 1 << 0,
	PLACE_OUTSIDE = 1 << 1,
	PLACE_UNKNOWN = 1 << 2,
	PLACE_CREDENTIALS = 1 << 3, /* Goes with any of the others. */
};

/* In a value or a path: text that is known only when the command runs. */
#define HOLE "\1"
/* As a path's segment: any number of directories, as find(1) walks them. */
#define BELOW "\2"

enum value_flag {
	VALUE_GUESSED = 1 << 0, /* The text has holes, or may be wrong. */
	VALUE_MAY_BE_OPTION = 1 << 1,
	VALUE_SPLITS = 1 << 2, /* It may become several words, or none. */
	VALUE_GLOB = 1 << 3,
	VALUE_DOWNLOADED = 1 << 4,
	VALUE_EVERYTHING = 1 << 5, /* What find(1) yields when nothing narrows it. */
	VALUE_FOUND = 1 << 6, /* Nothing but the paths that find(1) prints. */
	VALUE_HIDES_OPTION = 1 << 7, /* It is no option, but a later part of it may be one. */
	VALUE_UNKNOWN = VALUE_GUESSED | VALUE_MAY_BE_OPTION,
};

/* A word after expansion, or what a command prints. */
struct value {
	const char *text;
	unsigned flags;
};

struct values {
	struct value *items;
	size_t count, capacity;
};

struct verdict {
	enum outcome outcome;
	const char *rule, *reason;
};

struct effect {
	enum effect_kind kind : 8;
	unsigned places : 8; /* 0 without a path. */
	bool recursive, glob, guessed;
	bool settled; /* The judge fills in this and the verdict. */
	const char *path; /* May be NULL. Absolute unless it starts with a hole. */
	const char *note; /* May be NULL. Never holds the user's text. */
	struct verdict verdict;
};

/* One program with its arguments; or, without words, a redirection or an assignment. */
struct part {
	struct part *next;
	struct span source; /* Empty if there is only `words`. */
	struct values words;
	const char *program; /* The first word without its directory. */
	bool foreign; /* That directory is not one of the system's. */
	const char *subcommand;
	VEC(struct effect) effects; /* None if the part is not worth judging. */
};

struct analysis {
	struct part *parts;
	const char *refusal; /* Why no policy may let it run; or NULL. */
};

/* Of the action, this takes a script or an argv. */
struct analysis *analyze(struct arena *arena, const struct action *action,
			 const struct situation *where);

/* Of a part that has been judged. */
const struct effect *part_decisive_effect(const struct part *part);
/* The part as the user wrote it. */
const char *part_text(struct arena *arena, const struct part *part);
/* With holes made readable. */
const char *value_text(struct arena *arena, const char *text);
