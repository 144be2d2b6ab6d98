#include "runtime/named/keeper.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/fd.h"
#include "ns/entrance.h"
#include "runtime/cli/say.h"
#include "runtime/named/wire.h"
#include "runtime/network/network.h"
#include "runtime/run/session.h"

enum { FIRST_JOIN_MS = 1000 };

struct keeper {
	struct session session;
	struct greeting greeting;
	struct entrance entrance;
	int directory_fd, listener, events_fd, timer_fd;
	int lines_fd; /* The other end of our stderr. */
	struct stat users, mounts; /* Our namespaces. */
	VEC(int) commands; /* A connection for each one that runs. */
};

static int watch(const struct keeper *keeper, int fd)
{
	struct epoll_event event = { EPOLLIN, .data.fd = fd };

	return epoll_ctl(keeper->events_fd, EPOLL_CTL_ADD, fd, &event);
}

static void set_timer(const struct keeper *keeper, uint64_t ms)
{
	struct itimerspec once = { .it_value = { (time_t)(ms / 1000),
						 (long)(ms % 1000) * 1000000 } };

	timerfd_settime(keeper->timer_fd, 0, &once, NULL);
}

static void note_use(struct keeper *keeper)
{
	keeper->greeting.commands = (unsigned)keeper->commands.count;
	keeper->greeting.last_used_ms = clock_ms();
	set_timer(keeper, keeper->commands.count ? 0 : keeper->greeting.idle_ms);
}

/* From here on, the name starts a new sandbox. */
static void give_up_name(struct keeper *keeper)
{
	if (keeper->listener < 0)
		return;
	unlinkat(keeper->directory_fd, keeper->session.settings->name, 0);
	epoll_ctl(keeper->events_fd, EPOLL_CTL_DEL, keeper->listener, NULL);
	fd_release(&keeper->listener);
}

static void stop(struct keeper *keeper)
{
	give_up_name(keeper);
	sandbox_stop(keeper->session.sandbox);
}

static bool shares_namespace(pid_t pid, const char *kind, const struct stat *ours)
{
	char path[32];
	struct stat theirs;

	snprintf(path, sizeof path, "/proc/%d/ns/%s", pid, kind);
	return stat(path, &theirs) == 0 && theirs.st_ino == ours->st_ino;
}

/*
 * A process in a sandbox has our uid too, but another user namespace. Root's sandboxes may do
 * without one, and so whoever joins must have our mounts as well.
 */
static bool may_ask(const struct keeper *keeper, int fd, char request)
{
	struct ucred peer = { 0 };

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0 &&
	       peer.uid == geteuid() && shares_namespace(peer.pid, "user", &keeper->users) &&
	       (request != REQUEST_JOIN || shares_namespace(peer.pid, "mnt", &keeper->mounts));
}

static void pass_lines_on(const struct keeper *keeper)
{
	char line[4096];

	for (ssize_t length; (length = read(keeper->lines_fd, line, sizeof line)) > 0;)
		VEC_EACH(command, &keeper->commands)
			fd_send(*command, line, (size_t)length, NULL, 0);
}

static bool forget_command(struct keeper *keeper, int fd)
{
	VEC_EACH(command, &keeper->commands)
		if (*command == fd) {
			network_flush(keeper->session.network);
			pass_lines_on(keeper);
			*command = keeper->commands.items[--keeper->commands.count];
			note_use(keeper);
			return true;
		}
	return false;
}

static void answer(struct keeper *keeper, int fd)
{
	AUTO_FD int connection = fd;
	struct greeting greeting = keeper->greeting;
	char request = 0;

	if (forget_command(keeper, fd) || read(fd, &request, 1) != 1)
		return;
	if (!may_ask(keeper, fd, request)) {
		greeting = (struct greeting){ PACKAGE_VERSION };
		error_add(&greeting.failure, 0,
			  "only its owner can reach it, from outside any sandbox");
	}
	bool refused = greeting.failure.text[0], joins = request == REQUEST_JOIN && !refused;
	if (joins && entrance_is_ending(&keeper->entrance, NULL))
		give_up_name(keeper);
	if (joins && keeper->listener < 0)
		return;
	if (joins)
		network_forget(keeper->session.network);
	if (fd_send(fd, &greeting, sizeof greeting, keeper->entrance.fds,
		    joins ? ENTRANCE_FDS : 0) < 0)
		return;
	if (joins) {
		VEC_PUSH(keeper->session.arena, &keeper->commands, fd_take(&connection));
		note_use(keeper);
	} else if (request == REQUEST_STOP && !refused) {
		/* The connection stays open until we exit, which is what the client waits for. */
		epoll_ctl(keeper->events_fd, EPOLL_CTL_DEL, fd_take(&connection), NULL);
		stop(keeper);
	}
}

