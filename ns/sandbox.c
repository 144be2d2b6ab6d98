/* The supervisor. */
#include "ns/sandbox.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "ns/channel.h"
#include "ns/cores.h"
#include "ns/entrance.h"
#include "ns/handover.h"
#include "ns/tree.h"

struct watcher {
	int fd;
	bool (*ready)(void *context);
	void *context;
};

struct sandbox {
	struct launch launch;
	pid_t pid;
	sigset_t held_signals; /* Between an outline and its plan, */
	int mounts_fd; /* as is the host's mountinfo. */
	VEC(struct watcher) watchers;

	/* While waiting. */
	void (*note)(const char *line);
	struct error *err;
	struct sandbox_result result;
	enum { STATE_RUNNING, STATE_SILENT, STATE_ENDED, STATE_LINGERING, STATE_CLOSED } state;
};

/* Signals wait in a queue from here on, so that none is lost or ends us halfway. */
static void hold_signals(struct launch *launch)
{
	struct sigaction inherited;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, launch->plan->supervised ? &all : NULL, &launch->signal_mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inherited);
	launch->ignores_children = inherited.sa_handler == SIG_IGN;
}

void sandbox_cancel(struct sandbox *sandbox)
{
	struct launch *launch = &sandbox->launch;

	if (sandbox->pid > 0 && kill(sandbox->pid, SIGKILL) == 0)
		waitpid(sandbox->pid, NULL, 0);
	limits_release(launch->limiter);
	fd_release(&sandbox->mounts_fd);
	fd_release(&launch->channel);
	fd_release(&launch->network_link);
	fd_release(&launch->terminal.fd);
	if (launch->ignores_children)
		signal(SIGCHLD, SIG_IGN);
	sigprocmask(SIG_SETMASK, &launch->signal_mask, NULL);
}

static int follow_parent(const struct plan *plan, pid_t parent, struct error *err)
{
	if (plan->die_with_parent && prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0)
		return fail(err, errno, "cannot ask to die with the parent");
	if (plan->die_with_parent && getppid() != parent)
		return fail(err, 0, "the parent has exited");
	/* Should init be killed, the command's processes come to us. */
	if (plan->tier == TIER_LANDLOCK && prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) < 0)
		return fail(err, errno, "cannot become a subreaper");
	return 0;
}

static int start_child(struct sandbox *sandbox, struct error *err)
{
	struct launch *launch = &sandbox->launch;
	pid_t parent = getppid();
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail(err, errno, "cannot create a socket pair");
	launch->channel = ends[0];
	if (!launch->plan->entrance)
		sandbox->pid = namespaces_fork(launch->plan, &launch->network_link, err);
	else if ((sandbox->pid = fork()) < 0)
		error_add(err, errno, "cannot fork");
	if (sandbox->pid == 0) {
		close(ends[0]);
		launch->channel = ends[1];
		VEC_EACH(fd, &launch->plan->outer_fds)
			close(*fd);
		if (launch->plan->outline)
			handover_send_mounts(launch->channel);
		(launch->plan->entrance ? entrance_join : setup_run)(launch);
	}
	close(ends[1]);
	if (sandbox->pid < 0)
		return -1;
	if (launch->plan->outline || launch->network_link >= 0)
		cores_move_away(sandbox->pid);
	return follow_parent(launch->plan, parent, err);
}

static int send_network(struct sandbox *sandbox, struct error *err)
{
	struct launch *launch = &sandbox->launch;
	int code = netns_send(launch->plan, sandbox->pid, launch->network_link);

	/* The child would fail too, but only after we had taken the tier to work. */
	if (code == ENOSPC || (code && launch->outlined))
		return fail(err, code, "cannot create new namespace");
	fd_release(&launch->network_link);
	return 0;
}

static int await_tier(const struct launch *launch, struct error *err)
{
	struct message first;

	if (!channel_receive(launch->channel, &first))
		return fail(err, 0, "the sandbox died while it was being set up");
	if (first.kind == MESSAGE_TIER_WORKS)
		return 0;
	*err = first.error;
	return -1;
}

struct sandbox *sandbox_start(struct arena *arena, const struct plan *plan, struct error *err)
{
	struct sandbox *sandbox = arena_alloc(arena, sizeof *sandbox);
	struct launch *launch = &sandbox->launch;

