/* What passes between the planner and a process that was forked before the plan was made. */
#pragma once

#include "ns/plan.h"

/* All use a SOCK_SEQPACKET socket. */

/*
 * First the child, which has time to spare, reads the host's mountinfo for the planner. That gets
 * NULL if the reading fails or the table is long, and the open file, which can be polled for
 * changes.
 */
void handover_send_mounts(int socket_fd);
char *handover_receive_mounts(struct arena *arena, int socket_fd, int *mounts_fd);

/* Then it gets the plan, with its descriptors. These return -1 with errno set. */
int handover_send(struct arena *arena, int socket_fd, const struct plan *plan);
int handover_receive(struct arena *arena, int socket_fd, const struct plan **plan);
