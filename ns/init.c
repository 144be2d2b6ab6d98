#include "ns/init.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/fd.h"
#include "ns/aftercare.h"
#include "ns/channel.h"
#include "ns/entrance.h"
#include "ns/originals.h"
#include "ns/tree.h"
#include "ns/view/mend.h"

enum {
	UPKEEP_MS = 200,
	LIMIT_CHECK_MS = 10,
	/* For a process substitution or the like, which ends just after the command. */
	STRAGGLER_MS = 100,
	JOB_GRACE_MS = 300,
	TIMEOUT_GRACE_MS = 2000,
};

struct init {
	struct launch *launch;
	const struct plan *plan;
	struct view *view;
	struct aftercare *aftercare;
	int signal_fd, mounts_fd;
	VEC(int) own_fds;

	pid_t command, group;
	bool command_runs, has_children, supervisor_gone;
	bool must_end; /* With no grace. */
	unsigned resumptions;
	uint64_t next_upkeep_ms;
	struct sandbox_result result;
};

static void reap(struct init *init)
{
	int status;
	pid_t pid;

	/* Only ECHILD shows that nothing is left. */
	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) != 0 &&
	       (pid > 0 || errno != ECHILD)) {
		if (pid != init->command || !init->command_runs)
			continue;
		if (!WIFSTOPPED(status)) {
			init->result.status = status;
			init->command_runs = false;
		} else if (init->plan->supervised) {
			channel_stop(init->launch->channel, WSTOPSIG(status), init->resumptions);
		}
	}
	init->has_children = pid == 0;
}

/* The terminal's signals go first, so that the supervisor knows the cause of a stop or an end. */
static void read_signals(struct init *init)
{
	struct signalfd_siginfo info[8];
	ssize_t got = read(init->signal_fd, info, sizeof info);

	for (ssize_t i = 0; init->plan->supervised && i < got / (ssize_t)sizeof *info; i++)
		if (info[i].ssi_code == SI_KERNEL)
			channel_signal(init->launch->channel, MESSAGE_TERMINAL_SIGNAL,
				       (int)info[i].ssi_signo);
	reap(init);
}

static void read_message(struct init *init)
{
	struct message message;

	if (!channel_receive(init->launch->channel, &message)) {
		init->supervisor_gone = true;
		init->must_end |= init->plan->supervised || init->plan->die_with_parent;
	} else if (!init->plan->argv) {
		init->command_runs &= message.kind != MESSAGE_STOP && message.signal != SIGTERM &&
				      message.signal != SIGINT;
	} else if (message.kind == MESSAGE_TAKE_TERMINAL) {
		tcsetpgrp(init->launch->terminal.fd, init->group);
	} else if (message.kind == MESSAGE_SIGNAL_GROUP) {
		init->resumptions += message.signal == SIGCONT;
		/* Group 1 has no negative number, and the command may have left its group. */
		kill(init->group == getpgrp() ? 0 : -init->group, message.signal);
		if (init->command_runs && getpgid(init->command) != init->group)
			kill(init->command, message.signal);
	} else if (message.kind == MESSAGE_SIGNAL_COMMAND && init->command_runs) {
		kill(init->command, message.signal);
	}
}

static void keep_guards(struct init *init)
{
	struct message failure = { MESSAGE_FAILED, .result.outcome = SANDBOX_FAILED };

	if (init->mounts_fd >= 0 && view_mend(init->view, &failure.error) < 0) {
		error_add(&failure.error, 0, "ended the command, since a guard has lapsed");
		channel_send(init->launch->channel, &failure);
		init->must_end = true;
	}
	aftercare_patrol(init->aftercare);
	init->next_upkeep_ms = clock_ms() + UPKEEP_MS;
}

static void check_limits(struct init *init)
{
	const char *exceeded =
		limits_exceeded(init->launch->limiter, init->plan, init->launch->proc_fd);

	if (exceeded && !init->result.limit)
		init->result.limit = exceeded;
	init->must_end |= exceeded != NULL;
}

/* Handles one batch of events, waiting no later than the deadline. 0 is no deadline. */
static void serve(struct init *init, uint64_t deadline_ms)
{
	const struct limits *limits = &init->plan->limits;
	struct pollfd fds[] = { { init->signal_fd, POLLIN },
				{ init->supervisor_gone ? -1 : init->launch->channel, POLLIN },
				{ init->mounts_fd, POLLPRI } };
	bool strict = limits->memory_bytes || limits->processes;
	uint64_t now = clock_ms(), wake = strict ? now + LIMIT_CHECK_MS : init->next_upkeep_ms;

	if (deadline_ms && deadline_ms < wake)
		wake = deadline_ms;
	int timeout_ms = !init->plan->supervised ? -1 : wake > now ? (int)(wake - now) : 0;
	if (poll(fds, ARRAY_COUNT(fds), timeout_ms) < 0 && errno != EINTR)
		init->must_end = true;
	if (fds[0].revents)
		read_signals(init);
	if (fds[1].revents)
		read_message(init);
	bool due = init->plan->supervised && clock_ms() >= init->next_upkeep_ms;
	if (due || fds[2].revents)
		keep_guards(init);
	if (due || strict)
		check_limits(init);
}

