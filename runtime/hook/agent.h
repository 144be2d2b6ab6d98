/* The agents, and how each one's hook protocol differs from the others. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"

#define AGENT_NAMES "claude|codex|gemini|copilot-shell|qwen|cursor"

/* Named for the member of the reply that holds the verdict. */
enum reply_style { REPLY_PERMISSION_DECISION, REPLY_DECISION, REPLY_PERMISSION };

enum agent_trait {
	AGENT_REWRITES = 1 << 0,
	AGENT_REWRITES_IF_ALLOWED = 1 << 1, /* It drops a rewrite that comes without "allow". */
	AGENT_ASKS = 1 << 2,
	AGENT_ASKS_NOBODY = 1 << 3, /* Headless, it waits for ever for an answer. */
	AGENT_APPROVES = 1 << 4, /* "allow" skips its own prompt. */
	AGENT_KEEPS_CWD = 1 << 5, /* A cd lasts until the next call. */
	AGENT_TAKES_COMMENTS = 1 << 6, /* In its JSON settings. */
	AGENT_LISTS_FLAT = 1 << 7, /* Its hooks are not grouped by matcher. */
	AGENT_ROOTS_IN_CALL = 1 << 8, /* It starts hooks elsewhere than in the project. */
	/* It stops a command with a flag that it saw in some output, as -c is in any build log. */
	AGENT_SUSPECTS_FLAGS = 1 << 9,
};

/* Arrays, since pointers would each cost a relocation at every start. An unused one is empty. */
struct agent {
	char name[16], title[16];
	unsigned traits;

	/* Its settings */
	char folder[16], file[16];
	char folder_variable[24], home_variable[24]; /* These move the user's folder. */
	char event[16], tools[24]; /* The tools are separated by "|". */
	char later_events[2][24]; /* These bring a command's output, and take a note. */
	char guard_key[16], guard_value[16]; /* Makes a hook that times out block the command. */

	/* Its calls */
	char project_variable[32];
	char worktrees[24]; /* Where in the project it makes git worktrees. */
	char directory_key[24]; /* In tool_input. */
	char session_key[24], run_key[24];
	char pid_variable[16];

	/* Our replies */
	enum reply_style style;
	char deny_word[8];

	char advice[512]; /* What install tells the user. */
};

/* NULL, with an error, for an unknown name. */
const struct agent *agent_find(const char *name, struct error *err);

/* The user's folder for this agent; NULL without a home directory. */
const char *agent_user_folder(struct arena *arena, const struct agent *agent);
