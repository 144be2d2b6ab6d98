/* The sandbox's first process, from its birth until it becomes init or the command. */
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "ns/channel.h"
#include "ns/handover.h"
#include "ns/init.h"
#include "ns/privilege.h"
#include "ns/rules.h"
#include "ns/view/mount.h"

static int await_release(const struct launch *launch, struct error *err)
{
	struct message message;

	if (launch->plan->hold && !channel_receive(launch->channel, &message))
		return fail(err, 0, "the supervisor has gone");
	return 0;
}

/* Out of the caller's group, a SIGKILL aimed at that group leaves us to clean up. */
static int leave_callers_group(const struct launch *launch)
{
	const struct plan *plan = launch->plan;

	if (plan->new_session || launch->terminal.out_of_reach)
		return setsid() < 0 ? -1 : 0;
	return plan->supervised ? setpgid(0, 0) : 0;
}

/* Everything that shows whether the host allows this tier. */
static int enter_tier(struct launch *launch, struct error *err)
{
	const struct plan *plan = launch->plan;

	if (plan->die_with_parent && !plan->supervised &&
	    (prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) < 0 || channel_is_closed(launch->channel)))
		return fail(err, 0, "cannot die with the parent");
	if (await_release(launch, err) < 0 || namespaces_create_rest(plan, err) < 0)
		return -1;
	if (leave_callers_group(launch) < 0)
		return fail(err, errno, "cannot leave the caller's process group");
	if ((launch->proc_fd = open("/proc", O_PATH | O_CLOEXEC)) < 0)
		return fail(err, errno, "cannot open /proc");
	if (plan->tier == TIER_LANDLOCK)
		return rules_for_plan(launch->arena, plan, &launch->ruleset, err);
	if ((plan->unshare & CLONE_NEWUSER) && !plan->caller_maps_ids &&
	    namespaces_map_ids(plan, launch->proc_fd, launch->outside, err) < 0)
		return -1;
	return view_isolate(plan, err);
}

int setup_await_plan(struct launch *launch, struct view *view, struct error *err)
{
	if (!launch->plan->outline)
		return 0;
	if (!launch->plan->entrance)
		view_anticipate(view);
	if (privilege_bound(launch->plan->capabilities, err) < 0)
		return -1;
	if (handover_receive(launch->arena, launch->channel, &launch->plan) < 0)
		return fail(err, errno, "cannot receive the plan");
	view->plan = launch->plan;
	return 0;
}

/* In a joined user namespace, the ids are ours to take. */
static int take_ids(const struct plan *plan, struct error *err)
{
	if (plan->userns_fd >= 0 &&
	    ((getegid() != plan->gid && setgid(plan->gid) < 0) ||
	     (geteuid() != plan->uid &&
	      (prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) < 0 || setuid(plan->uid) < 0))))
		return fail(err, errno, "cannot switch to uid %u and gid %u", plan->uid, plan->gid);
	return 0;
}

static int enter_network(struct launch *launch, struct error *err)
{
	/* After an outline it is the last thing to be ready, so init joins it last. */
	if (launch->outlined || netns_enter(launch->plan, &launch->network_link))
		return 0;
	return netns_make_own(launch->plan, &launch->network_link, err);
}

static int build_namespaces(struct launch *launch, struct view *view, struct error *err)
{
	const struct plan *plan = launch->plan;

	/* These write to /proc later, when our mount of it may have become read-only. */
	if (plan->disable_userns || plan->exec_label) {
		AUTO_FD int mounted = launch->proc_fd;
		if ((launch->proc_fd = mount_clone(mounted, "", WHOLE_TREE)) < 0)
			return fail(err, errno, "cannot copy the mount of /proc");
	}
	view->proc_fd = launch->proc_fd;
	if (namespaces_furnish(plan, launch->network_link, err) < 0 || view_build(view, err) < 0 ||
	    rules_for_plan(launch->arena, plan, &launch->ruleset, err) < 0)
		return -1;
	VEC_EACH(note, &view->notes)
		channel_note(launch->channel, *note);
	if (enter_network(launch, err) < 0 || take_ids(plan, err) < 0)
		return -1;
	return namespaces_seal(plan, launch->proc_fd, err);
}

static bool needs_init(const struct plan *plan)
{
	return plan->supervised ||
	       (!plan->as_pid_1 &&
		((plan->unshare & CLONE_NEWPID) || plan->lock_files.count || plan->sync_fd >= 0));
}

void setup_run(struct launch *launch)
{
	const struct plan *plan = launch->plan;
	struct view view = { launch->arena, plan, .root_fd = -1, .scratch_fd = -1 };
	struct error err = { 0 };
	char byte;

	launch->umask = umask(0);
	if (enter_tier(launch, &err) < 0)
		channel_abort(launch->channel, SANDBOX_FAILED, &err);
	channel_send(launch->channel, &(struct message){ MESSAGE_TIER_WORKS });
	view.proc_fd = launch->proc_fd;
	if (setup_await_plan(launch, &view, &err) < 0)
		channel_abort(launch->channel, SANDBOX_FAILED, &err);
	plan = launch->plan;
	if (plan->tier == TIER_NAMESPACES && build_namespaces(launch, &view, &err) < 0)
		channel_abort(launch->channel, SANDBOX_FAILED, &err);
	if (plan->block_fd >= 0) {
		(void)!TEMP_FAILURE_RETRY(read(plan->block_fd, &byte, 1));
		close(plan->block_fd);
	}
	if (!needs_init(plan))
		command_execute(launch);
	init_run(launch, &view, &err);
	channel_abort(launch->channel, SANDBOX_FAILED, &err);
}