/* Serves while `*condition` holds, for so long at most. 0 is for ever. */
static void serve_while(struct init *init, const bool *condition, uint64_t limit_ms)
{
	uint64_t deadline_ms = limit_ms ? clock_ms() + limit_ms : 0;

	while (*condition && !init->must_end && !(deadline_ms && clock_ms() >= deadline_ms))
		serve(init, deadline_ms);
}

static bool has_processes(const struct init *init)
{
	const struct plan *plan = init->plan;

	return init->has_children ||
	       ((plan->entrance || !plan->argv) &&
		tree_walk_members(init->launch->proc_fd,
				  plan->entrance ? TREE_JOINED : TREE_SANDBOX, NULL, NULL));
}

static void signal_processes(const struct init *init, int signal)
{
	if (init->plan->entrance)
		tree_signal_members(init->launch->proc_fd, TREE_JOINED, signal);
	if (!init->plan->entrance || signal == SIGKILL)
		tree_signal(init->launch->proc_fd, signal);
}

static void end_processes(struct init *init, uint64_t grace_ms)
{
	uint64_t deadline_ms = clock_ms() + grace_ms;

	if (!init->must_end && has_processes(init)) {
		signal_processes(init, SIGTERM);
		signal_processes(init, SIGCONT);
		while (!init->must_end && clock_ms() < deadline_ms && has_processes(init))
			serve(init, clock_ms() + LIMIT_CHECK_MS);
	}
	while (has_processes(init)) {
		signal_processes(init, SIGKILL);
		poll(&(struct pollfd){ init->signal_fd, POLLIN }, 1, LIMIT_CHECK_MS);
		read_signals(init);
	}
}

static void report(struct init *init, enum message_kind kind)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	tree_count_usage(&usage, &init->result);
	init->result.shows_host_proc = init->view->shows_host_proc;
	channel_send(init->launch->channel, &(struct message){ kind, .result = init->result });
}

static void finish(struct init *init)
{
	aftercare_finish(init->aftercare);
	report(init, MESSAGE_ENDED);
	/* The supervisor does this more cheaply, from outside. */
	if (channel_is_closed(init->launch->channel))
		aftercare_remove_placeholders(init->plan);
}

static void run_supervised(struct init *init)
{
	serve_while(init, &init->command_runs, init->plan->limits.timeout_ms);
	if (init->command_runs && !init->must_end) {
		init->result.limit = "timeout";
		end_processes(init, TIMEOUT_GRACE_MS);
	} else {
		serve_while(init, &init->has_children, STRAGGLER_MS);
		init->result.ended_jobs = init->has_children && !init->must_end;
		end_processes(init, JOB_GRACE_MS);
	}
	finish(init);
}

static void run_without_command(struct init *init, int lifeline)
{
	serve_while(init, &init->command_runs, 0);
	entrance_announce_end(lifeline, init->result.limit);
	reap(init);
	end_processes(init, JOB_GRACE_MS);
	tree_signal(init->launch->proc_fd, SIGKILL);
	finish(init);
}

static void run_joined(struct init *init)
{
	struct pollfd fds[] = { { init->plan->entrance->fds[ENTRANCE_LIFELINE], POLLHUP },
				{ init->mounts_fd, POLLPRI } };

	serve_while(init, &init->command_runs, init->plan->limits.timeout_ms);
	if (init->command_runs) {
		if (!init->must_end)
			init->result.limit = "timeout";
		end_processes(init, TIMEOUT_GRACE_MS);
	} else if (init->result.status &&
		   entrance_is_ending(init->plan->entrance, &init->result.limit) &&
		   !init->result.limit) {
		channel_note(init->launch->channel,
			     "the named sandbox was stopped, and this command with it");
	}
	aftercare_finish(init->aftercare);
	report(init, init->launch->added_guards ? MESSAGE_LINGERS : MESSAGE_ENDED);
	while (init->launch->added_guards && poll(fds, ARRAY_COUNT(fds), UPKEEP_MS) >= 0) {
		keep_guards(init);
		if (fds[0].revents)
			break;
	}
	aftercare_remove_placeholders(init->plan);
}

static void run_unsupervised(struct init *init)
{
	serve_while(init, &init->command_runs, 0);
	report(init, init->has_children ? MESSAGE_LINGERS : MESSAGE_ENDED);
	serve_while(init, &init->has_children, 0);
}

static int lock_file(struct init *init, const char *path, struct error *err)
{
	struct flock lock = { .l_type = F_RDLCK, .l_whence = SEEK_SET };
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fcntl(fd, F_SETLK, &lock) < 0)
		return fail(err, errno, "cannot lock file %s", path);
	VEC_PUSH(init->launch->arena, &init->own_fds, fd);
	return 0;
}

static bool has_lasting_steps(const struct plan *plan)
{
	VEC_EACH(step, &plan->steps)
		if (step->lasting)
			return plan->tier == TIER_NAMESPACES;
	return false;
}

