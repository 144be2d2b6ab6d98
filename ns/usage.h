/* What a sandbox's processes use, as its init can measure that without a cgroup. */
#pragma once

#include "ns/plan.h"

enum usage_detail {
	USAGE_TASKS,
	USAGE_ROUGH, /* Quick, but it counts a page once for each process, and misses memfds. */
	USAGE_EXACT,
};

struct usage {
	size_t tasks;
	uint64_t memory_bytes;
};

struct usage usage_measure(const struct plan *plan, int proc_fd, enum usage_detail detail);
