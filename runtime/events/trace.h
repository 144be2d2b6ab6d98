/* The caller's ids, as --trace-context carries them. */
#pragma once

#include "store/event.h"

/* `text` may be NULL or empty. */
int trace_parse(struct arena *arena, const char *text, struct trace_context *trace,
		struct error *err);
const char *trace_format(struct arena *arena, struct trace_context trace);

/* Makes the ids fit to be recorded: trimmed, of bounded length and without secrets. */
void trace_clean(struct arena *arena, struct trace_context *trace);
