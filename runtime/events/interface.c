#include "runtime/events/interface.h"

#include <signal.h>

#include "base/text.h"
#include "runtime/cli/say.h"
#include "runtime/events/trace.h"

const struct option_spec interface_leading_options[] = {
	{ "--trace-context", OPTION_TEXT, 0, "JSON" },
	{ 0 },
};

/* Returns the number of words taken. */
static int take_trace(const struct invocation *call, struct trace_context *trace, struct error *err)
{
	const char *text = NULL;
	int taken = 0;

	for (int words; (size_t)taken < call->leading; taken += words) {
		words = option_take(call->arena, interface_leading_options, call->args + taken,
				    &text, err);
		if (words == 0)
			break;
		if (words < 0) {
			error_clear(err);
			return fail(err, 0, "missing trace context value");
		}
	}
	return trace_parse(call->arena, text, trace, err) < 0 ? -1 : taken;
}

int interface_parse(const struct invocation *call, void *options, struct trace_context *trace,
		    struct error *err)
{
	struct trace_context unused = { 0 };
	int taken = take_trace(call, trace ? trace : &unused, err);

	if (taken < 0)
		return -1;
	signal(SIGXFSZ, SIG_IGN); /* So that `ulimit -f` fails a write, as a full disk does. */
	if (options_parse(call->arena, call->command->options, call->args + taken, options, NULL,
			  err) == 0)
		return 0;
	if (!text_after(err->text, "unknown option --trace-context"))
		return -1;
	error_clear(err);
	return fail(err, 0, "--trace-context must come before the subcommand");
}

int interface_fail(const struct error *err)
{
	if (*err->text)
		say_as("Error: ", "%s", err->text);
	return 1;
}

int interface_misused(const struct invocation *call, const struct error *err)
{
	struct trace_context trace = { 0 };
	struct error earlier = { 0 };

	return interface_fail(take_trace(call, &trace, &earlier) < 0 ? &earlier : err);
}

int interface_print(struct buf *out)
{
	return say_output(out) < 0;
}
