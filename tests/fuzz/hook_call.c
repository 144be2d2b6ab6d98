/* A tool call, in each dialect: the reply is JSON, and the rewrite holds the very command. */
#include <stdlib.h>

#include "base/text.h"
#include "base/words.h"
#include "runtime/hook/reply.h"
#include "runtime/hook/rewrite.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void answer(struct arena *arena, const struct tool_call *call)
{
	const char *words[] = { "linux-sandbox" };
	const struct strings run = { words, ARRAY_COUNT(words) };
	AUTO_BUF struct buf command = { 0 };
	AUTO_BUF struct buf out = { 0 };
	struct error err = { 0 };

	rewrite_undo(arena, &run, call->command);
	rewrite_compose(&run, call->command, REWRITE_PLAIN, &command);
	const char *undone = rewrite_undo(arena, &run, command.data);
	if (!undone ||
	    !text_equal(undone + strspn(undone, " "), call->command + strspn(call->command, " ")))
		abort();
	struct hook_reply reply = { REPLY_ASK, call->command, call->input ? command.data : NULL };
	reply_compose(call, &reply, &out);
	AUTO_JSON cJSON *again = json_parse(out.data, out.length, &err);
	/* The reply nests the input one level deeper than the call did. */
	if (!again && out.length < 2 * CJSON_NESTING_LIMIT)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct error err = { 0 };
	AUTO_JSON cJSON *input = json_parse((const char *)data, size, &err);
	struct span name;

	for (const char *rest = AGENT_NAMES; input && span_next(&rest, "|", &name);) {
		const struct agent *agent =
			agent_find(arena_strndup(&arena, name.text, name.length), &err);
		struct tool_call call;
		if (call_read(agent, NULL, input, &call, &err) == 0 && call.command)
			answer(&arena, &call);
	}
	return 0;
}
