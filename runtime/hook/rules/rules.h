/*
 * The permission rules that the user gave the agent. It would match them against our rewrite, where
 * none fits, so we match them against the model's own command.
 */
#pragma once

#include "audit/effects/analysis.h"
#include "runtime/hook/call.h"

enum rule_subject { RULE_COMMAND, RULE_READ, RULE_WRITE };

struct agent_rule {
	enum outcome outcome;
	enum rule_subject subject;
	const char *pattern; /* A final " *" also matches nothing. A path's is absolute. */
	const char *spelling, *origin; /* As the user wrote it, and where. */
	int64_t rank; /* Of the rules that match, the highest decides; then the strictest. */
	bool doubtful; /* It may not apply, so it lifts no stricter rule. */
	bool from_project; /* It allows nothing until the user has trusted the project. */
};

struct agent_rules {
	struct agent_rule *items;
	size_t count, capacity;
};

/* Fails for a file that is there but cannot be read, since it may forbid something. */
int rules_load(struct arena *arena, const struct agent *agent, const struct call_places *places,
	       struct agent_rules *rules, struct error *err);

/* Whether the user has told Claude Code to trust this project. */
bool rules_trust_project(struct arena *arena, const struct agent *agent, const char *project);

/* The strictest rule that denies a part of the command or asks about it; or NULL. */
const struct agent_rule *rules_objection(struct arena *arena, const struct agent_rules *rules,
					 const struct analysis *analysis);

/* Whether we cannot tell which programs the part runs, so that no rule can be said to fit. */
bool rules_is_opaque(const struct part *part);

/* From the least to the most. */
enum approval { APPROVAL_NONE, APPROVAL_IF_TRUSTED, APPROVAL_GIVEN };

/* Whether Claude Code, in this permission mode, would have run the command without a prompt. */
enum approval rules_approval(struct arena *arena, const struct agent_rules *rules,
			     const struct analysis *analysis, const char *workspace,
			     const char *mode);
