#include "runtime/status/probe.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "runtime/network/network.h"

/* Exec is the last step, so its failure shows that every step before it worked. */
static const char *const no_program[] = { "/dev/null/none", NULL };

/* Takes out of the plan what a run would create or rename on the host. */
static void leave_host_alone(struct profile *profile)
{
	struct plan *plan = &profile->plan;
	size_t kept = 0;

	VEC_EACH(step, &plan->steps) {
		if (step->kind == STEP_OVERLAY)
			step->source = step->work = NULL;
		if (step->source && step->source == profile->private_tmp)
			*step = (struct step){ STEP_TMPFS, step->target, .mode = 01777 };
		if (step->kind != STEP_PLACEHOLDER && !step->create)
			plan->steps.items[kept++] = *step;
	}
	plan->steps.count = kept;
	plan->forbidden.count = 0;
	plan->new_session = true; /* Nor is the terminal handed over. */
}

static void ignore_note(const char *line)
{
	(void)line;
}

/* Returns false if the host refuses the tier, so that the next may be tried. */
static bool try_tier(struct session *session, struct probe *probe, struct error *refusal)
{
	struct error *err = &probe->failure;

	if (session_plan(session, probe->tier, err) < 0 ||
	    network_start(session->network, NULL, err) < 0)
		return true;
	leave_host_alone(&session->profile);
	struct sandbox *sandbox = sandbox_start(session->arena, &session->profile.plan, refusal);
	if (sandbox) {
		struct sandbox_result result = sandbox_wait(sandbox, ignore_note, err);
		probe->works = result.outcome == SANDBOX_NOT_EXECUTED;
		probe->shows_host_proc = result.shows_host_proc;
		sandbox_close(sandbox);
	}
	network_stop(session->network);
	return sandbox;
}

static void try_tiers(struct arena *arena, const struct run_settings *settings, struct probe *probe)
{
	struct session session = { arena, settings, .argv = no_program };

	if (try_tier(&session, probe, &probe->refusal))
		return;
	if (settings->enforcement != ENFORCEMENT_BEST_EFFORT) {
		error_add(&probe->failure, 0, "enforcement is %s, which only namespaces satisfy",
			  enforcement_names[settings->enforcement]);
		return;
	}
	probe->tier = TIER_LANDLOCK;
	try_tier(&session, probe, &probe->failure);
}

struct probe probe_run(struct arena *arena, const struct run_settings *settings)
{
	struct probe probe = { 0 };
	struct probe *findings =
		mmap(NULL, sizeof probe, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t pid = findings == MAP_FAILED ? -1 : fork();
	if (pid == 0) {
		try_tiers(arena, settings, findings);
		_exit(0);
	}
	if (pid < 0) {
		error_add(&probe.failure, errno, "cannot start a process");
		return probe;
	}
	(void)TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	probe = *findings;
	munmap(findings, sizeof probe);
	if (!probe.works && !probe.failure.text[0])
		error_add(&probe.failure, 0, "the sandbox was killed while it was being set up");
	return probe;
}

int probe_plan(struct session *session, struct error *err)
{
	struct run_settings plain = *session->settings;

	/* A trial of these would bind ports, or need the caller's descriptors. */
	plain.publish.count = 0;
	plain.caller_plan = NULL;
	struct probe probe = probe_run(session->arena, &plain);
	if (probe.works)
		return session_plan(session, probe.tier, err);
	*err = probe.failure;
	return fail(err, 0, "no run would start");
}
