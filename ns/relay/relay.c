#include "ns/relay/relay.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "ns/relay/listen.h"
#include "ns/relay/porter.h"
#include "ns/relay/server/server.h"

/* Here, and not in the relay, so that a port in use stops the run before the command starts. */
static int bind_published(struct arena *arena, const struct relay_plan *plan,
			  struct server_sockets *sockets, struct error *err)
{
	static const int families[] = { AF_INET, AF_INET6 };

	VEC_EACH(port, &plan->published) {
		ARRAY_EACH(family, families) {
			struct address address = address_localhost(*family);
			int fd = listen_on(&address, port->outside, LISTEN_ALONE);
			if (fd >= 0)
				VEC_PUSH(arena, &sockets->published, fd);
			else if (*family == AF_INET || errno == EADDRINUSE)
				return fail(err, errno, "cannot publish on the host's port %u",
					    port->outside);
		}
	}
	return 0;
}

static int make_pair(int *ours, int *theirs)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	*ours = ends[0];
	*theirs = ends[1];
	return 0;
}

static int start_processes(struct relay *relay, struct server_sockets *sockets)
{
	pid_t supervisor = getpid();

	if (relay->plan.published.count) {
		AUTO_FD int porter_end = -1;
		if (make_pair(&sockets->porter, &porter_end) < 0 || (relay->porter = fork()) < 0)
			return -1;
		if (relay->porter == 0)
			_exit(porter_run(porter_end, supervisor) < 0);
	}
	if (make_pair(&relay->control_fd, &sockets->control) < 0 || (relay->server = fork()) < 0)
		return -1;
	if (relay->server == 0)
		_exit(server_run(&relay->plan, sockets, supervisor) < 0);
	return 0;
}

int relay_start(struct relay *relay, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct server_sockets sockets = { .control = -1, .porter = -1 };
	int result = bind_published(&arena, &relay->plan, &sockets, err);

	if (result == 0 && start_processes(relay, &sockets) < 0)
		result = fail(err, errno, "cannot start the network relay");
	VEC_EACH(fd, &sockets.published)
		fd_release(fd);
	fd_release(&sockets.control);
	fd_release(&sockets.porter);
	if (result < 0)
		relay_stop(relay);
	return result;
}

/* The relay reads what the command sends, so what it says is checked like any other input. */
static void check_endpoint(struct endpoint *endpoint)
{
	struct endpoint claimed = *endpoint;

	if (endpoint_parse_host(claimed.host, strnlen(claimed.host, sizeof claimed.host), endpoint))
		*endpoint = (struct endpoint){ 0 };
}

bool relay_read_report(struct relay *relay, struct relay_report *out)
{
	struct pollfd control = { .fd = relay->control_fd, .events = POLLIN };

	if (TEMP_FAILURE_RETRY(poll(&control, 1, 2 * RELAY_FINISH_MS)) <= 0)
		return false;
	ssize_t got = recv(control.fd, out, sizeof *out, 0);
	/* A relay that ends with messages unread causes this error once, before its last words. */
	if (got < 0 && errno == ECONNRESET)
		got = recv(control.fd, out, sizeof *out, 0);
	if (got != sizeof *out)
		return false;
	check_endpoint(&out->target);
	check_endpoint(&out->missing);
	out->detail[sizeof out->detail - 1] = '\0';
	return true;
}

bool relay_has_report(const struct relay *relay)
{
	return poll(&(struct pollfd){ relay->control_fd, POLLIN }, 1, 0) > 0;
}

void relay_tell(struct relay *relay, enum relay_message message)
{
	send(relay->control_fd, &(char){ (char)message }, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void reap(pid_t *pid)
{
	if (*pid > 0) {
		kill(*pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(*pid, NULL, 0));
	}
	*pid = 0;
}

void relay_stop(struct relay *relay)
{
	fd_release(&relay->control_fd);
	reap(&relay->server);
	reap(&relay->porter);
}
