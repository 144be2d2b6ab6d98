/* Creating namespaces, and furnishing all but the one for mounts. */
#pragma once

#include "base/error.h"
#include "ns/plan.h"

struct identity {
	uid_t uid;
	gid_t gid;
};

/*
 * Like fork(2), into the plan's namespaces. Unless `*network_link` is -1, the one for the network
 * is still to be made, and the child is in the host's until netns_enter().
 */
pid_t namespaces_fork(const struct plan *plan, int *network_link, struct error *err);

/* The rest run in the child. `proc_fd` is a writable /proc that shows it. */

/* Before anything else. */
int namespaces_create_rest(const struct plan *plan, struct error *err);

/* Maps our ids outside the new user namespace to the plan's. */
int namespaces_map_ids(const struct plan *plan, int proc_fd, struct identity outside,
		       struct error *err);
/* The host name, loopback and the relay's end. */
int namespaces_furnish(const struct plan *plan, int network_link, struct error *err);
/* Once the view is built: what the plan asks of further user namespaces. */
int namespaces_seal(const struct plan *plan, int proc_fd, struct error *err);
