/* What the supervisor prepares, and the sandbox's processes inherit. */
#pragma once

#include <signal.h>

#include "ns/landlock.h"
#include "ns/limits.h"
#include "ns/namespaces.h"
#include "ns/netns.h"
#include "ns/terminal.h"
#include "ns/view/view.h"

struct launch {
	struct arena *arena;
	const struct plan *plan;
	int channel; /* This side's end. */
	struct identity outside;
	struct terminal terminal;
	struct limiter *limiter;
	bool outlined; /* It began with an outline. */

	/* As the caller left them; the command gets them back. */
	sigset_t signal_mask;
	bool ignores_children;
	mode_t umask;

	/* Set inside. */
	int network_link; /* See namespaces_fork(). */
	int proc_fd; /* The host's /proc. */
	struct ruleset ruleset;
	bool added_guards; /* To a joined sandbox, whose own init knows nothing of them. */
};

/* The child's side of sandbox_start(). */
_Noreturn void setup_run(struct launch *launch);

/* Does what an outline allows, and then replaces it with the plan. Any other plan just stays. */
int setup_await_plan(struct launch *launch, struct view *view, struct error *err);

/* Gives up what the command may not have, and executes it. May follow vfork(2). */
_Noreturn void command_execute(const struct launch *launch);
