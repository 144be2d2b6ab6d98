#include "runtime/named/join.h"

#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "ns/cores.h"
#include "runtime/named/keeper.h"
#include "runtime/named/wire.h"

enum { ATTEMPTS_MAX = 5 };

static bool nobody_listens(void)
{
	return errno == ENOENT || errno == ECONNREFUSED;
}

/* Under the directory's lock, so that of two racing starts one becomes a join. */
static int start_keeper(struct session *session, int directory_fd, struct error *err)
{
	const char *name = session->settings->name;
	AUTO_FD int listener = -1;

	if (flock(directory_fd, LOCK_EX) < 0)
		return fail(err, errno, "cannot lock its directory");
	AUTO_FD int fd = wire_request(directory_fd, name, REQUEST_JOIN);
	if (fd < 0 && nobody_listens()) {
		unlinkat(directory_fd, name, 0); /* Left by a keeper that was killed. */
		if ((listener = wire_listen(directory_fd, name)) >= 0)
			fd = wire_request(directory_fd, name, REQUEST_JOIN);
	}
	int code = errno;
	flock(directory_fd, LOCK_UN);
	if (fd < 0)
		return fail(err, code, "cannot reach it");
	if (listener >= 0 &&
	    keeper_start(session->arena, session->settings, directory_fd, listener, err) < 0)
		return -1;
	return fd_take(&fd);
}

/* Returns 0 if the keeper has ended. While connected, we count as a running command. */
static int hear_keeper(struct session *session, struct error *err)
{
	const struct run_settings *settings = session->settings;
	struct entrance *entrance = arena_alloc(session->arena, sizeof *entrance);
	struct greeting ours = wire_describe(settings), theirs;
	int heard = wire_await_greeting(session->keeper_fd, &theirs, entrance, err);

	if (heard <= 0)
		return heard;
	session->entrance = entrance;
	if (memcmp(ours.identity, theirs.identity, sizeof ours.identity) != 0)
		return fail(
			err, 0,
			"it has different grants (%s in %s) from these (%s in %s); repeat its own, or run: linux-sandbox stop %s",
			theirs.grants, theirs.workspace, ours.grants, ours.workspace,
			settings->name);
	return 1;
}

static void hang_up(struct session *session)
{
	for (size_t i = 0; session->entrance && i < ENTRANCE_FDS; i++)
		close(session->entrance->fds[i]);
	session->entrance = NULL;
	fd_release(&session->keeper_fd);
}

static int reach_keeper(struct session *session, struct error *err)
{
	AUTO_FD int directory_fd = wire_open_directory(session->arena, err);

	/* A keeper may end just as we reach it. */
	for (int attempt = 0; directory_fd >= 0 && attempt < ATTEMPTS_MAX; attempt++) {
		hang_up(session);
		int fd = wire_request(directory_fd, session->settings->name, REQUEST_JOIN);
		if (fd < 0 && (fd = start_keeper(session, directory_fd, err)) < 0)
			return -1;
		session->keeper_fd = fd;
		int heard = hear_keeper(session, err);
		if (heard)
			return heard;
	}
	return directory_fd < 0 ? -1 : fail(err, 0, "its keeper keeps ending");
}

void join_knock(struct session *session, const char *name)
{
	struct error ignored = { 0 };
	bool worthwhile = cores_are_several() && wire_check_name(name, &ignored) == 0;
	AUTO_FD int directory_fd = worthwhile ? wire_open_directory(session->arena, &ignored) : -1;

	session->keeper_fd = directory_fd < 0 ? -1 : wire_request(directory_fd, name, REQUEST_JOIN);
}

void join_anticipate(struct session *session)
{
	if (session->keeper_fd >= 0 && hear_keeper(session, &(struct error){ 0 }) > 0)
		session_anticipate(session);
}

/* The keeper's lines are ready for the terminal. */
static bool repeat_line(void *connection)
{
	char line[4096];
	ssize_t length = read(*(int *)connection, line, sizeof line);

	return length > 0 && fd_write_all(STDERR_FILENO, line, (size_t)length) == 0;
}

int join_start(struct session *session, struct error *err)
{
	const struct run_settings *settings = session->settings;
	int *connection = &session->keeper_fd;

	if (wire_check_name(settings->name, err) < 0)
		return -1;
	if (settings->caller_plan)
		return fail(err, 0, "--name cannot be combined with bwrap's options");
	if (!session->sandbox && reach_keeper(session, err) < 0)
		return fail(err, 0, "the sandbox '%s'", settings->name);
	if (session_join(session, err) < 0)
		return -1;
	sandbox_watch(session->sandbox, *connection, repeat_line, connection);
	return 0;
}

void join_finish(struct session *session)
{
	if (session->settings->network == NETWORK_ALLOWLIST &&
	    shutdown(session->keeper_fd, SHUT_WR) == 0)
		while (repeat_line(&session->keeper_fd))
			;
}
