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
 * is still to be made, and the child is in the host's until namespaces_enter_network().
 */
pid_t namespaces_fork(const struct plan *plan, int *network_link, struct error *err);
/* In the parent. Returns an errno; once the link is closed, the child then tries for itself. */
int namespaces_send_network(const struct plan *plan, pid_t child, int network_link);

/* The rest run in the child. `proc_fd` is a writable /proc that shows it. */

/* Before anything else. */
int namespaces_create_rest(const struct plan *plan, struct error *err);

/* Maps our ids outside the new user namespace to the plan's. */
int namespaces_map_ids(const struct plan *plan, int proc_fd, struct identity outside,
		       struct error *err);
/* The host name, loopback and the relay's end. */
int namespaces_furnish(const struct plan *plan, int network_link, struct error *err);
/* Enters the one that the parent sends, if any is due. False if that fails. */
bool namespaces_enter_network(const struct plan *plan, int *network_link);
/* Instead of that. Closes the link. */
int namespaces_make_own_network(const struct plan *plan, int *network_link, struct error *err);
/* Waits until the one that was sent is ready for use. Closes the link. */
int namespaces_await_network(const struct plan *plan, int network_link, struct error *err);
/* Once the view is built: what the plan asks of further user namespaces. */
int namespaces_seal(const struct plan *plan, int proc_fd, struct error *err);
