/* JSON input, through cJSON. */
#pragma once

#include <cJSON.h>

#include "base/error.h"
#include "base/json_write.h"

static inline void json_release(cJSON **value)
{
	cJSON_Delete(*value);
}
#define AUTO_JSON __attribute__((cleanup(json_release)))

/*
 * Parses exactly one value, after an optional BOM; returns NULL on failure. A NUL in any spelling
 * is refused, since it would cut a string short unseen.
 */
cJSON *json_parse(const char *text, size_t length, struct error *err);

/* For text that is only to be shown: an escaped NUL or half a character is read as U+FFFD. */
cJSON *json_parse_lossy(const char *text, size_t length, struct error *err);

/* A member by its exact name; the last one if it repeats, as in JavaScript and Python. */
cJSON *json_member(const cJSON *object, const char *key);
/* NULL unless the member is a string. */
const char *json_member_string(const cJSON *object, const char *key);

/* Writes a parsed value again. */
void json_put_value(struct json_writer *json, const char *key, const cJSON *value);
