/* The answer to a tool call, in the agent's own dialect. */
#pragma once

#include "runtime/hook/call.h"

enum reply_verdict {
	REPLY_PASS, /* The agent decides, as it would without a hook. */
	REPLY_APPROVE,
	REPLY_ASK,
	REPLY_DENY,
};

struct hook_reply {
	enum reply_verdict verdict;
	const char *reason; /* For asking and denying. */
	const char *command; /* What is to run instead; or NULL. */
};

/* Appends what the hook prints, which may be nothing. */
void reply_compose(const struct tool_call *call, const struct hook_reply *reply, struct buf *out);
