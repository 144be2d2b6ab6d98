/* Our system call filters, compiled during the build from the rules in seccomp/generate.c. */
#pragma once

#include <stddef.h>

enum filter_name {
	FILTER_DEFAULT,
	FILTER_NESTED, /* Leaves user namespaces and mounts to the kernel's own checks. */
	/* For the Landlock tier, in which only a filter can close these. */
	FILTER_NO_NETWORK,
	FILTER_NO_UNIX_SOCKETS,
	/* What Landlock cannot refuse, or cannot yet. */
	FILTER_OWN_LIMITS,
	FILTER_NO_TRUNCATE,
	FILTER_NO_OPENAT2,
	FILTER_RELAY,
	FILTER_OBSERVE, /* Refuses nothing, and needs a listener. See seccomp/observed.h. */
	FILTER_OBSERVE_WRITES, /* The same, but a file that is only read is opened unseen. */
	FILTER_OBSERVE_MOVES,
	FILTER_COUNT,
};

/* Classic BPF. */
const void *filter_code(enum filter_name name, size_t *bytes);

/* The row of seccomp/observed.h for a native call, or NULL. */
const struct observed_call *filter_observed_call(int number);
