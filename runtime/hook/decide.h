/* What to answer about one shell command. */
#pragma once

#include "audit/audit.h"
#include "runtime/hook/reply.h"
#include "runtime/hook/rules/rules.h"

struct question {
	const struct tool_call *call;
	const struct call_places *places;
	const struct policy *policy;
	struct situation sandbox; /* As the run would see it. */
	struct agent_rules rules;
	struct strings run; /* Our program and its options, but for --approved. */
	bool approved; /* What the policy asks about has been granted in advance. */
	bool auto_approve;
};

struct ruling {
	struct hook_reply reply;
	struct action action;
	struct decision decision; /* The policy's. */
	bool sandboxed;
	const char *reason; /* For the record: without advice to the model. May be NULL. */
};

struct ruling decide(struct arena *arena, const struct question *question);
