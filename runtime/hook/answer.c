#include "runtime/hook/answer.h"

#include "base/digest.h"
#include "base/text.h"
#include "runtime/cli/say.h"
#include "runtime/events/prehook.h"
#include "runtime/events/trace.h"
#include "runtime/hook/decide.h"
#include "runtime/hook/prospect.h"
#include "runtime/hook/rewrite.h"
#include "runtime/run/run.h"

/* A conversation's id may be any text, and what it is granted may change. */
static const char *conversation_name(struct arena *arena, const struct tool_call *call,
				     const struct call_places *places)
{
	const char *text =
		arena_printf(arena, "%s\n%s\n%s", call->trace.session_id, places->workspace,
			     places->scratchpad ? places->scratchpad : "");

	return arena_printf(arena, "%s-%.12s", call->agent->name,
			    digest_of(text, strlen(text)).hex);
}

static struct strings run_words(struct arena *arena, const struct hook_flags *flags,
				const char *program, const struct tool_call *call,
				const struct call_places *places)
{
	/* Where the model has to write these words itself, they must last for the conversation. */
	struct trace_context lasting = { .session_id = call->trace.session_id };
	struct strings words = { 0 };

	VEC_PUSH(arena, &words, program);
	hook_flags_pass_on(arena, flags, places->workspace, &words);
	if (places->scratchpad) {
		VEC_PUSH(arena, &words, "--write");
		VEC_PUSH(arena, &words, places->scratchpad);
	}
	if (flags->per_conversation && call->trace.session_id) {
		VEC_PUSH(arena, &words, "--name");
		VEC_PUSH(arena, &words, conversation_name(arena, call, places));
	}
	VEC_PUSH(arena, &words, "--trace-context");
	VEC_PUSH(arena, &words, trace_format(arena, call->input ? call->trace : lasting));
	return words;
}

static const char *decision_word(const struct ruling *ruling)
{
	if (ruling->reply.verdict == REPLY_DENY)
		return "block";
	if (ruling->reply.verdict == REPLY_ASK)
		return "ask";
	return ruling->sandboxed ? "sandbox" : "allow";
}

static int record_event(struct arena *arena, const struct tool_call *call, struct prehook event,
			struct error *err)
{
	if (call->command)
		event.command = text_truncate(arena, call->command, REWRITE_MAX_BYTES);
	return prehook_record(&event, &call->trace, err);
}

static void record(struct arena *arena, const struct tool_call *call, const struct prospect *run,
		   const struct ruling *ruling)
{
	bool open = !ruling->sandboxed || run->settings.network != NETWORK_DENIED;
	struct prehook event = { .decision = decision_word(ruling),

				 .reasons = ruling->reason,
				 .network_policy = open ? "enabled" : "restricted",
				 .cwd = run->places.cwd };
	struct log_source source = { call->agent->name, call->trace.session_id };
	struct error event_err = { 0 }, log_err = { 0 };

	if (record_event(arena, call, event, &event_err) < 0)
		say("the event was not recorded: %s", event_err.text);
	if (audit_log_append(arena, &ruling->action, &ruling->decision, &source, &log_err) < 0)
		say("the decision was not logged: %s", log_err.text);
}

static int answer_command(struct arena *arena, const struct hook_flags *flags, const char *program,
			  const struct tool_call *call, struct hook_reply *reply, struct error *err)
{
	struct question question = { .call = call, .auto_approve = flags->auto_approve };
	struct prospect run;

	if (prospect_find(arena, flags, call, &run, err) < 0 ||
	    !(question.policy = policy_load(arena, run.settings.policy, err)) ||
	    rules_load(arena, call->agent, &run.places, &question.rules, err) < 0)
		return -1;
	question.places = &run.places;
	question.approved = run.settings.approved;
	struct gate_request gate = run_gate_request(arena, &run.settings);
	gate.cwd = run.places.cwd;
	question.sandbox = gate_situation(arena, &gate);
	question.run = run_words(arena, flags, program, call, &run.places);

	struct ruling ruling = decide(arena, &question);
	record(arena, call, &run, &ruling);
	*reply = ruling.reply;
	return 0;
}

/* The failure itself is the message, so one to record it goes unsaid. */
static int record_failure(struct arena *arena, const struct tool_call *call,
			  const struct error *err)
{
	struct prehook event = { .decision = "block", .reasons = err->text, .cwd = call->cwd };
	struct error ignored = { 0 };

	record_event(arena, call, event, &ignored);
	return -1;
}

int hook_answer(struct arena *arena, const struct hook_flags *flags, const char *program,
		const struct buf *input, struct buf *out, struct error *err)
{
	AUTO_JSON cJSON *json = json_parse(buf_text(input), input->length, err);
	struct tool_call call = { 0 };
	struct hook_reply reply = { REPLY_PASS };
	struct trace_context given = { 0 };

	if (!json || call_read(flags->agent, NULL, json, &call, err) < 0) {
		error_add(err, 0, "cannot read the tool call");
		return record_failure(arena, &call, err);
	}
	if (trace_parse(arena, flags->run.trace_context, &given, err) < 0)
		return record_failure(arena, &call, err);
	if (!call.trace.trace_id)
		call.trace.trace_id = given.trace_id ? given.trace_id : event_new_id(arena);
	if (call.command && answer_command(arena, flags, program, &call, &reply, err) < 0)
		return record_failure(arena, &call, err);
	reply_compose(&call, &reply, out);
	return 0;
}
