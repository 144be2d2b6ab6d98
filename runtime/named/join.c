#include "runtime/named/join.h"

#include <sys/file.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "base/text.h"
#include "ns/entrance.h"
#include "runtime/named/keeper.h"
#include "runtime/named/wire.h"

enum { ATTEMPTS_MAX = 5 };

static bool nobody_listens(void)
{
	return errno == ENOENT || errno == ECONNREFUSED;
}

/* Under the directory's lock, so that of two racing starts one becomes a join. */
static int call_or_start_keeper(struct session *session, struct error *err)
{
	const char *name = session->settings->name;
	AUTO_FD int directory_fd = wire_open_directory(session->arena, err);
	AUTO_FD int listener = -1;

	if (directory_fd < 0)
		return -1;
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

/* Returns 0 if the sandbox has ended. While connected, we count as a running command. */
static int hear_keeper(struct session *session, struct entrance *entrance, struct error *err)
{
	const struct run_settings *settings = session->settings;
	struct greeting ours = wire_describe(settings), theirs;
	int heard = wire_await_greeting(session->keeper_fd, &theirs, entrance, err);

	if (heard <= 0)
		return heard;
	/* The greeting may have waited while the user was asked for approval. */
	if (entrance_is_ending(entrance, NULL)) {
		ARRAY_EACH(fd, entrance->fds)
			fd_release(fd);
		return 0;
	}
	if (!text_equal(ours.identity.hex, theirs.identity.hex))
		return fail(
			err, 0,
			"it has different grants (%s in %s) from these (%s in %s); repeat its own, or run: linux-sandbox stop %s",
			theirs.grants, theirs.workspace, ours.grants, ours.workspace,
			settings->name);
	return 1;
}

/* A keeper may end just as we reach it. */
static int get_entrance(struct session *session, struct entrance *entrance, struct error *err)
{
	for (int attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
		if (session->keeper_fd < 0 &&
		    (session->keeper_fd = call_or_start_keeper(session, err)) < 0)
			return -1;
		int heard = hear_keeper(session, entrance, err);
		if (heard)
			return heard;
		fd_release(&session->keeper_fd);
	}
	return fail(err, 0, "its keeper keeps ending");
}

int join_knock(struct session *session, const char *name, struct error *err)
{
	if (wire_check_name(name, err) < 0)
		return -1;
	/* What fails here, join_start() tries again. */
	AUTO_FD int directory_fd = wire_open_directory(session->arena, &(struct error){ 0 });
	session->keeper_fd = directory_fd < 0 ? -1 : wire_request(directory_fd, name, REQUEST_JOIN);
	return 0;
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
	struct entrance *entrance = arena_alloc(session->arena, sizeof *entrance);
	int *connection = &session->keeper_fd;

	if (settings->caller_plan)
		return fail(err, 0, "--name cannot be combined with bwrap's options");
	if (get_entrance(session, entrance, err) < 0)
		return fail(err, 0, "the sandbox '%s'", settings->name);
	if (session_join(session, entrance, err) < 0)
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
