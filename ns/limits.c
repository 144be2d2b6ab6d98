#include "ns/limits.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "ns/cgroup.h"
#include "ns/usage.h"

enum { JOINED_INITS = 64, DOUBT_MS = 500, LOOKS = 3 };

struct limiter {
	struct cgroup cgroup;
	uint64_t doubt_at_ms;
	uint64_t host_shared_bytes; /* The least that the host has had in shared memory. */
};

static uint64_t task_limit(const struct plan *plan)
{
	return plan->limits.processes ? plan->limits.processes : LIMITS_DEFAULT_TASKS;
}

static uint64_t shared_on(const struct sysinfo *host)
{
	return (uint64_t)host->sharedram * host->mem_unit;
}

struct limiter *limits_prepare(struct arena *arena, const struct plan *plan)
{
	struct limiter *limiter = arena_alloc(arena, sizeof *limiter);
	struct sysinfo host;

	*limiter = (struct limiter){ CGROUP_NONE };
	if (plan->limits.memory_bytes && sysinfo(&host) == 0)
		limiter->host_shared_bytes = shared_on(&host);
	/* Joined commands bring their own cgroups, so their sandbox has to measure the sum. */
	if (plan->argv && (plan->limits.memory_bytes || plan->limits.processes))
		limiter->cgroup = cgroup_create(arena, plan->limits.memory_bytes, task_limit(plan));
	return limiter;
}

void limits_release(struct limiter *limiter)
{
	cgroup_remove(&limiter->cgroup);
}

bool limits_have_cgroup(void)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct cgroup trial = cgroup_create(&arena, 1 << 30, LIMITS_DEFAULT_TASKS);
	bool made = trial.fd >= 0;

	cgroup_remove(&trial);
	return made;
}

int limits_fd(const struct limiter *limiter)
{
	return limiter->cgroup.fd;
}

/* Before Linux 5.14, RLIMIT_NPROC counts the user's tasks on the whole host. */
static bool counts_tasks_by_namespace(const struct plan *plan)
{
	struct utsname host;

	return plan->tier == TIER_NAMESPACES && (plan->unshare & CLONE_NEWUSER) &&
	       uname(&host) == 0 && strverscmp(host.release, "5.14") >= 0;
}

int limits_enter(const struct limiter *limiter, const struct plan *plan, struct error *err)
{
	/* Room for our own processes, and for the one task too many that init will notice. */
	rlim_t most = task_limit(plan) + (plan->entrance ? JOINED_INITS : 0) + 3;
	struct rlimit tasks;

	if (limiter->cgroup.fd >= 0)
		return cgroup_join(&limiter->cgroup) < 0
			       ? fail(err, errno, "cannot join the cgroup")
			       : 0;
	if (!plan->supervised || !counts_tasks_by_namespace(plan))
		return 0;
	/* This stops a fork bomb between two measurements, for every user but root. */
	if (getrlimit(RLIMIT_NPROC, &tasks) == 0) {
		tasks.rlim_cur = MIN(tasks.rlim_cur, most);
		tasks.rlim_max = MIN(tasks.rlim_max, most);
		if (setrlimit(RLIMIT_NPROC, &tasks) == 0)
			return 0;
	}
	return fail(err, errno, "cannot limit the number of processes");
}

/*
 * How much may lie in memfds, which only the slow measurement sees: what the host has gained in
 * shared memory. Others may have freed as much meanwhile, so now and then all of it counts.
 */
static uint64_t possible_in_memfds(struct limiter *limiter, const struct sysinfo *host)
{
	uint64_t now = shared_on(host);

	if (now < limiter->host_shared_bytes)
		limiter->host_shared_bytes = now;
	if (clock_ms() < limiter->doubt_at_ms)
		return now - limiter->host_shared_bytes;
	limiter->doubt_at_ms = clock_ms() + DOUBT_MS;
	return now;
}

const char *limits_exceeded(struct limiter *limiter, const struct plan *plan, int proc_fd)
{
	uint64_t limit = plan->limits.memory_bytes;
	struct sysinfo host = { .procs = UINT16_MAX };

	if (limiter->cgroup.fd >= 0)
		return cgroup_exceeded(&limiter->cgroup);
	if (plan->entrance) /* The sandbox's own init measures all of it. */
		return NULL;
	sysinfo(&host);
	if (!limit && host.procs <= task_limit(plan))
		return NULL;
	struct usage usage = usage_measure(plan, proc_fd, limit ? USAGE_ROUGH : USAGE_TASKS);
	if (usage.tasks > task_limit(plan))
		return "processes";
	if (!limit || usage.memory_bytes + possible_in_memfds(limiter, &host) <= limit)
		return NULL;
	/* A process that starts or ends during a measurement can make a page count twice. */
	for (int look = 0; look < LOOKS; look++)
		if (usage_measure(plan, proc_fd, USAGE_EXACT).memory_bytes <= limit)
			return NULL;
	return "memory";
}
