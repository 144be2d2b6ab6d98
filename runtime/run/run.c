#include "runtime/run/run.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "ns/limits.h"
#include "runtime/cli/say.h"
#include "runtime/hook/cwd_report.h"
#include "runtime/named/join.h"
#include "runtime/run/dry_run.h"
#include "runtime/run/options.h"
#include "runtime/run/session.h"
#include "runtime/status/probe.h"
#include "runtime/status/remedy.h"

struct run {
	struct session session;
	struct gate_verdict verdict;
	uint64_t began_us;
};

static void say_all(const struct strings *lines)
{
	VEC_EACH(line, lines)
		say_line(*line);
}

struct gate_request run_gate_request(struct arena *arena, const struct run_settings *settings)
{
	const char *why_not;
	bool own_view = settings->caller_plan && settings->caller_plan->steps.count;
	bool writable = !own_view && profile_writes_workspace(arena, settings, &why_not);
	struct gate_request request = { .argv = settings->argv,
					.policy = settings->policy,
					.cwd = settings->cwd,
					.workspace = writable ? settings->workspace : NULL,
					.network_open = settings->network != NETWORK_DENIED,
					.staged = settings->stage,
					.approved = settings->approved,
					.dry_run = settings->dry_run };

	VEC_EACH(grant, &settings->grants)
		if (grant->kind == GRANT_WRITE)
			VEC_PUSH(arena, &request.writable,
				 path_normalize(arena, settings->cwd, grant->path));
	if (own_view)
		VEC_EACH(step, &settings->caller_plan->steps)
			if (step_is_writable(step) && step->kind != STEP_PROC &&
			    step->kind != STEP_DEV)
				VEC_PUSH(arena, &request.writable,
					 path_normalize(arena, "/", step->target));
	return request;
}

static int judge(struct run *run, struct error *err)
{
	struct gate_request request = run_gate_request(run->session.arena, run->session.settings);

	return gate_judge(run->session.arena, &request, &run->verdict, err);
}

static int dry_run(struct run *run, struct error *err)
{
	struct session *session = &run->session;
	AUTO_BUF struct buf out = { 0 };

	if (probe_plan(session, err) < 0 || (session->settings->argv && judge(run, err) < 0))
		return -1;
	say_all(&session->profile.warnings);
	dry_run_describe(session->arena, session->settings, &session->profile, &run->verdict, &out);
	return say_output(&out) < 0 ? EXIT_SANDBOX : 0;
}

static void note_start(const struct run *run, const char *tier)
{
	const struct run_settings *settings = run->session.settings;
	const struct run_start start = { .argv = settings->argv,
					 .cwd = settings->cwd,
					 .workspace = settings->workspace,
					 .decision = run->verdict.outcome,
					 .rule = run->verdict.rule,
					 .reason = run->verdict.reason,
					 .refused = !run->verdict.may_run,
					 .tier = tier,
					 .network = network_mode_names[settings->network],
					 .name = settings->name,
					 .stage = settings->stage,
					 .grants = run_describe_grants(run->session.arena,
								       settings) };

	record_start(run->session.record, &start);
}

static int note_exit(const struct run *run, struct run_exit ending)
{
	ending.duration_us = clock_us() - run->began_us;
	record_exit(run->session.record, &ending);
	return ending.status;
}

static int never_started(const struct run *run, int status, const char *why)
{
	note_start(run, NULL);
	return note_exit(run, (struct run_exit){ .status = status, .error = why });
}

static void say_limit(const struct limits *limits, const char *limit)
{
	if (text_equal(limit, "timeout"))
		say("ended the command after its timeout of %g s",
		    (double)limits->timeout_ms / 1000);
	else if (text_equal(limit, "memory"))
		say("ended the command at its memory limit of %g MiB (--memory)",
		    (double)limits->memory_bytes / (1 << 20));
	else
		say("ended the command at its limit of %" PRIu64
		    " processes and threads (--processes)",
		    limits->processes ? limits->processes : LIMITS_DEFAULT_TASKS);
}

