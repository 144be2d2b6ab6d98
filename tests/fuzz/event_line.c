/* The input as each thing that the store reads: an event, a seal, a trace context, a time. */
#include <stdlib.h>
#include <string.h>

#include "runtime/events/gist.h"
#include "runtime/events/prehook.h"
#include "runtime/events/trace.h"
#include "store/seal_line.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void expect_event(const struct buf *line)
{
	AUTO_JSON cJSON *value = event_parse(line->data, line->length);
	struct event event;
	int64_t time_us = 0;

	if (!event_read(value, &event, &time_us) ||
	    strchr(line->data, '\n') != line->data + line->length - 1)
		abort();
}

static void as_event(struct arena *arena, const char *text, size_t size)
{
	AUTO_JSON cJSON *value = event_parse(text, size);
	AUTO_BUF struct buf line = { 0 };
	struct json_writer json = { .out = &line };
	struct query_row found = { .row.details = text };

	if (!event_read(value, &found.row.event, &found.row.time_us))
		return;
	event_put_head(&json, &found.row.event);
	event_end_line(&json);
	expect_event(&line);
	if (strpbrk(gist_of(arena, &found).action, "\n\x1b"))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUF struct buf line = { 0 };
	const char *text = arena_strndup(&arena, (const char *)data, size);
	struct trace_context trace = { 0 };
	struct error err = { 0 };
	struct seal seal;
	int64_t time_us = 0;

	as_event(&arena, text, size);
	if (seal_parse(&arena, text, size, &seal, &err) == 0 &&
	    seal_is_signed_by(text, size, &(struct key){ 0 }))
		abort();
	utc_parse(text, &time_us, &err);
	trace_parse(&arena, text, &trace, &err);
	prehook_compose(&(struct prehook){ .command = text }, &trace, &line);
	expect_event(&line);
	return 0;
}
