#include "ns/observe.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "base/file.h"
#include "ns/observe_call.h"
#include "seccomp/filters.h"

/* The system's header is often older than the kernel. */
enum {
	FLAG_WAIT_KILLABLE = 1 << 5, /* Linux 5.19 */
	LISTENER_WAKES_IN_PLACE = 1, /* Linux 6.6 */
};
#define IOCTL_SET_LISTENER_FLAGS _IOW('!', 4, uint64_t)

static int load(const struct sock_fprog *program, unsigned flags)
{
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			    SECCOMP_FILTER_FLAG_NEW_LISTENER | flags, program);
}

int observe_load(const struct sock_fprog *program, int socket_fd, struct error *err)
{
	/* With this flag, no signal interrupts a call that the observer has picked up. */
	int listener = load(program, FLAG_WAIT_KILLABLE);

	if (listener < 0 && errno == EINVAL)
		listener = load(program, 0);
	int refusal = listener < 0 ? errno : 0;
	/* The run goes on without a filter, but never with one that nobody answers. */
	if (fd_send(socket_fd, &refusal, sizeof refusal, &listener, !refusal) < 0 && !refusal)
		return fail(err, errno, "cannot pass on the filter's listener");
	return 0;
}

/* Returns -1 if there is none. */
static int receive_listener(int socket_fd, int *refusal)
{
	size_t count = 1;
	int listener = -1;

	return fd_receive(socket_fd, refusal, sizeof *refusal, &listener, &count) > 0 && count
		       ? listener
		       : -1;
}

/* Continues one call, after showing it to the observer. False at the end. */
static bool answer(int listener, struct observer *observer, int timeout_ms)
{
	struct pollfd waiting = { listener, POLLIN };
	struct seccomp_notif call = { 0 };

	/* Before Linux 6.11, receiving would wait for ever once the last process has gone. */
	if (poll(&waiting, 1, timeout_ms) <= 0 || !(waiting.revents & POLLIN))
		return !(waiting.revents & (POLLHUP | POLLNVAL));
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
		return errno == ENOENT || errno == EINTR;
	observe_call(observer, &call);
	struct seccomp_notif_resp reply = { call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };
	(void)TEMP_FAILURE_RETRY(ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply));
	return true;
}

/* Takes over when the supervisor ends, until the filter's last process has gone. */
static _Noreturn void run_heir(const struct observer *observer, int socket_fd)
{
	struct observer heir = { .overlay = observer->overlay,
				 .overlay_lock = -1,
				 .plan = observer->plan };
	sigset_t all;
	int unused = 0;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	(void)!chdir("/");
	fd_close_others(&socket_fd, 1);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		close(fd);
	int listener = receive_listener(socket_fd, &unused);
	receive_listener(socket_fd, &unused);
	while (listener >= 0 && answer(listener, &heir, -1))
		continue;
	_exit(0);
}

/* Background jobs stay in a joined sandbox, and their calls would fail with nobody to answer. */
static int start_heir(struct observer *observer, struct error *err)
{
	int ends[2], status = 0;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail(err, errno, "cannot create a socket pair");
	AUTO_FD int ours = ends[0];
	AUTO_FD int theirs = ends[1];
	pid_t between = fork();
	if (between == 0) {
		pid_t heir = fork();
		if (heir == 0)
			run_heir(observer, theirs);
		_exit(heir < 0 ? errno : 0);
	}
	if (between > 0)
		(void)TEMP_FAILURE_RETRY(waitpid(between, &status, 0));
	if (between < 0 || status)
		return fail(err, between < 0 ? errno : WEXITSTATUS(status), "cannot fork");
	observer->heir_fd = fd_take(&ours);
	return 0;
}

/* The kernel names processes to us by their numbers in our own PID namespace. */
static bool proc_is_ours(struct arena *arena)
{
	const char *self = file_link(arena, AT_FDCWD, "/proc/self");

	return self && strtol(self, NULL, 10) == getpid();
}

static enum filter_name filter_for(const struct observer *observer)
{
	if (!observer->notice)
		return FILTER_OBSERVE_MOVES;
	return observer->skips_reads ? FILTER_OBSERVE_WRITES : FILTER_OBSERVE;
}

static int add_filter(struct arena *arena, struct observer *observer, struct plan *plan,
		      struct error *err)
{
	struct filter filter = { 0 };
	int ends[2];

	if (!proc_is_ours(arena))
		return fail(err, 0, "/proc belongs to another PID namespace");
	if (plan->entrance && start_heir(observer, err) < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail(err, errno, "cannot create a socket pair");
	observer->fd = ends[0];
	observer->senders_fd = filter.listener_to = ends[1];
	VEC_PUSH(arena, &plan->outer_fds, observer->fd);
	if (observer->heir_fd >= 0)
		VEC_PUSH(arena, &plan->outer_fds, observer->heir_fd);
	/* First, since a caller's filter need allow nothing but exec. */
	filter.code = filter_code(filter_for(observer), &filter.bytes);
	VEC_PUSH(arena, &plan->filters, filter);
	memmove(plan->filters.items + 1, plan->filters.items,
		(plan->filters.count - 1) * sizeof filter);
	plan->filters.items[0] = filter;
	return 0;
}

void observe_prepare(struct arena *arena, struct observer *observer, struct plan *plan)
{
	observer->plan = plan;
	observer->fd = observer->senders_fd = observer->heir_fd = -1;
	if (plan->argv && (observer->notice || observer->overlay))
		add_filter(arena, observer, plan, &observer->trouble);
}

/* The listener takes the socket's number, so that whoever watches that needs no telling. */
static bool adopt_listener(struct observer *observer)
{
	int refusal = 0;
	AUTO_FD int listener = receive_listener(observer->fd, &refusal);

	if (refusal == EBUSY)
		error_add(&observer->trouble, 0,
			  "another program already listens to these system calls");
	else if (refusal)
		error_add(&observer->trouble, refusal, "the kernel refuses a seccomp listener");
	if (listener < 0 || dup3(listener, observer->fd, O_CLOEXEC) < 0)
		return false;
	/* Handing the processor back and forth is much quicker than waking another. */
	ioctl(listener, IOCTL_SET_LISTENER_FLAGS, (unsigned long)LISTENER_WAKES_IN_PLACE);
	if (observer->heir_fd >= 0)
		fd_send(observer->heir_fd, &refusal, sizeof refusal, &listener, 1);
	return observer->listening = true;
}

static bool serve(void *context)
{
	struct observer *observer = context;

	return observer->listening ? answer(observer->fd, observer, 0) : adopt_listener(observer);
}

void observe_begin(struct observer *observer, struct sandbox *sandbox)
{
	fd_release(&observer->senders_fd);
	if (observer->fd >= 0)
		sandbox_watch(sandbox, observer->fd, serve, observer);
}

void observe_end(struct observer *observer)
{
	fd_release(&observer->fd);
	fd_release(&observer->senders_fd);
	fd_release(&observer->heir_fd);
}
