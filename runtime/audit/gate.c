#include "runtime/audit/gate.h"

#include <fcntl.h>
#include <strings.h>

#include "audit/log.h"
#include "audit/policy/policy.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "runtime/cli/say.h"

/* An agent's own terminal is not ours to ask on: only one that our streams are attached to. */
static int open_terminal(void)
{
	if (isatty(STDIN_FILENO) && (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_RDWR)
		return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
	return isatty(STDERR_FILENO) ? open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY) : -1;
}

/* Byte by byte, so that what is typed after the answer is left for the command. */
static bool reads_yes(int terminal)
{
	AUTO_BUF struct buf answer = { 0 };
	char byte = 0;

	while (TEMP_FAILURE_RETRY(read(terminal, &byte, 1)) == 1 && !strchr("\r\n", byte))
		buf_add_char(&answer, byte);
	return byte && strchr("\r\n", byte) &&
	       (strcasecmp(buf_text(&answer), "y") == 0 ||
		strcasecmp(buf_text(&answer), "yes") == 0);
}

static bool obtain_approval(const char *const *argv, const char *why)
{
	AUTO_FD int terminal = open_terminal();
	AUTO_BUF struct buf command = { 0 };
	AUTO_BUF struct buf question = { 0 };

	if (terminal < 0) {
		say("approval is needed for %s; ask the user, then pass --approved", why);
		return false;
	}
	text_add_shell_words(&command, argv);
	buf_printf(&question, "linux-sandbox: approval is needed for %s\n  ", why);
	text_add_printable(&question, buf_text(&command));
	buf_add_text(&question, "\nRun it? [y/N] ");
	if (fd_write_all(terminal, question.data, question.length) == 0 && reads_yes(terminal))
		return true;
	say("not approved");
	return false;
}

struct situation gate_situation(struct arena *arena, const struct gate_request *request)
{
	struct situation where = {
		.cwd = request->cwd,
		.workspace = request->workspace,
		.writable = request->writable,
		.sandboxed = true,
		.network_open = request->network_open,
		.staged = request->staged,
	};

	situation_complete(arena, &where);
	/* A change to a read-only project is no damage elsewhere: it runs, and fails by itself. */
	if (!where.workspace && where.home && !path_within(where.home, where.cwd))
		VEC_PUSH(arena, &where.writable, where.cwd);
	return where;
}

/*
 * A plain `bash -c SCRIPT` is how a caller hands over a script, so the script alone is judged, as
 * by `audit check`. Otherwise a list of allowed programs would have to hold bash.
 */
static struct action action_to_judge(const char *const *argv)
{
	if (argv[0] && words_have("bash /bin/bash /usr/bin/bash", argv[0]) && argv[1] &&
	    words_have("-c -Bc", argv[1]) && argv[2] && !argv[3] &&
	    argv[2][strspn(argv[2], " \t\r\n")] && !strchr("-+", argv[2][0]))
		return (struct action){ .script = argv[2] };
	return (struct action){ .argv = argv };
}

int gate_judge(struct arena *arena, const struct gate_request *request,
	       struct gate_verdict *verdict, struct error *err)
{
	const struct policy *policy = policy_load(arena, request->policy, err);
	struct action action = { .argv = request->argv }, judged = action_to_judge(request->argv);
	struct situation where = gate_situation(arena, request);

	if (!policy)
		return fail(err, 0, "cannot load the policy");
	struct decision decision = audit_judge(arena, policy, &judged, &where);
	*verdict = (struct gate_verdict){
		outcome_name(decision.outcome),
		decision.rule,
		decision.reason,
		decision.outcome == OUTCOME_ALLOW ||
			(decision.outcome == OUTCOME_ASK && request->approved),
	};
	if (request->dry_run)
		return 0;
	if (audit_log_append(arena, &action, &decision, &(struct log_source){ "run" }, err) < 0) {
		say("the decision was not logged: %s", err->text);
		error_clear(err);
	}
	if (decision.outcome == OUTCOME_DENY)
		say("the policy denies %s", decision_describe(arena, &decision));
	else if (!verdict->may_run)
		verdict->may_run =
			obtain_approval(request->argv, decision_describe(arena, &decision));
	return 0;
}

void gate_list_files(struct arena *arena, const char *policy, struct strings *policies,
		     struct strings *logs)
{
	struct error ignored = { 0 }; /* Where there is no log, there is nothing to hide. */
	struct journal journal;

	policy_list_files(arena, policy, policies);
	if (audit_log_journal(arena, &journal, &ignored) < 0 ||
	    text_equal(journal.path, "/dev/null"))
		return;
	journal.path = user_absolute_path(arena, journal.path) ?: journal.path;
	VEC_PUSH(arena, logs, journal.path);
	journal_list_rotated(&journal, arena, logs, &ignored);
}
