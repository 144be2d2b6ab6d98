/* The last steps before exec. Their order matters, and none may be skipped. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/user.h"
#include "ns/channel.h"
#include "ns/launch.h"
#include "ns/observe.h"
#include "ns/privilege.h"

static int enter_directory(const struct launch *launch, struct plan *plan, struct error *err)
{
	const char *tried = "/";

	VEC_EACH(directory, &plan->directories) {
		if (chdir(tried = *directory) == 0) {
			plan_setenv(launch->arena, plan, "PWD", tried);
			return 0;
		}
	}
	return fail(err, errno, "cannot chdir to %s", tried);
}

static int set_label(const struct launch *launch, struct error *err)
{
	const char *label = launch->plan->exec_label;
	AUTO_FD int fd =
		label ? openat(launch->proc_fd, "thread-self/attr/exec", O_WRONLY | O_CLOEXEC) : -1;

	if (label && (fd < 0 || fd_write_all(fd, label, strlen(label)) < 0))
		return fail(err, errno, "cannot set the exec label %s", label);
	return 0;
}

static int close_descriptors(const struct launch *launch, struct error *err)
{
	const struct plan *plan = launch->plan;
	VEC(int) kept = { 0 };

	if (plan->inherit_fds)
		return 0;
	VEC_PUSH(launch->arena, &kept, launch->channel);
	VEC_EACH(fd, &plan->passed_fds)
		VEC_PUSH(launch->arena, &kept, *fd);
	VEC_EACH(filter, &plan->filters)
		VEC_PUSH(launch->arena, &kept, filter->listener_to);
	if (fd_close_others(kept.items, kept.count) < 0)
		return fail(err, errno, "cannot close the caller's descriptors");
	return 0;
}

static int load_filter(const struct filter *filter, struct error *err)
{
	struct sock_fprog program = { (unsigned short)(filter->bytes / sizeof(struct sock_filter)),
				      (struct sock_filter *)filter->code };

	if (filter->listener_to > 0)
		return observe_load(&program, filter->listener_to, err);
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) < 0)
		return fail(err, errno, "cannot load the seccomp filter");
	return 0;
}

/* After the last change of credentials, which would clear it. */
static int follow_parent(const struct launch *launch, struct error *err)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0)
		return fail(err, errno, "cannot ask to die with the parent");
	return channel_is_closed(launch->channel) ? fail(err, 0, "the supervisor has gone") : 0;
}

/* Root that gives up nothing keeps its sets as they are, with nothing made inheritable. */
static int drop_privilege(const struct launch *launch, struct error *err)
{
	uint64_t keep = launch->plan->capabilities;

	if (keep == UINT64_MAX && geteuid() == 0)
		return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0
			       ? fail(err, errno, "cannot set no_new_privs")
			       : 0;
	if (!launch->outlined && privilege_bound(keep, err) < 0)
		return -1;
	return privilege_drop(keep, err);
}

static int confine(const struct launch *launch, struct plan *plan, struct error *err)
{
	if (plan->supervised && terminal_join(&launch->terminal) < 0)
		return fail(err, errno, "cannot start a process group");
	if (limits_enter(launch->limiter, plan, err) < 0 || set_label(launch, err) < 0 ||
	    drop_privilege(launch, err) < 0 || enter_directory(launch, plan, err) < 0)
		return -1;
	if (landlock_enforce(&launch->ruleset) < 0)
		return fail(err, errno, "cannot enforce the Landlock rules");
	if (netns_await(plan, launch->network_link, err) < 0 || close_descriptors(launch, err) < 0)
		return -1;
	if ((plan->die_with_parent || plan->supervised) && follow_parent(launch, err) < 0)
		return -1;
	umask(launch->umask);
	if (launch->ignores_children)
		signal(SIGCHLD, SIG_IGN);
	sigprocmask(SIG_SETMASK, &launch->signal_mask, NULL);
	VEC_PUSH(launch->arena, &plan->environment, NULL);
	/* Last, since a caller's filter need allow nothing but exec. */
	VEC_EACH(filter, &plan->filters)
		if (load_filter(filter, err) < 0)
			return -1;
	return 0;
}

void command_execute(const struct launch *launch)
{
	struct plan plan = *launch->plan;
	const char *program = plan.program ? plan.program : plan.argv[0];
	struct error err = { 0 };

	if (confine(launch, &plan, &err) < 0)
		channel_abort(launch->channel, SANDBOX_FAILED, &err);
	environ = (char **)plan.environment.items;
	execvp(program, (char *const *)plan.argv);
	int code = errno;
	/* It says so for a program that is nowhere, if a directory on the PATH is closed. */
	if (code == EACCES && plan.supervised && !strchr(program, '/') &&
	    !user_has_program(launch->arena, program, F_OK))
		code = ENOENT;
	error_add(&err, code, "cannot run %s", program);
	channel_abort(launch->channel, SANDBOX_NOT_EXECUTED, &err);
}
