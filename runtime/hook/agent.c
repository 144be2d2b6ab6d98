#include "runtime/hook/agent.h"

#include "base/array.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"

#define PROMPTS_ADVICE                                                                          \
	"Your allow rules no longer match, since each command now starts with linux-sandbox.\n" \
	"If you always allow that one program, every sandboxed command runs unasked.\n"

static const struct agent agents[] = {
	{
		.name = "claude",
		.title = "Claude Code",
		.traits = AGENT_REWRITES | AGENT_ASKS | AGENT_APPROVES | AGENT_KEEPS_CWD,
		.folder = ".claude",
		.file = "settings.json",
		.folder_variable = "CLAUDE_CONFIG_DIR",
		.event = "PreToolUse",
		.tools = "Bash|Monitor",
		.later_events = { "PostToolUse", "PostToolUseFailure" },
		.guard_key = "onFailure",
		.guard_value = "\"block\"",
		.project_variable = "CLAUDE_PROJECT_DIR",
		.worktrees = ".claude/worktrees",
		.session_key = "session_id",
		.run_key = "prompt_id",
		.pid_variable = "CLAUDE_PID",
		.style = REPLY_PERMISSION_DECISION,
		.deny_word = "deny",
	},
	{
		.name = "codex",
		.title = "Codex",
		.traits = AGENT_REWRITES | AGENT_REWRITES_IF_ALLOWED,
		.folder = ".codex",
		.file = "hooks.json",
		.folder_variable = "CODEX_HOME",
		.event = "PreToolUse",
		.tools = "Bash",
		.later_events = { "PostToolUse" },
		.session_key = "session_id",
		.run_key = "turn_id",
		.style = REPLY_PERMISSION_DECISION,
		.deny_word = "deny",
		.advice =
			"Codex ignores a new or changed hook until you trust it: type /hooks in Codex.\n"
			"Inside Codex's own sandbox, runs cannot be recorded or granted more than it allows.\n"
			"Its option --sandbox danger-full-access leaves commands to linux-sandbox alone,\n"
			"but also lifts the limits on its own file edits.\n",
	},
	{
		.name = "gemini",
		.title = "Gemini CLI",
		.traits = AGENT_REWRITES | AGENT_REWRITES_IF_ALLOWED | AGENT_ASKS |
			  AGENT_ASKS_NOBODY | AGENT_SUSPECTS_FLAGS | AGENT_TAKES_COMMENTS,
		.folder = ".gemini",
		.file = "settings.json",
		.home_variable = "GEMINI_CLI_HOME",
		.event = "BeforeTool",
		.tools = "run_shell_command",
		.later_events = { "AfterTool" },
		.project_variable = "GEMINI_PROJECT_DIR",
		.directory_key = "dir_path",
		.session_key = "session_id",
		.style = REPLY_DECISION,
		.deny_word = "deny",
		.advice = PROMPTS_ADVICE,
	},
	{
		.name = "copilot-shell",
		.title = "copilot-shell",
		.traits = AGENT_REWRITES | AGENT_REWRITES_IF_ALLOWED | AGENT_ASKS |
			  AGENT_TAKES_COMMENTS,
		.folder = ".copilot-shell",
		.file = "settings.json",
		.event = "PreToolUse",
		.tools = "run_shell_command",
		.project_variable = "COPILOT_SHELL_PROJECT_DIR",
		.directory_key = "directory",
		.session_key = "session_id",
		.run_key = "run_id",
		.style = REPLY_DECISION,
		.deny_word = "block",
		.advice = PROMPTS_ADVICE,
	},
	{
		/* Despite its manual, it blocks on "ask" and drops updatedInput. */
		.name = "qwen",
		.title = "Qwen Code",
		.traits = AGENT_TAKES_COMMENTS,
		.folder = ".qwen",
		.file = "settings.json",
		.folder_variable = "QWEN_HOME",
		.event = "PreToolUse",
		.tools = "run_shell_command",
		.later_events = { "PostToolUse", "PostToolUseFailure" },
		.project_variable = "QWEN_PROJECT_DIR",
		.directory_key = "directory",
		.session_key = "session_id",
		.style = REPLY_PERMISSION_DECISION,
		.deny_word = "deny",
		.advice =
			"Qwen Code cannot rewrite a command, so each is judged as unsandboxed.\n"
			"What the policy allows, but for git, runs outside the sandbox. The rest is\n"
			"refused, and the model is told how to run it in the sandbox itself.\n",
	},
	{
		.name = "cursor",
		.title = "Cursor",
		.traits = AGENT_REWRITES | AGENT_REWRITES_IF_ALLOWED | AGENT_KEEPS_CWD |
			  AGENT_LISTS_FLAT | AGENT_ROOTS_IN_CALL,
		.folder = ".cursor",
		.file = "hooks.json",
		.event = "preToolUse",
		.tools = "Shell",
		.guard_key = "failClosed",
		.guard_value = "true",
		.project_variable = "CURSOR_PROJECT_DIR",
		.directory_key = "working_directory",
		.session_key = "conversation_id",
		.run_key = "generation_id",
		.style = REPLY_PERMISSION,
		.deny_word = "deny",
		.advice = "Cursor takes a rewrite only together with \"allow\", so it may run a\n"
			  "sandboxed command without asking you.\n",
	},
};

const struct agent *agent_find(const char *name, struct error *err)
{
	ARRAY_EACH(agent, agents)
		if (text_equal(agent->name, name))
			return agent;
	error_add(err, 0, "unknown agent '%s'; choose one of " AGENT_NAMES, name);
	return NULL;
}

const char *agent_user_folder(struct arena *arena, const struct agent *agent)
{
	const char *folder = user_variable(agent->folder_variable);
	const char *home = user_variable(agent->home_variable);

	if (folder)
		return folder;
	return home ? path_join(arena, home, agent->folder) : user_home_path(arena, agent->folder);
}
