/*
 * The network namespace. The parent may make it while the child mounts, and then sends it over the
 * link from namespaces_fork().
 */
#pragma once

#include "base/error.h"
#include "ns/plan.h"

/* In the parent. Returns an errno; once the link is closed, the child then tries for itself. */
int netns_send(const struct plan *plan, pid_t child, int network_link);

/* The rest run in the child. */

/* Loopback and the relay's end, in one that the child has made itself. */
int netns_furnish(const struct plan *plan, struct error *err);
/* Enters the one that the parent sends, if any is due. False if that fails. */
bool netns_enter(const struct plan *plan, int *network_link);
/* Instead of that. Closes the link. */
int netns_make_own(const struct plan *plan, int *network_link, struct error *err);
/* Waits until the one that was sent is ready for use. Closes the link. */
int netns_await(const struct plan *plan, int network_link, struct error *err);
