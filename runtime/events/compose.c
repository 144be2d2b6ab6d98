#include "runtime/events/compose.h"

#include "runtime/events/trace.h"
#include <unistd.h>

void compose_begin(struct arena *arena, struct json_writer *json, struct event event)
{
	trace_clean(arena, &event.trace);
	event.id = event.id ? event.id : event_new_id(arena);
	event.trace.trace_id = event.trace.trace_id ? event.trace.trace_id : event_new_id(arena);
	event.result = event.result ? event.result : "succeeded";
	event.category = EVENT_CATEGORY;
	event.timestamp = event_timestamp(arena, utc_now_us());
	event.pid = getpid();
	event.uid = getuid();
	event_put_head(json, &event);
	json_open_object(json, "details");
}

void compose_end(struct json_writer *json)
{
	json_close_object(json);
	event_end_line(json);
}
