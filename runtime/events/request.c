#include "runtime/events/request.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/quantity.h"
#include "base/text.h"
#include "base/words.h"
#include "runtime/cli/say.h"
#include "runtime/events/interface.h"

enum { DEFAULT_LIMIT = 100, FOLLOW_LIMIT = 10 };

struct flags {
	struct query query;
	const char *since, *until, *last_hours, *limit, *offset, *output, *count_by;
	bool count, summary, follow;
};

/* Both types and categories, in a store that agent-sec-cli has written to. */
#define SCANS "code_scan prompt_scan pii_scan skill_ledger"

#define AT(member) offsetof(struct flags, member)

const struct option_spec request_options[] = {
	{ "--event-type", OPTION_TEXT, AT(query.event_type), "TYPE",
	  "such as " EVENT_START " or " EVENT_PREHOOK, .heading = "Filters" },
	{ "--category", OPTION_TEXT, AT(query.category), "NAME", "such as " EVENT_CATEGORY },
	{ "--decision", OPTION_TEXT, AT(query.decision), "WORD",
	  "such as Allow, Deny, RequireApproval or block" },
	{ "--refused", OPTION_FLAG, AT(query.refused), NULL, "what was not allowed to happen" },
	{ "--trace-id", OPTION_TEXT, AT(query.trace_id), "ID", "one trace" },
	{ "--session-id", OPTION_TEXT, AT(query.session_id), "ID", "one session of an agent" },
	{ "--run-id", OPTION_TEXT, AT(query.run_id), "ID", "one run of an agent" },
	{ "--since", OPTION_TEXT, AT(since), "TIME",
	  "from this ISO 8601 time on; local by default" },
	{ "--until", OPTION_TEXT, AT(until), "TIME", "before this time" },
	{ "--last-hours", OPTION_TEXT, AT(last_hours), "HOURS",
	  "the last so many hours, such as 0.5" },
	{ "--output", OPTION_TEXT, AT(output), "table|json|jsonl", "the format (default table)",
	  "-o", "Output" },
	{ "--limit", OPTION_TEXT, AT(limit), "N", "at most so many events (default 100)" },
	{ "--offset", OPTION_TEXT, AT(offset), "N", "skip the newest N" },
	{ "--count", OPTION_FLAG, AT(count), NULL, "print only how many match" },
	{ "--count-by", OPTION_TEXT, AT(count_by),
	  "category|event_type|decision|trace_id|session_id|run_id", "count for each value" },
	{ "--summary", OPTION_FLAG, AT(summary), NULL,
	  "what ran and what was refused (default: last 24 hours)" },
	{ "--follow", OPTION_FLAG, AT(follow), NULL, "print the last ten, then each new event",
	  "-f" },
	{ 0 },
};

static int check_conflicts(const struct flags *flags, struct error *err)
{
	const struct {
		bool both;
		const char *names;
	} conflicts[] = {
		{ flags->last_hours && (flags->since || flags->until),
		  "--last-hours and --since or --until" },
		{ flags->count && flags->count_by, "--count and --count-by" },
		{ flags->summary && (flags->count || flags->count_by || flags->output),
		  "--summary and --count, --count-by or --output" },
		{ flags->follow && (flags->count || flags->count_by || flags->summary),
		  "--follow and --count, --count-by or --summary" },
		{ flags->follow && (flags->until || flags->offset),
		  "--follow and --until or --offset" },
		{ flags->follow && flags->output && text_equal(flags->output, "json"),
		  "--follow and --output json (use jsonl)" },
	};

	ARRAY_EACH(conflict, conflicts)
		if (conflict->both)
			return fail(err, 0, "%s are mutually exclusive", conflict->names);
	return 0;
}

static int read_last_hours(const char *text, struct query *query, struct error *err)
{
	char *end = NULL;
	double hours = strtod(text, &end), now_us = (double)utc_now_us();

	if (end == text || *end || !(hours >= 0))
		return fail(err, 0, "--last-hours: '%s' is not a number of hours, 0 or more", text);
	query->has_since = true;
	query->since_us = (int64_t)MAX(now_us - hours * 3600e6, 0);
	return 0;
}

static int read_period(const struct flags *flags, struct query *query, struct error *err)
{
	if ((query->has_since = flags->since) && utc_parse(flags->since, &query->since_us, err) < 0)
		return fail(err, 0, "--since");
	if ((query->has_until = flags->until) && utc_parse(flags->until, &query->until_us, err) < 0)
		return fail(err, 0, "--until");
	if (flags->since && flags->until && query->since_us > query->until_us)
		return fail(err, 0, "--since %s is later than --until %s", flags->since,
			    flags->until);
	if (flags->last_hours || (flags->summary && !flags->since && !flags->until))
		return read_last_hours(flags->last_hours ? flags->last_hours : "24", query, err);
	return 0;
}

static int read_page(const struct flags *flags, struct query *query, struct error *err)
{
	query->limit = flags->follow ? FOLLOW_LIMIT : DEFAULT_LIMIT;
	if (flags->limit && quantity_count(flags->limit, 1, INT64_MAX, &query->limit, err) < 0)
		return fail(err, 0, "--limit");
	if (flags->offset && quantity_count(flags->offset, 0, INT64_MAX, &query->offset, err) < 0)
		return fail(err, 0, "--offset");
	if (flags->summary)
		query->limit = query->offset = 0;
	return 0;
}

static int read_output(const struct flags *flags, struct events_request *request, struct error *err)
{
	int format =
		flags->output ? words_index(OUTPUT_FORMATS, span_of(flags->output)) : OUTPUT_TABLE;

	if (format < 0)
		return fail(err, 0, "--output must be table, json or jsonl, not '%s'",
			    flags->output);
	request->output = (enum events_output)format;
	if (flags->count_by && !query_can_count_by(flags->count_by))
		return fail(
			err, 0,
			"--count-by must be category, event_type, decision, trace_id, session_id "
			"or run_id, not '%s'",
			flags->count_by);
	if (flags->count || flags->count_by)
		request->output = OUTPUT_COUNT;
	if (flags->summary)
		request->output = OUTPUT_SUMMARY;
	return 0;
}

static void warn_if_unknown(const char *what, const char *value, const char *known)
{
	if (value && !words_have(known, value))
		say_as("Warning: ", "unknown %s '%s'; known ones are: %s", what, value, known);
}

int request_parse(const struct invocation *call, struct events_request *request, struct error *err)
{
	struct flags flags = { 0 };

	if (interface_parse(call, &flags, NULL, err) < 0 || check_conflicts(&flags, err) < 0)
		return -1;
	*request = (struct events_request){ .query = flags.query,
					    .count_by = flags.count_by,
					    .follow = flags.follow };
	if (read_period(&flags, &request->query, err) < 0 ||
	    read_page(&flags, &request->query, err) < 0 || read_output(&flags, request, err) < 0)
		return -1;
	warn_if_unknown("event type", flags.query.event_type,
			EVENT_START " " EVENT_EXIT " " EVENT_DENIAL " " EVENT_PREHOOK
				    " harden verify summary " SCANS);
	warn_if_unknown("category", flags.query.category,
			EVENT_CATEGORY " hardening asset_verify summary " SCANS);
	return 0;
}
