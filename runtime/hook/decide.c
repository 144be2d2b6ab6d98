#include "runtime/hook/decide.h"

#include "base/text.h"
#include "runtime/hook/process.h"
#include "runtime/hook/rewrite.h"

static void object(struct arena *arena, struct ruling *ruling, enum reply_verdict verdict,
		   const char *reason, const char *advice)
{
	ruling->reason = reason;
	ruling->reply = (struct hook_reply){ verdict, arena_printf(arena, "linux-sandbox: %s%s",
								   reason, advice) };
}

static bool refuse_if_too_long(struct arena *arena, const char *command, struct ruling *ruling)
{
	if (strlen(command) <= REWRITE_MAX_BYTES)
		return false;
	object(arena, ruling, REPLY_DENY,
	       arena_printf(arena, "quoted, the command is longer than %d bytes",
			    REWRITE_MAX_BYTES),
	       ". Put it in a file, and run that.");
	return true;
}

static const char *wrap(struct arena *arena, const struct strings *run, const char *command,
			enum rewrite_form form)
{
	AUTO_BUF struct buf text = { 0 };

	rewrite_compose(run, command, form, &text);
	return arena_strndup(arena, text.data, text.length);
}

static bool runs_any(const struct analysis *analysis, const char *programs)
{
	for (const struct part *part = analysis->parts; part; part = part->next)
		if (part->program && words_have(programs, part->program))
			return true;
	return false;
}

/* Most commands do not, and the user reads a plainer rewrite for them. */
static bool may_change_directory(const struct analysis *analysis)
{
	for (const struct part *part = analysis->parts; part; part = part->next)
		if (rules_is_opaque(part))
			return true;
	return runs_any(analysis, "cd pushd popd source . eval");
}

static enum rewrite_form choose_form(const struct agent *agent, const struct analysis *analysis)
{
	if (agent->traits & AGENT_KEEPS_CWD && may_change_directory(analysis))
		return REWRITE_KEEP_CWD;
	return agent->traits & AGENT_SUSPECTS_FLAGS ? REWRITE_RARE_FLAG : REWRITE_PLAIN;
}

static void rewrite(struct arena *arena, const struct question *question, struct ruling *ruling)
{
	enum rewrite_form form = choose_form(question->call->agent, ruling->decision.analysis);
	struct strings run = { 0 };

	VEC_EACH(word, &question->run)
		VEC_PUSH(arena, &run, *word);
	/* It runs only if the user says yes, and the run must not ask again. */
	if (ruling->decision.outcome == OUTCOME_ASK && !question->approved)
		VEC_PUSH(arena, &run, "--approved");
	ruling->reply.command = wrap(arena, &run, question->call->command, form);
	refuse_if_too_long(arena, ruling->reply.command, ruling);
}

static bool can_ask(struct arena *arena, const struct agent *agent)
{
	return agent->traits & AGENT_ASKS &&
	       !(agent->traits & AGENT_ASKS_NOBODY && process_is_headless(arena, agent));
}

static bool skips_prompt(struct arena *arena, const struct question *question,
			 const struct analysis *analysis)
{
	const struct tool_call *call = question->call;
	const char *mode = call->permission_mode ? call->permission_mode : "default";

	if (!(call->agent->traits & AGENT_APPROVES))
		return false;
	if (question->auto_approve && !text_equal(mode, "plan"))
		return true;
	enum approval approval = rules_approval(arena, &question->rules, analysis,
						question->places->workspace, mode);
	return approval == APPROVAL_GIVEN ||
	       (approval == APPROVAL_IF_TRUSTED &&
		rules_trust_project(arena, call->agent, question->places->project));
}

static enum outcome outcome_inside(const struct question *question, struct decision decision)
{
	return decision.outcome == OUTCOME_ASK && question->approved ? OUTCOME_ALLOW
								     : decision.outcome;
}

/* For an agent that cannot rewrite: how the model can do that itself, if it would help. */
static const char *advise_sandbox(struct arena *arena, const struct question *question,
				  const struct ruling *ruling)
{
	struct decision inside =
		audit_judge(arena, question->policy, &ruling->action, &question->sandbox);
	const char *command =
		runs_any(inside.analysis, PACKAGE) ? "COMMAND" : ruling->action.script;

	if (outcome_inside(question, inside) != OUTCOME_ALLOW)
		return NULL;
	return arena_printf(arena, ". It may run in the sandbox, written exactly like this:\n%s",
			    wrap(arena, &question->run, command, REWRITE_PLAIN));
}

static void weigh(struct arena *arena, const struct question *question, struct ruling *ruling)
{
	const struct agent *agent = question->call->agent;
	const struct analysis *analysis = ruling->decision.analysis;
	const struct agent_rule *rule = rules_objection(arena, &question->rules, analysis);
	/* --approved is an option of the run: it lets nothing out of the sandbox. */
	enum outcome outcome = ruling->sandboxed ? outcome_inside(question, ruling->decision)
						 : ruling->decision.outcome;
	const char *reason, *advice = NULL;

	if (rule && rule->outcome >= outcome && outcome != OUTCOME_DENY && ruling->sandboxed) {
		/* The user may be about to approve what the policy asks about, so name both. */
		reason = arena_printf(
			arena, "%s's rule %s, from %s, %s this command%s%s", agent->title,
			text_printable(arena, rule->spelling), text_printable(arena, rule->origin),
			rule->outcome == OUTCOME_DENY ? "denies" : "asks about",
			outcome == OUTCOME_ASK ? "; " : "",
			outcome == OUTCOME_ASK ? decision_describe(arena, &ruling->decision) : "");
		outcome = rule->outcome;
	} else if (outcome != OUTCOME_ALLOW) {
		reason = decision_describe(arena, &ruling->decision);
		advice = ruling->sandboxed ? NULL : advise_sandbox(arena, question, ruling);
	} else if (!ruling->sandboxed && runs_any(analysis, "git")) {
		/* A sandboxed command can make a repository, with settings of its choice. */
		reason = "git runs the programs that a repository's settings name";
		advice = advise_sandbox(arena, question, ruling);
	} else {
		ruling->reason = ruling->decision.reason;
		if (skips_prompt(arena, question, analysis))
			ruling->reply.verdict = REPLY_APPROVE;
		return;
	}
	if (advice || outcome == OUTCOME_DENY)
		object(arena, ruling, REPLY_DENY, reason, advice ? advice : "");
	else if (can_ask(arena, agent))
		object(arena, ruling, REPLY_ASK, reason, "");
	else
		object(arena, ruling, REPLY_DENY, reason,
		       ". This needs approval, which cannot be asked for here: leave it to the user.");
}

struct ruling decide(struct arena *arena, const struct question *question)
{
	const struct tool_call *call = question->call;
	const char *wrapped =
		call->input ? NULL : rewrite_undo(arena, &question->run, call->command);
	struct ruling ruling = { .action.script = wrapped ? wrapped : call->command,
				 .sandboxed = call->input || wrapped };
	struct situation where = question->sandbox;

	where.sandboxed = ruling.sandboxed;
	ruling.decision = audit_judge(arena, question->policy, &ruling.action, &where);
	if (refuse_if_too_long(arena, call->command, &ruling))
		return ruling;
	weigh(arena, question, &ruling);
	if (call->input && ruling.reply.verdict != REPLY_DENY)
		rewrite(arena, question, &ruling);
	return ruling;
}
