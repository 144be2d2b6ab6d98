#include "runtime/hook/reply.h"

#include "base/text.h"

/* NULL leaves the decision to the agent. */
static const char *verdict_word(const struct agent *agent, const struct hook_reply *reply)
{
	switch (reply->verdict) {
	case REPLY_DENY:
		return agent->deny_word;
	case REPLY_ASK:
		return "ask";
	case REPLY_APPROVE:
		return "allow";
	case REPLY_PASS:
		break;
	}
	if (reply->command)
		return agent->traits & AGENT_REWRITES_IF_ALLOWED ? "allow" : NULL;
	return agent->style == REPLY_PERMISSION_DECISION ? NULL : "allow";
}

static void put_if_set(struct json_writer *json, const char *key, const char *value)
{
	if (value)
		json_put_string(json, key, value);
}

/* Most agents replace the whole input, so every other argument goes back too. */
static void put_input(struct json_writer *json, const char *key, const struct tool_call *call,
		      const struct hook_reply *reply)
{
	if (!reply->command)
		return;
	json_open_object(json, key);
	json_put_string(json, "command", reply->command);
	for (const cJSON *member = call->input->child; member; member = member->next)
		if (!text_equal(member->string, "command"))
			json_put_value(json, member->string, member);
	json_close_object(json);
}

void reply_compose(const struct tool_call *call, const struct hook_reply *reply, struct buf *out)
{
	const char *verdict = verdict_word(call->agent, reply);
	struct json_writer json = { .out = out };

	if (reply->verdict == REPLY_PASS && !verdict && !reply->command)
		return;
	json_open_object(&json, NULL);
	switch (call->agent->style) {
	case REPLY_PERMISSION_DECISION:
		json_open_object(&json, "hookSpecificOutput");
		json_put_string(&json, "hookEventName", call->agent->event);
		put_if_set(&json, "permissionDecision", verdict);
		put_if_set(&json, "permissionDecisionReason", reply->reason);
		put_input(&json, "updatedInput", call, reply);
		json_close_object(&json);
		break;
	case REPLY_DECISION:
		json_put_string(&json, "decision", verdict);
		put_if_set(&json, reply->verdict == REPLY_ASK ? "systemMessage" : "reason",
			   reply->reason);
		if (!reply->command)
			break;
		json_open_object(&json, "hookSpecificOutput");
		put_input(&json, "tool_input", call, reply);
		json_close_object(&json);
		break;
	case REPLY_PERMISSION:
		json_put_string(&json, "permission", verdict);
		put_if_set(&json, "user_message", reply->reason);
		put_if_set(&json, "agent_message", reply->reason);
		put_input(&json, "updated_input", call, reply);
		break;
	}
	json_close_object(&json);
	buf_add_char(out, '\n');
}
