/* What `events` was asked for. */
#pragma once

#include "runtime/cli/command.h"
#include "store/query.h"

#define OUTPUT_FORMATS "table json jsonl" /* In the order of the enum. */
enum events_output { OUTPUT_TABLE, OUTPUT_JSON, OUTPUT_JSONL, OUTPUT_COUNT, OUTPUT_SUMMARY };

struct events_request {
	struct query query;
	enum events_output output;
	const char *count_by;
	bool follow;
};

extern const struct option_spec request_options[];

/* Also warns of a type or a category that nothing is known to write. */
int request_parse(const struct invocation *call, struct events_request *request, struct error *err);
