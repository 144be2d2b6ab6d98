#include "runtime/hook/call.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "base/words.h"

/* Agents send an empty string, too, for what they do not know. */
static const char *member_text(const cJSON *object, const char *key)
{
	const char *text = *key ? json_member_string(object, key) : NULL;

	return text && *text ? text : NULL;
}

static bool is_shell_tool(const struct agent *agent, const char *tool)
{
	struct span name;

	for (const char *rest = agent->tools; span_next(&rest, "|", &name);)
		if (span_is(name, tool))
			return true;
	return false;
}

static int read_command(const cJSON *input, const char *expected, struct tool_call *call,
			struct error *err)
{
	const struct agent *agent = call->agent;
	const char *event = member_text(input, "hook_event_name");
	const char *tool = member_text(input, "tool_name");

	/* Cursor's older event has the command at the top, and can only be answered yes or no. */
	if (agent->style == REPLY_PERMISSION && !tool) {
		call->command = json_member_string(input, "command");
		return call->command ? 0 : fail(err, 0, "it has neither tool_name nor command");
	}
	if (event && !text_equal(event, expected))
		return fail(err, 0, "its event is %s, but %s sends %s", event, agent->title,
			    expected);
	if (!tool)
		return fail(err, 0, "it has no tool_name");
	const cJSON *arguments = json_member(input, "tool_input");
	if (!is_shell_tool(agent, tool)) {
		/* A hook that is set up under the wrong agent's name must not wave commands on. */
		if (words_have("Bash Shell run_shell_command", tool))
			return fail(err, 0, "%s has no tool %s; name the right agent", agent->title,
				    tool);
		return 0;
	}
	if (text_equal(tool, "Monitor") && cJSON_IsObject(arguments) &&
	    !json_member(arguments, "command"))
		return 0; /* It watches a WebSocket. */
	call->command = json_member_string(arguments, "command");
	call->directory = member_text(arguments, agent->directory_key);
	call->input = agent->traits & AGENT_REWRITES ? arguments : NULL;
	return call->command ? 0 : fail(err, 0, "its tool_input.command is not a string");
}

int call_read(const struct agent *agent, const char *event, const cJSON *input,
	      struct tool_call *call, struct error *err)
{
	if (!cJSON_IsObject(input))
		return fail(err, 0, "it is not a JSON object");
	/* Cursor also runs the hooks in Claude Code's settings. */
	if (text_equal(agent->name, "claude") && json_member(input, "cursor_version"))
		agent = agent_find("cursor", err);
	*call = (struct tool_call){
		.agent = agent,
		.cwd = member_text(input, "cwd"),
		.scratchpad = member_text(input, "scratchpad_dir"),
		.permission_mode = member_text(input, "permission_mode"),
		.trace = { .trace_id = member_text(input, "trace_id"),
			   .session_id = member_text(input, agent->session_key),
			   .run_id = member_text(input, agent->run_key),
			   .call_id = member_text(input, "call_id"),
			   .tool_call_id = member_text(input, "tool_use_id") },
	};
	const cJSON *roots = json_member(input, "workspace_roots");
	if (agent->traits & AGENT_ROOTS_IN_CALL && cJSON_IsArray(roots))
		call->root = cJSON_GetStringValue(roots->child);
	return read_command(input, event ? event : agent->event, call, err);
}

/* Never the call's cwd: Claude Code's follows each cd, and Codex's is an argument of the tool. */
static const char *find_project(struct arena *arena, const struct tool_call *call,
				struct error *err)
{
	const char *named = user_variable(call->agent->project_variable);
	char canonical[PATH_MAX];

	if (!named)
		named = call->agent->traits & AGENT_ROOTS_IN_CALL ? call->root : ".";
	if (!named)
		error_add(err, 0, "%s names no project; open a folder", call->agent->title);
	else if (!realpath(named, canonical))
		error_add(err, errno, "cannot find the project %s", named);
	else
		return arena_strdup(arena, canonical);
	return NULL;
}

/* The agent's folder is guarded, so only the agent can have made a worktree there. */
static const char *find_workspace(struct arena *arena, const struct agent *agent,
				  const struct call_places *places)
{
	const char *worktrees = path_join(arena, places->project, agent->worktrees);
	const char *below = agent->worktrees[0] ? text_after(places->cwd, worktrees) : NULL;

	if (!below || *below != '/')
		return places->project;
	const char *end = strchrnul(below + 1, '/');
	return arena_strndup(arena, places->cwd, (size_t)(end - places->cwd));
}

int call_locate(struct arena *arena, const struct tool_call *call, struct call_places *places,
		struct error *err)
{
	char canonical[PATH_MAX];

	if (!(places->project = find_project(arena, call, err)))
		return -1;
	const char *cwd =
		call->cwd ? path_join(arena, places->project, call->cwd) : places->project;
	if (call->directory)
		cwd = path_join(arena, cwd, call->directory);
	bool exists = !text_equal(cwd, places->project) && realpath(cwd, canonical);
	places->cwd = path_normalize(arena, "/", exists ? canonical : cwd);
	places->workspace = exists ? find_workspace(arena, call->agent, places) : places->project;
	/* A link there could lead anywhere. */
	bool plain = call->scratchpad && realpath(call->scratchpad, canonical) &&
		     text_equal(call->scratchpad, canonical);
	places->scratchpad = plain ? call->scratchpad : NULL;
	return 0;
}
