#include "runtime/events/record.h"

#include "audit/redact.h"
#include "base/text.h"
#include "runtime/cli/say.h"
#include "runtime/events/compose.h"
#include "runtime/events/trace.h"
#include "store/keys.h"
#include "store/store.h"

/* Twice what one argument can hold; and a command that loops on a denial cannot flush the store. */
enum { COMMAND_CHARACTERS_MAX = 256 << 10, DENIALS_MAX = 1000 };

struct run_record {
	struct store store;
	struct trace_context trace;
	const char *id; /* The start event's, which the others refer to. */
	const char *unavailable; /* Why the store could not be opened, or NULL. */
	bool complained;
	unsigned denials;
};

/* An event being written. */
struct draft {
	struct arena arena;
	struct buf line;
	struct json_writer json;
};

struct run_record *record_open(struct arena *arena, const char *trace_context, struct error *err)
{
	struct run_record *record = arena_alloc(arena, sizeof *record);

	if (trace_parse(arena, trace_context, &record->trace, err) < 0)
		return NULL;
	record->id = event_new_id(arena);
	if (!record->trace.trace_id)
		record->trace.trace_id = record->id;
	if (store_open(arena, &record->store, err) < 0) {
		record->unavailable = arena_strdup(arena, err->text);
		error_clear(err);
	}
	return record;
}

static void begin(const struct run_record *record, struct draft *draft, struct event event)
{
	event.trace = record->trace;
	draft->json.out = &draft->line;
	compose_begin(&draft->arena, &draft->json, event);
	json_put_string(&draft->json, "sandbox_id", record->id);
}

static void put_text(struct draft *draft, const char *key, const char *text)
{
	json_put_string(&draft->json, key, redact_text(&draft->arena, text));
}

static void complain(struct run_record *record, const char *what, const char *cause)
{
	if (!record->complained)
		say("%s: %s", what, cause);
	record->complained = true;
}

/* Closes the open section, appends the event and frees the draft. */
static void finish(struct run_record *record, struct draft *draft)
{
	struct error err = { 0 };

	json_close_object(&draft->json);
	compose_end(&draft->json);
	if (record->unavailable || store_append(&record->store, &draft->line, &err) < 0)
		complain(record, "this run is not recorded",
			 record->unavailable ? record->unavailable : err.text);
	else if (record->store.bad_settings)
		complain(record, "old events are not being removed", record->store.bad_settings);
	buf_free(&draft->line);
	arena_free(&draft->arena);
}

static void put_command(struct draft *draft, const char *const *argv)
{
	AUTO_BUF struct buf command = { 0 };

	text_add_shell_words(&command, redact_argv(&draft->arena, argv));
	json_put_string(&draft->json, "command",
			text_truncate(&draft->arena, buf_text(&command), COMMAND_CHARACTERS_MAX));
}

void record_start(struct run_record *record, const struct run_start *start)
{
	struct draft draft = { 0 };
	struct json_writer *json = &draft.json;

	begin(record, &draft, (struct event){ .id = record->id, .type = EVENT_START });
	json_open_object(json, "request");
	put_command(&draft, start->argv);
	put_text(&draft, "cwd", start->cwd);
	put_text(&draft, "workspace", start->workspace);
	put_text(&draft, "name", start->name);
	put_text(&draft, "stage", start->stage);
	json_put_string(json, "network", start->network);
	json_open_array(json, "grants");
	VEC_EACH(grant, &start->grants)
		put_text(&draft, NULL, *grant);
	json_close_array(json);
	json_close_object(json);

	json_open_object(json, "result");
	json_put_string(json, "decision", start->decision);
	json_put_string(json, "rule", start->rule);
	put_text(&draft, "reason", start->reason);
	json_put_bool(json, "refused", start->refused);
	json_put_string(json, "tier", start->tier);
	finish(record, &draft);
}

void record_denial(struct run_record *record, const struct run_denial *denial)
{
	struct draft draft = { 0 };

	if (record->denials == DENIALS_MAX)
		return;
	record->denials++;
	begin(record, &draft, (struct event){ .type = EVENT_DENIAL });
	json_open_object(&draft.json, "request");
	json_put_string(&draft.json, "operation", denial->operation);
	put_text(&draft, "target", denial->target);
	json_close_object(&draft.json);

	json_open_object(&draft.json, "result");
	json_put_string(&draft.json, "decision", "Deny");
	put_text(&draft, "rule", denial->rule);
	put_text(&draft, "grant", denial->grant);
	finish(record, &draft);
}

void record_exit(struct run_record *record, const struct run_exit *ending)
{
	struct draft draft = { 0 };
	struct json_writer *json = &draft.json;

	begin(record, &draft,
	      (struct event){ .type = EVENT_EXIT, .result = ending->error ? "failed" : NULL });
	json_open_object(json, "result");
	json_put_integer(json, "exit_status", ending->status);
	if (ending->signal)
		json_put_integer(json, "signal", ending->signal);
	else
		json_put_string(json, "signal", NULL);
	json_put_string(json, "limit", ending->limit);
	put_text(&draft, "error", ending->error);
	json_put_integer(json, "duration_us", (int64_t)ending->duration_us);
	json_put_integer(json, "cpu_us", (int64_t)ending->cpu_us);
	json_put_integer(json, "peak_memory_bytes", (int64_t)ending->peak_memory_bytes);
	finish(record, &draft);
}

const char *record_directory(const struct run_record *record)
{
	return record->store.path;
}

void record_list_directories(struct arena *arena, struct strings *directories)
{
	const char *keys = keys_directory(arena);

	store_list_directories(arena, directories);
	if (keys)
		VEC_PUSH(arena, directories, keys);
}