	*launch = (struct launch){ arena,
				   plan,
				   .channel = -1,
				   .terminal.fd = -1,
				   .network_link = -1,
				   .outside = { geteuid(), getegid() },
				   .outlined = plan->outline };
	sandbox->mounts_fd = -1;
	launch->limiter = limits_prepare(arena, plan);
	if (plan->supervised && !plan->new_session)
		launch->terminal = terminal_open(plan);
	hold_signals(launch);
	if (start_child(sandbox, err) < 0 ||
	    (!plan->outline && !plan->hold &&
	     (send_network(sandbox, err) < 0 || await_tier(launch, err) < 0))) {
		sandbox_cancel(sandbox);
		return NULL;
	}
	if (plan->outline) /* Planning can hang on a file system, and Ctrl-C must end that. */
		sigprocmask(SIG_SETMASK, &launch->signal_mask, &sandbox->held_signals);
	return sandbox;
}

char *sandbox_take_mounts(struct sandbox *sandbox)
{
	return handover_receive_mounts(sandbox->launch.arena, sandbox->launch.channel,
				       &sandbox->mounts_fd);
}

int sandbox_complete(struct sandbox *sandbox, const struct plan *plan, struct error *err)
{
	struct launch *launch = &sandbox->launch;

	launch->plan = plan;
	sigprocmask(SIG_SETMASK, &sandbox->held_signals, NULL);
	if (terminal_was_lost(&launch->terminal))
		return fail(err, 0, "the job has been moved to the background");
	/* The child's copy of them would lack what the planning has made an automounter mount. */
	if (poll(&(struct pollfd){ sandbox->mounts_fd, POLLPRI }, 1, 0) != 0)
		return fail(err, 0, "the host's mounts have changed");
	fd_release(&sandbox->mounts_fd);
	/* In this order, no failure comes after the command could have started. */
	if (await_tier(launch, err) < 0)
		return -1;
	if (handover_send(launch->arena, launch->channel, plan) < 0)
		return fail(err, errno, "cannot hand over the plan");
	return send_network(sandbox, err);
}

pid_t sandbox_pid(const struct sandbox *sandbox)
{
	return sandbox->pid;
}

void sandbox_release(struct sandbox *sandbox)
{
	channel_send(sandbox->launch.channel, &(struct message){ MESSAGE_RELEASE });
}

int sandbox_await_entrance(struct sandbox *sandbox, struct entrance *entrance,
			   void (*note)(const char *line), struct error *err)
{
	for (struct message message;; note(message.error.text)) {
		size_t count = ENTRANCE_FDS;
		if (fd_receive(sandbox->launch.channel, &message, sizeof message, entrance->fds,
			       &count) <= 0)
			return fail(err, 0, "the sandbox died while it was being set up");
		if (message.kind == MESSAGE_ENTRANCE)
			return 0;
		if (message.kind == MESSAGE_FAILED) {
			*err = message.error;
			return -1;
		}
	}
}

void sandbox_stop(struct sandbox *sandbox)
{
	channel_send(sandbox->launch.channel, &(struct message){ MESSAGE_STOP });
}

void sandbox_watch(struct sandbox *sandbox, int fd, bool (*ready)(void *context), void *context)
{
	VEC_PUSH(sandbox->launch.arena, &sandbox->watchers, { fd, ready, context });
}

static bool read_message(void *context)
{
	struct sandbox *sandbox = context;
	struct launch *launch = &sandbox->launch;
	struct message message;

	if (!channel_receive(launch->channel, &message)) {
		sandbox->state = STATE_SILENT;
	} else if (message.kind == MESSAGE_NOTE) {
		sandbox->note(message.error.text);
	} else if (message.kind == MESSAGE_FAILED) {
		sandbox->result.outcome = message.result.outcome;
		*sandbox->err = message.error;
	} else if (message.kind == MESSAGE_STOPPED) {
		terminal_command_stopped(&launch->terminal, launch->channel, message.signal,
					 message.resumptions);
	} else if (message.kind == MESSAGE_TERMINAL_SIGNAL) {
		terminal_echo(&launch->terminal, launch->channel, message.signal);
	} else if (message.kind == MESSAGE_ENDED || message.kind == MESSAGE_LINGERS) {
		message.result.outcome = sandbox->result.outcome;
		sandbox->result = message.result;
		sandbox->state = message.kind == MESSAGE_ENDED ? STATE_ENDED : STATE_LINGERING;
	}
	return true;
}

