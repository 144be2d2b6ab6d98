/* A place in a JSON document, so that an error can name it. Each failure starts with its path. */
#pragma once

#include "base/arena.h"
#include "base/json_read.h"

struct json_field {
	struct arena *arena;
	const cJSON *value; /* NULL if it is missing or null. */
	const char *path; /* As in "entries[2].access"; "" for the whole document. */
};

struct json_field field_member(struct json_field object, const char *key);

/* Calls `read` on each item. A missing list is empty. */
int field_each(struct json_field list, int (*read)(struct json_field, void *, struct error *),
	       void *context, struct error *err);

/* Says that the field must be `what`, and what it is instead. Returns -1. */
int field_wrong(struct json_field field, const char *what, struct error *err);

int field_object(struct json_field field, struct error *err);
/* A copy in the arena, or NULL on failure. An empty string is one. */
const char *field_string(struct json_field field, struct error *err);
/* A missing one is false. */
int field_bool(struct json_field field, bool *out, struct error *err);
/* Returns the position of the string among `choices`, a list of words. */
int field_choice(struct json_field field, const char *choices, struct error *err);
