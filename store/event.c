#include "store/event.h"

#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/array.h"

static const struct {
	char key[16];
	size_t field;
} id_members[] = {
	{ "session_id", offsetof(struct trace_context, session_id) },
	{ "run_id", offsetof(struct trace_context, run_id) },
	{ "call_id", offsetof(struct trace_context, call_id) },
	{ "tool_call_id", offsetof(struct trace_context, tool_call_id) },
};

const char *event_new_id(struct arena *arena)
{
	char *id = arena_strdup(arena, "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx");
	unsigned char random[sizeof "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx"] = { 0 };

	/* Where a filter forbids the call, the time and the process still tell events apart. */
	if (getrandom(random, sizeof random, 0) < 0)
		for (size_t i = 0; i < 16; i++) {
			random[i] = (unsigned char)((int64_t)getpid() >> 4 * i);
			random[sizeof random - 2 - i] = (unsigned char)(utc_now_us() >> 4 * i);
		}
	for (size_t i = 0; id[i]; i++)
		if (id[i] == 'x' || id[i] == 'y')
			id[i] = "0123456789abcdef"[id[i] == 'x' ? random[i] % 16
								: 8 + random[i] % 4];
	return id;
}

const char *event_timestamp(struct arena *arena, int64_t time_us)
{
	static const char zone[] = "+00:00";
	struct utc_text at = utc_format(time_us);
	char *text = arena_alloc(arena, sizeof at.text + sizeof zone);

	memcpy(stpcpy(text, at.text), zone, sizeof zone);
	return text;
}

void event_put_head(struct json_writer *json, const struct event *event)
{
	json_open_object(json, NULL);
	json_put_string(json, "event_id", event->id);
	json_put_string(json, "event_type", event->type);
	json_put_string(json, "category", event->category);
	json_put_string(json, "result", event->result);
	json_put_string(json, "timestamp", event->timestamp);
	json_put_string(json, "trace_id", event->trace.trace_id);
	json_put_integer(json, "pid", event->pid);
	json_put_integer(json, "uid", event->uid);
	ARRAY_EACH(member, id_members)
		json_put_string(
			json, member->key,
			*(const char *const *)((const char *)&event->trace + member->field));
}

cJSON *event_parse(const char *text, size_t length)
{
	struct error ignored;

	error_clear(&ignored);
	return json_parse_lossy(text, length, &ignored);
}

void event_put_details(struct json_writer *json, const char *details)
{
	AUTO_JSON cJSON *value = event_parse(details, strlen(details));

	if (value)
		json_put_value(json, "details", value);
	else
		json_put_string(json, "details", details);
}

void event_end_line(struct json_writer *json)
{
	json_put_integer(json, "schema_version", EVENT_SCHEMA_VERSION);
	json_close_object(json);
	buf_add_char(json->out, '\n');
}

static const char *string_or(const cJSON *object, const char *key, const char *fallback)
{
	const char *text = json_member_string(object, key);

	return text ? text : fallback;
}

static int64_t read_integer(const cJSON *object, const char *key)
{
	double number = cJSON_GetNumberValue(json_member(object, key));

	return number > -0x1p53 && number < 0x1p53 ? (int64_t)number : 0;
}

bool event_read(const cJSON *value, struct event *event, int64_t *time_us)
{
	struct error ignored;

	*event = (struct event){ .id = json_member_string(value, "event_id"),
				 .type = json_member_string(value, "event_type"),
				 .category = string_or(value, "category", ""),
				 .result = string_or(value, "result", "succeeded"),
				 .timestamp = json_member_string(value, "timestamp"),
				 .trace.trace_id = string_or(value, "trace_id", ""),
				 .pid = read_integer(value, "pid"),
				 .uid = read_integer(value, "uid") };
	ARRAY_EACH(member, id_members)
		*(const char **)((char *)&event->trace + member->field) =
			json_member_string(value, member->key);
	error_clear(&ignored);
	return event->id && event->type && event->timestamp &&
	       utc_parse(event->timestamp, time_us, &ignored) == 0;
}

const cJSON *event_detail(const cJSON *details, const char *key)
{
	const cJSON *found = json_member(json_member(details, "result"), key);

	if (!found)
		found = json_member(json_member(details, "request"), key);
	return found ? found : json_member(details, key);
}
