#include "ns/netns.h"

#include <linux/sockios.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "ns/relay/relay.h"

/* Any socket leads to its network namespace, and can set up the interfaces there. */
static int open_socket(void)
{
	return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
}

/* Makes the network namespace that we and the socket are in ready for use. */
static int furnish_network(const struct plan *plan, int socket_fd, struct error *err)
{
	struct ifreq request = { .ifr_name = "lo",
				 .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING };

	if (socket_fd < 0 || ioctl(socket_fd, SIOCSIFFLAGS, &request) < 0)
		return fail(err, errno, "cannot bring up the loopback interface");
	return plan->relay ? relay_enter(plan->relay, err) : 0;
}

/*
 * Makes a network namespace for the child, and sends it a socket from there. How the furnishing
 * went follows, so that the child can go on meanwhile. Returns an errno if nothing was sent.
 */
static int send_network(const struct plan *plan, pid_t child, int link)
{
	AUTO_FD int child_fd = (int)syscall(SYS_pidfd_open, child, 0);
	struct error outcome = { 0 };

	if (setns(child_fd, CLONE_NEWUSER) < 0 || unshare(CLONE_NEWNET) < 0)
		return errno;
	AUTO_FD int fd = open_socket();
	if (fd < 0 || fd_send(link, "", 1, &fd, 1) < 0)
		return errno;
	furnish_network(plan, fd, &outcome);
	fd_send(link, &outcome, sizeof outcome, NULL, 0);
	return 0;
}

int netns_send(const struct plan *plan, pid_t child, int network_link)
{
	int status = 0;

	if (network_link < 0 || !(plan->unshare & CLONE_NEWNET))
		return 0;
	/* In a process of its own, so that we stay in our namespaces. */
	/* NOLINTBEGIN(*vfork*,*Vfork*): it shares our memory, and we wait until it exits. */
	pid_t helper = vfork();
	if (helper == 0)
		_exit(send_network(plan, child, network_link));
	/* NOLINTEND(*vfork*,*Vfork*) */
	if (helper < 0)
		return errno;
	(void)TEMP_FAILURE_RETRY(waitpid(helper, &status, 0));
	return WEXITSTATUS(status);
}

int netns_furnish(const struct plan *plan, struct error *err)
{
	AUTO_FD int socket_fd = open_socket();

	return furnish_network(plan, socket_fd, err);
}

/* With capabilities, the command could trace the helper. It is gone once the link ends. */
static void close_link(const struct plan *plan, int *link)
{
	while (plan->capabilities && TEMP_FAILURE_RETRY(read(*link, &(char){ 0 }, 1)) > 0)
		;
	fd_release(link);
}

bool netns_enter(const struct plan *plan, int *network_link)
{
	AUTO_FD int socket_fd = -1;
	size_t count = 1;

	if (!(plan->unshare & CLONE_NEWNET))
		fd_release(network_link);
	if (*network_link < 0)
		return true;
	fd_receive(*network_link, &(char){ 0 }, 1, &socket_fd, &count);
	AUTO_FD int namespace_fd = count ? ioctl(socket_fd, SIOCGSKNS) : -1;
	return namespace_fd >= 0 && setns(namespace_fd, CLONE_NEWNET) == 0;
}

int netns_make_own(const struct plan *plan, int *network_link, struct error *err)
{
	close_link(plan, network_link);
	if (unshare(CLONE_NEWNET) < 0)
		return fail(err, errno, "cannot create new namespace");
	return netns_furnish(plan, err);
}

int netns_await(const struct plan *plan, int network_link, struct error *err)
{
	if (network_link < 0)
		return 0;
	if (TEMP_FAILURE_RETRY(read(network_link, err, sizeof *err)) != sizeof *err)
		error_add(err, 0, "the network namespace was never made ready");
	close_link(plan, &network_link);
	return err->text[0] ? -1 : 0;
}