static struct run_exit conclude(const struct run *run, const struct sandbox_result *result,
				const struct error *err)
{
	struct run_exit ending = { .status = sandbox_exit_code(result->status),
				   .limit = result->limit,
				   .cpu_us = result->cpu_us,
				   .peak_memory_bytes = result->peak_memory_bytes };

	if (result->outcome != SANDBOX_RAN) {
		bool missing = err->code == ENOENT || err->code == ENOTDIR;
		say("%s", ending.error = err->text);
		ending.status = result->outcome == SANDBOX_FAILED ? EXIT_SANDBOX
				: missing			  ? EXIT_NOT_FOUND
								  : EXIT_REFUSED;
		return ending;
	}
	if (WIFSIGNALED(result->status))
		ending.signal = WTERMSIG(result->status);
	if (result->limit) {
		say_limit(&run->session.settings->limits, result->limit);
		ending.status = text_equal(result->limit, "timeout") ? EXIT_TIMEOUT : 128 + SIGKILL;
	} else if (result->ended_jobs) {
		say("ended the background jobs that the command left; --name NAME keeps them running");
	}
	return ending;
}

/* A shell abandons its loop or script after Ctrl-C only if its child died of the signal. */
static void die_of_interrupt(void)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, SIGINT);
	raise(SIGINT);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
}

/* Returns 0 if the sandbox has started, and else the exit status. */
static int start(struct run *run, struct cwd_report *cwd_report, struct error *err)
{
	struct session *session = &run->session;
	const struct run_settings *settings = session->settings;

	session->argv = settings->argv;
	if (settings->report_cwd && cwd_report_begin(session->arena, settings->report_cwd,
						     &session->argv, cwd_report, err) < 0)
		return EXIT_SANDBOX;
	if (!settings->name)
		session_anticipate(session);
	int judged = judge(run, err);
	/* After a question, the terminal may no longer be as the early start found it. */
	if (judged < 0 || !text_equal(run->verdict.outcome, "Allow"))
		session_cancel(session);
	if (judged < 0)
		return EXIT_SANDBOX;
	if (!run->verdict.may_run)
		return EXIT_REFUSED;
	return (settings->name ? join_start : session_start)(session, err) < 0 ? EXIT_SANDBOX : 0;
}

static int run_command(struct run *run, struct error *err)
{
	struct session *session = &run->session;
	struct cwd_report cwd_report;

	/* Until it is judged. */
	run->verdict = (struct gate_verdict){ "Deny", .reason = err->text };
	int refusal = start(run, &cwd_report, err);
	if (refusal == EXIT_REFUSED)
		return never_started(run, refusal, "refused by policy");
	if (refusal) {
		never_started(run, refusal, err->text);
		return -1;
	}
	/* The sandbox is being built meanwhile. */
	note_start(run, tier_names[session->profile.plan.tier]);
	say_all(&session->profile.warnings);
	if (session->refusal.text[0])
		say("namespaces are refused, so only Landlock and seccomp confine this command: guarded files are restored rather than protected, and the host's processes are visible; %s",
		    remedy_for_namespaces(session->arena, &session->refusal));

	struct sandbox_result result = session_finish(session, say_line, err);
	if (session->settings->name)
		join_finish(session);
	if (session->settings->report_cwd)
		cwd_report_finish(&cwd_report);
	int status = note_exit(run, conclude(run, &result, err));
	sandbox_close(session->sandbox);
	if (result.interrupted)
		die_of_interrupt();
	return status;
}

/* Gives another core something to do while the configuration is read. */
static int get_ahead(struct session *session, const struct run_flags *flags, struct error *err)
{
	if (flags->name)
		return join_knock(session, flags->name, err);
	if (!flags->callers && !flags->report_cwd && !flags->memory && !flags->processes)
		session_anticipate(session);
	return 0;
}

static int run_with_flags(struct arena *arena, const struct run_flags *flags, struct error *err)
{
	struct run_settings settings = { .argv = flags->argv };
	struct run run = { { arena, &settings, flags->callers }, .began_us = clock_us() };

	if (!flags->argv && !flags->dry_run)
		return fail(err, 0,
			    "no command was given; write: linux-sandbox [OPTIONS] -- COMMAND");
	if (!flags->dry_run && get_ahead(&run.session, flags, err) < 0)
		return -1;
	if (run_settings_resolve(arena, flags, &settings, err) < 0)
		return session_cancel(&run.session);
	say_all(&settings.warnings);
	if (settings.dry_run)
		return dry_run(&run, err);
	run.session.record = record_open(arena, settings.trace_context, err);
	return run.session.record ? run_command(&run, err) : session_cancel(&run.session);
}

int run_main(const struct invocation *call)
{
	struct run_flags flags = { 0 };
	struct error err = { 0 };

	fd_fill_standard();
	int status = run_flags_parse(call->arena, call->args, &flags, &err) < 0
			     ? -1
			     : run_with_flags(call->arena, &flags, &err);
	if (status >= 0)
		return status;
	say("%s", err.text);
	return EXIT_SANDBOX;
}
