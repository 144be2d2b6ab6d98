#include "ns/namespaces.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "ns/cores.h"
#include "ns/netns.h"

static pid_t fork_with(int flags)
{
	return (pid_t)syscall(SYS_clone, flags, NULL, NULL, NULL, NULL);
}

/*
 * A PID namespace nests only in its creator's own, so a go-between that lives in the joined one
 * makes the child, as our child. The kernel tells us the child's number along with a socket.
 */
static pid_t fork_through_joined_pidns(int flags)
{
	int link[2], own[2], received = -1;
	struct ucred child = { .pid = -1 };
	size_t count = 1;
	char byte = 0;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) < 0)
		return -1;
	AUTO_FD int ours = link[0];
	AUTO_FD int theirs = link[1];
	pid_t between = fork_with(SIGCHLD);
	if (between == 0) {
		pid_t pid = fork_with(flags | CLONE_PARENT);
		if (pid != 0)
			_exit(pid < 0 ? errno : 0);
		if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, own) < 0 ||
		    fd_send(theirs, &byte, 1, own, 1) < 0)
			_exit(1);
		close(own[0]);
		close(own[1]);
		return 0;
	}
	int status = 0;
	fd_release(&theirs);
	if (between < 0 || waitpid(between, &status, 0) < 0)
		return -1;
	errno = WEXITSTATUS(status);
	if (status == 0 && fd_receive(ours, &byte, 1, &received, &count) > 0)
		getsockopt(received, SOL_SOCKET, SO_PEERCRED, &child, &(socklen_t){ sizeof child });
	fd_release(&received);
	return child.pid;
}

static pid_t fork_ahead_of_network(int flags, int *network_link)
{
	int link[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) < 0)
		return -1;
	AUTO_FD int ours = link[0];
	AUTO_FD int theirs = link[1];
	pid_t pid = fork_with(flags & ~CLONE_NEWNET);
	if (pid >= 0)
		*network_link = fd_take(pid ? &ours : &theirs);
	return pid;
}

/* A network namespace takes as long as all the mounts, so another core makes it meanwhile. */
static bool network_can_come_late(const struct plan *plan, int flags)
{
	const int both = CLONE_NEWUSER | CLONE_NEWNET;

	return (flags & both) == both && !plan->hold && plan->pidns_fd < 0 &&
	       (plan->outline || cores_are_several());
}

static int namespace_flags(const struct plan *plan)
{
	return plan->tier == TIER_NAMESPACES ? CLONE_NEWNS | plan->unshare : 0;
}

/* The parent has a plan to make, so the child creates all that it can. */
static int left_to_child(const struct plan *plan)
{
	const int later = CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP;

	return plan->outline ? namespace_flags(plan) & later : 0;
}

pid_t namespaces_fork(const struct plan *plan, int *network_link, struct error *err)
{
	int flags = SIGCHLD | (namespace_flags(plan) & ~left_to_child(plan));
	pid_t pid;

	*network_link = -1;
	if (plan->userns_fd >= 0 && setns(plan->userns_fd, CLONE_NEWUSER) < 0)
		return fail(err, errno, "cannot join the user namespace");
	if (plan->pidns_fd >= 0 && setns(plan->pidns_fd, CLONE_NEWPID) < 0)
		return fail(err, errno, "cannot join the PID namespace");
	if (network_can_come_late(plan, flags))
		pid = fork_ahead_of_network(flags, network_link);
	else if (plan->pidns_fd >= 0 && (flags & CLONE_NEWPID))
		pid = fork_through_joined_pidns(flags);
	else
		pid = fork_with(flags);
	return pid < 0 ? fail(err, errno, "cannot create new namespace") : pid;
}

int namespaces_create_rest(const struct plan *plan, struct error *err)
{
	if (left_to_child(plan) && unshare(left_to_child(plan)) < 0)
		return fail(err, errno, "cannot create new namespace");
	return 0;
}

static int write_setting(int proc_fd, const char *path, const char *value)
{
	AUTO_FD int fd = openat(proc_fd, path, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? -1 : fd_write_all(fd, value, strlen(value));
}

int namespaces_map_ids(const struct plan *plan, int proc_fd, struct identity outside,
		       struct error *err)
{
	char uids[32], gids[32];

	snprintf(uids, sizeof uids, "%u %u 1", plan->uid, outside.uid);
	snprintf(gids, sizeof gids, "%u %u 1", plan->gid, outside.gid);
	if (write_setting(proc_fd, "self/uid_map", uids) < 0)
		return fail(err, errno, "cannot set up uid map");
	if (write_setting(proc_fd, "self/setgroups", "deny") < 0 ||
	    write_setting(proc_fd, "self/gid_map", gids) < 0)
		return fail(err, errno, "cannot set up gid map");
	return 0;
}

int namespaces_furnish(const struct plan *plan, int network_link, struct error *err)
{
	if (plan->hostname && sethostname(plan->hostname, strlen(plan->hostname)) < 0)
		return fail(err, errno, "cannot set hostname to %s", plan->hostname);
	if (!(plan->unshare & CLONE_NEWNET) || network_link >= 0)
		return 0;
	return netns_furnish(plan, err);
}

/* Allows one more user namespace and uses it up. From inside it, the limit cannot be raised. */
static int disable_userns(const struct plan *plan, int proc_fd, struct error *err)
{
	struct identity outside = { geteuid(), getegid() };

	if (write_setting(proc_fd, "sys/user/max_user_namespaces", "1") < 0 ||
	    unshare(CLONE_NEWUSER) < 0)
		return fail(err, errno, "cannot disable user namespaces");
	return namespaces_map_ids(plan, proc_fd, outside, err);
}

int namespaces_seal(const struct plan *plan, int proc_fd, struct error *err)
{
	if (plan->final_userns_fd >= 0 && setns(plan->final_userns_fd, CLONE_NEWUSER) < 0)
		return fail(err, errno, "cannot join the second user namespace");
	/* In any namespace but a new one of ours, that limit would be somebody else's. */
	if (plan->disable_userns && (plan->unshare & CLONE_NEWUSER) &&
	    disable_userns(plan, proc_fd, err) < 0)
		return -1;
	if ((plan->disable_userns || plan->assert_userns_disabled) && unshare(CLONE_NEWUSER) == 0)
		return fail(err, 0,
			    "creation of new user namespaces was not disabled as requested");
	return 0;
}
