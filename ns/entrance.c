#include "ns/entrance.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "ns/channel.h"
#include "ns/init.h"
#include "ns/rules.h"
#include "ns/view/mend.h"

/* The user namespace comes first, since it gives the right to join the others. */
static const struct {
	int flag;
	char name[8];
} namespaces[ENTRANCE_NAMESPACES] = {
	{ CLONE_NEWUSER, "user" }, { CLONE_NEWPID, "pid" },	  { CLONE_NEWNET, "net" },
	{ CLONE_NEWIPC, "ipc" },   { CLONE_NEWCGROUP, "cgroup" }, { CLONE_NEWNS, "mnt" },
};

int entrance_open(const struct launch *launch, const struct view *view, struct error *err)
{
	const struct message message = { MESSAGE_ENTRANCE };
	struct entrance entrance;
	int lifeline[2];

	if (netns_await(launch->plan, launch->network_link, err) < 0)
		return -1;
	for (size_t i = 0; i < ENTRANCE_NAMESPACES; i++) {
		const char *path = path_join(launch->arena, "self/ns", namespaces[i].name);
		if ((entrance.fds[i] = openat(launch->proc_fd, path, O_RDONLY | O_CLOEXEC)) < 0)
			return fail(err, errno, "cannot open the %s namespace", namespaces[i].name);
	}
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, lifeline) < 0)
		return fail(err, errno, "cannot create a socket pair");
	entrance.fds[ENTRANCE_SCRATCH] = view->scratch_fd;
	entrance.fds[ENTRANCE_LIFELINE] = lifeline[0];
	if (fd_send(launch->channel, &message, sizeof message, entrance.fds, ENTRANCE_FDS) < 0)
		return fail(err, errno, "cannot hand over the sandbox's namespaces");
	return lifeline[1];
}

void entrance_announce_end(int lifeline, const char *limit)
{
	fd_send(lifeline, limit ? limit : "", limit ? strlen(limit) + 1 : 1, NULL, 0);
}

bool entrance_is_ending(const struct entrance *entrance, const char **limit)
{
	static const char limits[][12] = { "memory", "processes" };
	char said[sizeof *limits + 1] = "";

	/* Only a peek, since every joined command reads the same socket. */
	if (recv(entrance->fds[ENTRANCE_LIFELINE], said, sizeof *limits, MSG_PEEK | MSG_DONTWAIT) <
	    0)
		return false;
	ARRAY_EACH(name, limits)
		if (limit && text_equal(said, *name))
			*limit = *name;
	return true;
}

static int enter(struct launch *launch, struct view *view, struct error *err)
{
	const struct plan *plan = launch->plan;

	/* Our child is in reach of the sandbox's processes before it has executed the command. */
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0 ||
	    (launch->terminal.out_of_reach ? setsid() : setpgid(0, 0)) < 0)
		return fail(err, errno, "cannot prepare to join the sandbox");
	if ((view->proc_fd = launch->proc_fd = open("/proc", O_PATH | O_CLOEXEC)) < 0)
		return fail(err, errno, "cannot open /proc");
	for (size_t i = 0; i < ENTRANCE_NAMESPACES; i++)
		if ((namespaces[i].flag & (plan->unshare | CLONE_NEWNS)) &&
		    setns(plan->entrance->fds[i], namespaces[i].flag) < 0)
			return fail(err, errno, "cannot join the %s namespace", namespaces[i].name);
	if (unshare(CLONE_NEWUTS) < 0) /* The mark by which TREE_JOINED knows our orphans. */
		return fail(err, errno, "cannot create new namespace");
	view->scratch_fd = plan->entrance->fds[ENTRANCE_SCRATCH];
	if (setup_await_plan(launch, view, err) < 0 ||
	    view_catch_up(view, &launch->added_guards, err) < 0)
		return -1;
	return rules_for_plan(launch->arena, launch->plan, &launch->ruleset, err);
}

void entrance_join(struct launch *launch)
{
	struct view view = { launch->arena, launch->plan, .root_fd = -1 };
	struct error err = { 0 };

	launch->umask = umask(0);
	channel_send(launch->channel, &(struct message){ MESSAGE_TIER_WORKS });
	if (enter(launch, &view, &err) == 0)
		init_run(launch, &view, &err);
	channel_abort(launch->channel, SANDBOX_FAILED, &err);
}
