/* The bwrap executable: exactly the sandbox that the options describe, with nothing added. */
#include <limits.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/capability.h>

#include "base/fd.h"
#include "runtime/cli/say.h"
#include "runtime/compat/bwrap_plan.h"
#include "runtime/compat/bwrap_status.h"
#include "runtime/compat/bwrap_words.h"

enum { EXIT_FAILED = 1 };

static void warn_plainly(const char *line)
{
	say_as("bwrap: ", "%s", line);
}

static void warn_with_level(const char *line)
{
	say_as("<4>bwrap: ", "%s", line);
}

static __typeof__(warn_plainly) *warner(const struct bwrap_request *request)
{
	return request->level_prefix ? warn_with_level : warn_plainly;
}

static void say_warnings(struct bwrap_request *request)
{
	VEC_EACH(line, &request->warnings)
		warner(request)(*line);
	request->warnings.count = 0;
}

static int print_help(const char *program, int fd)
{
	AUTO_BUF struct buf text = { 0 };

	buf_printf(&text, "usage: %s [OPTIONS...] [--] COMMAND [ARGS...]\n\n", program);
	bwrap_options_describe(&text);
	buf_add_text(&text,
		     "\nThis is the bwrap of " PACKAGE_STRING "; see linux-sandbox-bwrap(1).\n");
	return fd_write_all(fd, text.data, text.length) < 0 || fd != STDOUT_FILENO ? EXIT_FAILED
										   : 0;
}

/* Callers compare this with the version that brought the option they need. */
static int print_version(void)
{
	static const char line[] = "bubblewrap 0.12.0\n";

	return fd_write_all(STDOUT_FILENO, line, sizeof line - 1) < 0 ? EXIT_FAILED : 0;
}

static uint64_t own_capabilities(void)
{
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	capget(&(struct __user_cap_header_struct){ _LINUX_CAPABILITY_VERSION_3 }, sets);
	return (uint64_t)sets[1].permitted << 32 | sets[0].permitted;
}

/* A security module's transition sets AT_SECURE too, but that grants nothing. */
static int refuse_privilege(struct error *err)
{
	if (!getauxval(AT_SECURE))
		return 0;
	if (getuid() != geteuid() || getgid() != getegid())
		return fail(
			err, 0,
			"setuid use is not supported; remove the file's setuid and setgid bits");
	if (getuid() != 0 && own_capabilities())
		return fail(err, 0,
			    "file capabilities are not supported; remove them with setcap -r");
	return 0;
}

static struct plan make_plan(struct arena *arena, const struct bwrap_request *request,
			     char *const *command, int implied)
{
	struct plan plan = request->plan;
	bool names_capabilities = request->added_capabilities || request->dropped_capabilities;
	bool stays_in_userns = plan.userns_fd < 0 &&
			       !((plan.unshare | request->unshare_if_possible) & CLONE_NEWUSER);
	char cwd[PATH_MAX];

	plan.filters.count = plan.lock_files.count = 0;
	plan.unshare |= implied;
	plan.argv = (const char *const *)command;
	plan.follow_host_mounts = plan.inherit_fds = true;
	/* Root keeps what it has, unless it only asked to become somebody else. */
	if (plan.uid == 0 && (request->uid <= 0 || names_capabilities))
		plan.capabilities = stays_in_userns ? UINT64_MAX : own_capabilities();
	for (char **variable = environ; *variable; variable++)
		VEC_PUSH(arena, &plan.environment, *variable);
	if (getcwd(cwd, sizeof cwd))
		VEC_PUSH(arena, &plan.directories, arena_strdup(arena, cwd));
	bwrap_amend(arena, request, &plan);
	return plan;
}

/* Tries again without each set of the `optional` namespaces. The first failure is the one told. */
static struct sandbox *start(struct arena *arena, struct plan *plan, int optional,
			     struct error *err)
{
	struct sandbox *sandbox = sandbox_start(arena, plan, err);

	for (int kept = optional; !sandbox && kept && err->code;) {
		kept = (kept - 1) & optional;
		plan->unshare = (plan->unshare & ~optional) | kept;
		sandbox = sandbox_start(arena, plan, &(struct error){ 0 });
	}
	if (sandbox)
		error_clear(err);
	return sandbox;
}

/* Returns the exit status, or -1. */
static int run(struct arena *arena, struct bwrap_request *request, char *const *command,
	       struct error *err)
{
	int implied = request->plan.uid == 0 ? 0 : CLONE_NEWUSER;

	if (bwrap_prepare(arena, request, implied, err) < 0)
		return -1;
	say_warnings(request);
	struct plan plan = make_plan(arena, request, command, implied);
	bool changes_ids = plan.uid != request->plan.uid || plan.gid != request->plan.gid;
	int needed = request->plan.unshare | implied | (changes_ids ? CLONE_NEWUSER : 0);
	struct sandbox *sandbox = start(arena, &plan, request->unshare_if_possible & ~needed, err);
	if (!sandbox || bwrap_status_started(request, &plan, sandbox, err) < 0)
		return -1;
	struct sandbox_result result = sandbox_wait(sandbox, warner(request), err);
	bwrap_status_ended(request, &result);
	sandbox_close(sandbox);
	return result.outcome == SANDBOX_RAN ? sandbox_exit_code(result.status) : -1;
}

static int dispatch(struct arena *arena, struct bwrap_request *request, char *const *argv,
		    struct error *err)
{
	if (!argv[0] || refuse_privilege(err) < 0)
		return -1;
	fd_fill_standard();
	char *const *command = bwrap_options_parse(arena, request, argv + 1, err);
	if (!command)
		return -1;
	if (request->version)
		return print_version();
	if (request->help || !*command)
		return print_help(argv[0], request->help ? STDOUT_FILENO : STDERR_FILENO);
	return run(arena, request, command, err);
}

int main(int argc, char **argv)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct bwrap_request request = bwrap_request_empty();
	struct error err = { 0 };
	int status = dispatch(&arena, &request, argv, &err);

	(void)argc;
	if (status >= 0)
		_exit(status); /* Exit handlers would cost page faults, and have nothing to do. */
	say_warnings(&request);
	say_as(request.level_prefix ? "<3>bwrap: " : "bwrap: ", "%s", bwrap_words(&arena, &err));
	return EXIT_FAILED;
}
