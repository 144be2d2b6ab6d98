#include "runtime/hook/afterword.h"

#include "base/text.h"
#include "runtime/explain/denials.h"
#include "runtime/explain/hindsight.h"
#include "runtime/hook/prospect.h"

static const char *find_event(const struct agent *agent, const cJSON *json)
{
	const char *named = json_member_string(json, "hook_event_name");

	ARRAY_EACH(event, agent->later_events)
		if (named && **event && text_equal(named, *event))
			return *event;
	return NULL;
}

/* It is one string, or an object that has it in some of its members. */
static void read_output(struct arena *arena, const cJSON *output, struct complaints *found)
{
	if (cJSON_IsString(output))
		complaints_find(arena, output->valuestring, found);
	for (const cJSON *part = output ? output->child : NULL; part; part = part->next)
		if (cJSON_IsString(part))
			complaints_find(arena, part->valuestring, found);
}

/* The agent reports the command as it ran. Not every one is rewritten. */
static bool ran_in_sandbox(const struct tool_call *call, const char *program)
{
	AUTO_BUF struct buf start = { 0 };

	text_add_shell_words(&start, (const char *[]){ program, "--workspace", NULL });
	return call->command && strstr(call->command, start.data);
}

static void compose_reply(const char *event, const struct strings *lines, struct buf *out)
{
	AUTO_BUF struct buf note = { 0 };
	struct json_writer json = { .out = out };

	buf_add_text(&note, "linux-sandbox: this command ran in a sandbox. "
			    "Only the user can change what that allows, in the hook's options.");
	for (size_t i = 0; i < lines->count && i < DENIAL_LINES_MAX; i++) {
		buf_add_text(&note, "\nIt cannot ");
		text_add_printable(&note, lines->items[i]);
	}
	json_open_object(&json, NULL);
	json_open_object(&json, "hookSpecificOutput");
	json_put_string(&json, "hookEventName", event);
	json_put_string(&json, "additionalContext", note.data);
	json_close_object(&json);
	json_close_object(&json);
	buf_add_char(out, '\n');
}

int afterword_answer(struct arena *arena, const struct hook_flags *flags, const char *program,
		     const struct buf *input, struct buf *out, struct error *err)
{
	/* Output may hold a NUL, or half a character where the agent cut it. */
	AUTO_JSON cJSON *json = json_parse_lossy(buf_text(input), input->length, err);
	const char *event = find_event(flags->agent, json);
	struct complaints complaints = { 0 };
	struct strings lines = { 0 };
	struct tool_call call;
	struct prospect run;

	if (!json || (event && call_read(flags->agent, event, json, &call, err) < 0))
		return fail(err, 0, "cannot read the tool call");
	/* Cursor also runs the hooks in Claude Code's settings, for events of its own. */
	if (!event || !ran_in_sandbox(&call, program))
		return 0;
	read_output(arena, json_member(json, "tool_response"), &complaints);
	read_output(arena, json_member(json, "error"), &complaints);
	if (!complaints.count)
		return 0;
	if (prospect_find(arena, flags, &call, &run, err) < 0)
		return -1;
	/* A run that observes has said it all. */
	if (!run.settings.explain &&
	    hindsight_explain(arena, &run.settings, run.places.cwd, &complaints, &lines, err) < 0)
		return -1;
	if (lines.count)
		compose_reply(event, &lines, out);
	return 0;
}
