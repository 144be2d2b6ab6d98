/*
 * Watches what the command's processes attempt, through seccomp's user notification. Every call is
 * continued unchanged, so nothing that is read here has to be trusted.
 */
#pragma once

#include <linux/filter.h>
#include <sys/socket.h>

#include "ns/sandbox.h"
#include "seccomp/observed.h"

/* One thing that a waiting call is about to do. */
struct attempt {
	enum call_effect effect; /* An open is told as what it amounts to. */
	pid_t thread;
	const char *path; /* Absolute, in the view. NULL for an address that is no path. */

	/* For CALL_CONNECT. */
	struct sockaddr_storage address;
	int socket; /* The thread's descriptor. */
	uint64_t payload, payload_length; /* Of sendto(2), in the thread's memory. */
};

/* A process can have only one listener, so this serves both purposes. With neither it is idle. */
struct observer {
	void (*notice)(void *context, const struct attempt *attempt); /* May be NULL. */
	void *context;
	bool skips_reads; /* Most of the cost lies in those. */
	/* Where directories are to be renamed, or NULL. See ns/observe_rename.h. */
	const char *overlay;
	int overlay_lock; /* Kept open during such a rename. May be -1. */

	const struct plan *plan;
	int fd, senders_fd, heir_fd;
	bool listening;
	struct error trouble; /* Why it cannot observe. The command runs all the same. */
	size_t unreadable; /* Calls whose arguments we were not allowed to read. */
};

/* Adds the filter to the plan. Set the first group of members before, and zero the rest. */
void observe_prepare(struct arena *arena, struct observer *observer, struct plan *plan);
/* Right after sandbox_start(). */
void observe_begin(struct observer *observer, struct sandbox *sandbox);
void observe_end(struct observer *observer);

/* In the command's process: loads the filter, and sends its listener or else the kernel's error. */
int observe_load(const struct sock_fprog *program, int socket_fd, struct error *err);

/* Reads a thread's memory as far as it is mapped. Returns the length, or -1 with errno set. */
ssize_t observe_read(pid_t thread, uint64_t address, void *bytes, size_t size);