static int prepare(struct init *init, struct error *err)
{
	const struct plan *plan = init->plan;
	struct launch *launch = init->launch;
	sigset_t all;

	sigfillset(&all);
	if (sigprocmask(SIG_BLOCK, &all, NULL) < 0 ||
	    (init->signal_fd = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
		return fail(err, errno, "cannot watch for signals");
	if (has_lasting_steps(plan) &&
	    (init->mounts_fd = openat(launch->proc_fd, "self/mountinfo", O_RDONLY | O_CLOEXEC)) < 0)
		return fail(err, errno, "cannot watch the mounts");
	if (plan->tier == TIER_LANDLOCK && prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) < 0)
		return fail(err, errno, "cannot become a subreaper");
	bool walks_tree =
		plan->tier == TIER_LANDLOCK || plan->limits.memory_bytes || plan->limits.processes;
	if (walks_tree && faccessat(launch->proc_fd, "thread-self/children", R_OK, 0) < 0)
		return fail(err, errno, "cannot follow processes without CONFIG_PROC_CHILDREN");
	if (plan->sync_fd >= 0 && fcntl(plan->sync_fd, F_SETFD, FD_CLOEXEC) < 0)
		return fail(err, errno, "cannot keep descriptor %d", plan->sync_fd);
	VEC_EACH(path, &plan->lock_files)
		if (lock_file(init, *path, err) < 0)
			return -1;
	init->aftercare = aftercare_begin(launch->arena, plan, launch->channel, err);
	return init->aftercare ? 0 : -1;
}

/* The caller must see the end of a pipe once the command has closed it. */
static void close_inherited(struct init *init)
{
	const struct launch *launch = init->launch;
	const struct originals *originals = init->plan->originals;
	const int own[] = {
		launch->channel,     launch->proc_fd,	     launch->terminal.fd,
		init->signal_fd,     init->mounts_fd,	     init->plan->sync_fd,
		init->view->root_fd, init->view->scratch_fd, limits_fd(launch->limiter)
	};

	ARRAY_EACH(fd, own)
		VEC_PUSH(launch->arena, &init->own_fds, *fd);
	if (originals) {
		VEC_PUSH(launch->arena, &init->own_fds, originals->directory_fd);
		VEC_PUSH(launch->arena, &init->own_fds, originals->lock_fd);
		VEC_PUSH(launch->arena, &init->own_fds, originals->own_fd);
	}
	VEC_EACH(placeholder, &init->plan->placeholders)
		VEC_PUSH(launch->arena, &init->own_fds, placeholder->lock_fd);
	fd_close_others(init->own_fds.items, init->own_fds.count);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fd != init->plan->sync_fd)
			close(fd);
}

/*
 * Init keeps its capabilities, its descriptors and the caller's environment, so the command must
 * not trace it. Having more capabilities sees to that, and leaves our namespaces open for the
 * caller to join; a supervised init is closed to everyone.
 */
static int shield(const struct plan *plan, struct error *err)
{
	bool traceable = plan->capabilities >> CAP_SYS_PTRACE & 1;

	if ((plan->supervised || traceable) && prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0)
		return fail(err, errno, "cannot shield the sandbox's init");
	return 0;
}

static pid_t spawn(const struct launch *launch)
{
	/* NOLINTBEGIN(*vfork*,*Vfork*): it shares our memory, and we wait until it executes. */
	pid_t pid = vfork();

	if (pid == 0)
		command_execute(launch);
	/* NOLINTEND(*vfork*,*Vfork*) */
	return pid;
}

int init_run(struct launch *launch, struct view *view, struct error *err)
{
	const struct plan *plan = launch->plan;
	struct init init = { launch, plan, view, .mounts_fd = -1 };

	if (prepare(&init, err) < 0)
		return -1;
	/* We cannot make our own, since the plan's relay is in the supervisor's memory alone. */
	if (launch->outlined && !netns_enter(plan, &launch->network_link))
		return fail(err, 0, "cannot join the network namespace");
	if (shield(plan, err) < 0) /* Only now, since it would keep out the network's helper. */
		return -1;
	if (plan->argv && (init.command = spawn(launch)) < 0)
		return fail(err, errno, "cannot start the command");
	int lifeline = plan->entrance ? plan->entrance->fds[ENTRANCE_LIFELINE] : -1;
	if (!plan->argv && (lifeline = entrance_open(launch, view, err)) < 0)
		return -1;
	VEC_PUSH(launch->arena, &init.own_fds, lifeline);
	init.group = launch->terminal.command_leads ? init.command : getpgrp();
	init.command_runs = init.has_children = true;
	init.next_upkeep_ms = clock_ms() + UPKEEP_MS / 10;
	close_inherited(&init);
	if (!plan->argv)
		run_without_command(&init, lifeline);
	else if (plan->entrance)
		run_joined(&init);
	else
		(plan->supervised ? run_supervised : run_unsupervised)(&init);
	view_abandon(view);
	_exit(sandbox_exit_code(init.result.status));
}
