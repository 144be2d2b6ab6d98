/* One sandbox for a run's settings, in the strongest tier that works. It says nothing itself. */
#pragma once

#include "ns/observe.h"
#include "runtime/compat/callers.h"
#include "runtime/events/record.h"
#include "runtime/profile/profile.h"

struct session {
	/* Set these, and zero the rest. */
	struct arena *arena;
	const struct run_settings *settings;
	struct callers *callers; /* May be NULL. */
	struct run_record *record;
	const char *const *argv; /* If not NULL, it runs in place of the command that was judged. */

	struct plan outline;
	struct profile profile;
	struct network *network;
	struct observer observer;
	struct explainer *explainer;
	struct sandbox *sandbox;
	struct error refusal; /* Why the first tier does not work; empty if it does. */
	int stage_lock;
	int keeper_fd; /* The connection to a named sandbox. */
};

/* Makes the whole plan for a tier, and changes nothing. */
int session_plan(struct session *session, enum tier tier, struct error *err);

/*
 * With a second core, the sandbox begins to build itself while we judge and plan. Nothing on the
 * host changes, and no command can run. Call it again whenever the settings have changed.
 */
void session_anticipate(struct session *session);
/* Undoes that. Returns -1. */
int session_cancel(struct session *session);

int session_start(struct session *session, struct error *err);
/* In place of session_start(): enters a sandbox that has the same grants. */
int session_join(struct session *session, const struct entrance *entrance, struct error *err);
/*
 * Waits for the end and cleans up. `note` gets each line that the user should read. Call
 * sandbox_close() afterwards, as late as possible.
 */
struct sandbox_result session_finish(struct session *session, void (*note)(const char *line),
				     struct error *err);
