#include "runtime/events/trace.h"

#include "audit/redact.h"
#include "base/text.h"

enum { ID_CHARACTERS_MAX = 256 };

static const char blanks[] = " \t\n\r\f\v";

/* agent_name is recognised by the interface but is no part of an event. */
static const struct trace_field {
	char name[16], camel_name[16];
	size_t offset;
} trace_fields[] = {
	{ "trace_id", "traceId", offsetof(struct trace_context, trace_id) },
	{ "session_id", "sessionId", offsetof(struct trace_context, session_id) },
	{ "run_id", "runId", offsetof(struct trace_context, run_id) },
	{ "call_id", "callId", offsetof(struct trace_context, call_id) },
	{ "tool_call_id", "toolCallId", offsetof(struct trace_context, tool_call_id) },
};

static const char **field_in(struct trace_context *trace, const struct trace_field *field)
{
	return (const char **)((char *)trace + field->offset);
}

/* NULL if nothing is left. */
static const char *trim(struct arena *arena, const char *text)
{
	if (!text)
		return NULL;
	text += strspn(text, blanks);
	size_t length = strlen(text);
	while (length && strchr(blanks, text[length - 1]))
		length--;
	return length ? arena_strndup(arena, text, length) : NULL;
}

int trace_parse(struct arena *arena, const char *text, struct trace_context *trace,
		struct error *err)
{
	if (!trim(arena, text))
		return 0;
	if (*text == '-')
		return fail(err, 0, "missing trace context value");
	AUTO_JSON cJSON *object = json_parse(text, strlen(text), err);
	error_clear(err); /* The interface fixes the wording. */
	if (!object)
		return fail(err, 0, "invalid trace context JSON");
	if (!cJSON_IsObject(object))
		return fail(err, 0, "trace context must be a JSON object");
	ARRAY_EACH(field, trace_fields) {
		const char *value = trim(arena, json_member_string(object, field->name));
		*field_in(trace, field) =
			value ? value : trim(arena, json_member_string(object, field->camel_name));
	}
	return 0;
}

const char *trace_format(struct arena *arena, struct trace_context trace)
{
	AUTO_BUF struct buf text = { 0 };
	struct json_writer json = { .out = &text };

	json_open_object(&json, NULL);
	ARRAY_EACH(field, trace_fields)
		if (*field_in(&trace, field))
			json_put_string(&json, field->name, *field_in(&trace, field));
	json_close_object(&json);
	return arena_strdup(arena, text.data);
}

void trace_clean(struct arena *arena, struct trace_context *trace)
{
	ARRAY_EACH(field, trace_fields) {
		const char **id = field_in(trace, field);
		*id = trim(arena, redact_text(arena, *id));
		*id = *id ? text_truncate(arena, *id, ID_CHARACTERS_MAX) : NULL;
	}
}
