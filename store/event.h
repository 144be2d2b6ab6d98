/* One event as a line of JSON. linux-sandbox-events(5) describes the format. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/json_read.h"
#include "base/utc.h"

enum { EVENT_SCHEMA_VERSION = 1 };

#define EVENT_CATEGORY "sandbox"
#define EVENT_PREHOOK "sandbox_prehook"
#define EVENT_START "sandbox_start"
#define EVENT_EXIT "sandbox_exit"
#define EVENT_DENIAL "sandbox_denial"

/* The caller's own ids. Each may be NULL. */
struct trace_context {
	const char *trace_id, *session_id, *run_id, *call_id, *tool_call_id;
};

struct event {
	const char *id, *type, *category, *result, *timestamp;
	struct trace_context trace;
	int64_t pid, uid;
};

/* A random UUID. */
const char *event_new_id(struct arena *arena);
const char *event_timestamp(struct arena *arena, int64_t time_us);

/* Opens the object and writes the members that come before "details". */
void event_put_head(struct json_writer *json, const struct event *event);
/* Writes "details" from its JSON, or as a string if it is not JSON. */
void event_put_details(struct json_writer *json, const char *details);
/* After "details": ends the object as a line of the journal. */
void event_end_line(struct json_writer *json);

/* NULL unless the text is JSON. */
cJSON *event_parse(const char *text, size_t length);
/* Whether `value` is an event. The strings that fill `event` belong to it. */
bool event_read(const cJSON *value, struct event *event, int64_t *time_us);

/* A member of details.result, else of details.request, else of details itself; or NULL. */
const cJSON *event_detail(const cJSON *details, const char *key);