struct signal_source {
	struct launch *launch;
	int fd;
};

static bool read_signal(void *context)
{
	struct signal_source *source = context;
	struct signalfd_siginfo info;

	if (read(source->fd, &info, sizeof info) == sizeof info)
		terminal_pass_on(&source->launch->terminal, source->launch->channel, &info);
	return true;
}

static int watch_until_end(struct sandbox *sandbox)
{
	size_t count = sandbox->watchers.count;
	struct pollfd *fds = arena_alloc(sandbox->launch.arena, count * sizeof *fds);

	for (size_t i = 0; i < count; i++)
		fds[i] = (struct pollfd){ sandbox->watchers.items[i].fd, POLLIN };
	while (sandbox->state == STATE_RUNNING) {
		if (TEMP_FAILURE_RETRY(poll(fds, count, -1)) < 0)
			return -1;
		for (size_t i = 0; i < count; i++) {
			const struct watcher *watcher = &sandbox->watchers.items[i];
			if (fds[i].revents && !watcher->ready(watcher->context))
				fds[i].fd = -1;
		}
	}
	return 0;
}

/* The caller must see the end of a pipe once the sandbox has closed it. */
static void close_inherited(const struct launch *launch)
{
	VEC(int) kept = { 0 };

	VEC_PUSH(launch->arena, &kept, launch->channel);
	VEC_EACH(fd, &launch->plan->outer_fds)
		VEC_PUSH(launch->arena, &kept, *fd);
	fd_close_others(kept.items, kept.count);
}

static int supervise(struct sandbox *sandbox)
{
	struct signal_source signals = { &sandbox->launch, -1 };
	AUTO_FD int signal_fd = -1;
	sigset_t all;

	if (sandbox->launch.plan->inherit_fds)
		close_inherited(&sandbox->launch);
	if (sandbox->launch.plan->supervised) {
		sigfillset(&all);
		if ((signals.fd = signal_fd = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
			return -1;
		sandbox_watch(sandbox, signal_fd, read_signal, &signals);
	}
	sandbox_watch(sandbox, sandbox->launch.channel, read_message, sandbox);
	return watch_until_end(sandbox);
}

static void reap(struct sandbox *sandbox)
{
	const struct plan *plan = sandbox->launch.plan;
	struct rusage usage = { 0 };
	int status = 0;

	if (sandbox->state == STATE_LINGERING && !plan->die_with_parent)
		return;
	if (sandbox->state == STATE_LINGERING)
		kill(sandbox->pid, SIGKILL);
	if (sandbox->state == STATE_RUNNING) /* We can no longer supervise it. */
		fd_release(&sandbox->launch.channel);
	(void)TEMP_FAILURE_RETRY(wait4(sandbox->pid, &status, 0, &usage));
	if (sandbox->state != STATE_SILENT)
		return;
	/* Either the child was the command itself, or init was killed. */
	sandbox->result.status = status;
	tree_count_usage(&usage, &sandbox->result);
	if (plan->tier == TIER_LANDLOCK)
		tree_kill_adopted();
}

struct sandbox_result sandbox_wait(struct sandbox *sandbox, void (*note)(const char *line),
				   struct error *err)
{
	struct terminal *terminal = &sandbox->launch.terminal;
	struct sandbox_result *result = &sandbox->result;

	sandbox->note = note;
	sandbox->err = err;
	if (supervise(sandbox) < 0) {
		error_add(err, errno, "cannot supervise the sandbox");
		result->outcome = SANDBOX_FAILED;
	}
	if (sandbox->state != STATE_ENDED)
		reap(sandbox);
	/* Where the command leads the foreground group, nobody else hears the key. */
	bool unheard = terminal->command_leads && terminal->handed_over;
	result->interrupted = WIFSIGNALED(result->status) && WTERMSIG(result->status) == SIGINT &&
			      (terminal->interrupted || unheard);
	terminal_take_back(terminal);
	limits_release(sandbox->launch.limiter);
	return *result;
}

/* Reaping init here spares the nearest init a zombie. */
void sandbox_close(struct sandbox *sandbox)
{
	if (sandbox->state == STATE_ENDED)
		reap(sandbox);
	sandbox->state = STATE_CLOSED;
}

int sandbox_exit_code(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