static void handle(struct keeper *keeper, int fd)
{
	if (fd == keeper->timer_fd) {
		set_timer(keeper, 0);
		stop(keeper);
	} else if (fd == keeper->lines_fd) {
		pass_lines_on(keeper);
	} else if (fd != keeper->listener) {
		answer(keeper, fd);
	} else {
		AUTO_FD int connection = accept4(fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
		if (connection >= 0 && watch(keeper, connection) == 0)
			fd_take(&connection);
	}
}

static bool serve(void *context)
{
	struct keeper *keeper = context;
	struct epoll_event event;

	if (epoll_wait(keeper->events_fd, &event, 1, 0) == 1)
		handle(keeper, event.data.fd);
	return true;
}

/* The limit covers each command's connection, and the descriptors that are on their way to it. */
static void allow_many_files(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

/* Lets go of everything that the first command's caller might wait on. */
static int detach(struct keeper *keeper)
{
	int lines[2];

	if (setsid() < 0 ||
	    fd_close_others((int[]){ keeper->directory_fd, keeper->listener }, 2) < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, lines) < 0)
		return -1;
	AUTO_FD int stderr_fd = lines[0];
	AUTO_FD int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	keeper->lines_fd = lines[1];
	keeper->events_fd = epoll_create1(EPOLL_CLOEXEC);
	keeper->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (dup2(null_fd, STDIN_FILENO) < 0 || dup2(null_fd, STDOUT_FILENO) < 0 ||
	    dup2(stderr_fd, STDERR_FILENO) < 0 || watch(keeper, keeper->listener) < 0 ||
	    watch(keeper, keeper->timer_fd) < 0 || watch(keeper, keeper->lines_fd) < 0)
		return -1;
	return 0;
}

/* Everyone who is waiting to join hears why there is no sandbox. */
static void tell_failure(struct keeper *keeper)
{
	unlinkat(keeper->directory_fd, keeper->session.settings->name, 0);
	for (int fd; (fd = accept4(keeper->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;)
		answer(keeper, fd);
}

static void keep(struct keeper *keeper)
{
	struct session *session = &keeper->session;
	struct error *failure = &keeper->greeting.failure;

	allow_many_files();
	if (stat("/proc/self/ns/user", &keeper->users) < 0 ||
	    stat("/proc/self/ns/mnt", &keeper->mounts) < 0 || detach(keeper) < 0)
		error_add(failure, errno, "cannot detach its keeper");
	else if ((session->record =
			  record_open(session->arena, session->settings->trace_context, failure)) &&
		 session_start(session, failure) == 0)
		sandbox_await_entrance(session->sandbox, &keeper->entrance, say_line, failure);
	if (failure->text[0]) {
		tell_failure(keeper);
	} else {
		(void)!chdir("/");
		keeper->greeting.pid = getpid();
		keeper->greeting.started_ms = clock_ms();
		set_timer(keeper, FIRST_JOIN_MS + keeper->greeting.idle_ms);
		sandbox_watch(session->sandbox, keeper->events_fd, serve, keeper);
	}
	if (session->sandbox) {
		session_finish(session, say_line, &(struct error){ 0 });
		sandbox_close(session->sandbox);
	}
	if (!failure->text[0])
		give_up_name(keeper);
}

int keeper_start(struct arena *arena, const struct run_settings *settings, int directory_fd,
		 int listener, struct error *err)
{
	struct run_settings own = *settings;
	struct keeper keeper = { { arena, &own },
				 wire_describe(settings),
				 .directory_fd = directory_fd,
				 .listener = listener };
	int status = 0;

	own.argv = NULL;
	own.limits.timeout_ms = 0;
	own.explain = EXPLAIN_NOTHING;
	pid_t between = fork();
	if (between == 0) {
		pid_t pid = fork();
		if (pid == 0)
			keep(&keeper);
		_exit(pid < 0 ? errno : 0);
	}
	if (between < 0)
		return fail(err, errno, "cannot start its keeper");
	waitpid(between, &status, 0);
	return status ? fail(err, WEXITSTATUS(status), "cannot start its keeper") : 0;
}
