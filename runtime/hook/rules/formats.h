/* The ways in which agents write their rules. Nothing here touches a file. */
#pragma once

#include "base/toml.h"
#include "runtime/hook/rules/rules.h"

struct rule_reader {
	struct arena *arena;
	struct agent_rules *rules;
	struct agent_rule base; /* What every rule from this source shares. */
	const char *home, *cwd, *root; /* Where paths start: "~/a", "a" and "/a". */
};

/* Adds a rule for the commands that start with these words. */
void rules_add_prefix(const struct rule_reader *reader, enum outcome outcome, const char *words);

/* "permissions" and "tools.exclude" in JSON settings: lists of Bash(git push:*) and the like. */
void rules_read_settings(const struct rule_reader *reader, const cJSON *settings);
/* The same lists, as --allowedTools and --disallowedTools. */
void rules_read_arguments(const struct rule_reader *reader, const struct strings *words);
/* Gemini CLI's [[rule]] tables, as far as they have a commandPrefix or a commandRegex. */
void rules_read_policy(const struct rule_reader *reader, const struct toml_value *policy);
/* Codex's calls of prefix_rule(). */
int rules_read_starlark(const struct rule_reader *reader, const char *text, struct error *err);
