/*
 * Runs a plan. The caller becomes the supervisor, which stays outside. Its child builds the
 * sandbox, and then is its init, or else the command itself.
 */
#pragma once

#include "base/error.h"
#include "ns/plan.h"

struct sandbox;

enum sandbox_outcome {
	SANDBOX_RAN,
	SANDBOX_FAILED, /* In set-up, or later when a guard could not be kept. */
	SANDBOX_NOT_EXECUTED, /* The error's code is the one from exec. */
};

struct sandbox_result {
	enum sandbox_outcome outcome;
	int status; /* As from wait(2). */
	const char *limit; /* "timeout", "memory" or "processes" if one ended the run. */
	bool interrupted; /* It died of the terminal's Ctrl-C. */
	bool ended_jobs; /* Background processes had to be ended. */
	bool shows_host_proc; /* See `tolerate_host_proc`. */
	uint64_t cpu_us, peak_memory_bytes;
};

/*
 * Returns once the plan's tier is known to work, or at once with `hold` or `outline`; the rest of
 * the set-up goes on meanwhile. Returns NULL if the host refuses that tier, and then another plan
 * may be tried. With `userns_fd` or `pidns_fd`, the caller joins those namespaces too.
 */
struct sandbox *sandbox_start(struct arena *arena, const struct plan *plan, struct error *err);

/* After an outline, once: the host's mountinfo, or NULL if the child could not pass it on. */
char *sandbox_take_mounts(struct sandbox *sandbox);
/* After that: the rest of sandbox_start(). On failure, call sandbox_cancel(). */
int sandbox_complete(struct sandbox *sandbox, const struct plan *plan, struct error *err);
/* Ends a sandbox that has not been completed. */
void sandbox_cancel(struct sandbox *sandbox);

/* The first process inside, as the caller numbers it. */
pid_t sandbox_pid(const struct sandbox *sandbox);
void sandbox_release(struct sandbox *sandbox);

/* For a plan with no command: waits until the sandbox can be joined. */
int sandbox_await_entrance(struct sandbox *sandbox, struct entrance *entrance,
			   void (*note)(const char *line), struct error *err);
/* Ends such a sandbox, and so makes sandbox_wait() return. */
void sandbox_stop(struct sandbox *sandbox);

/* Has sandbox_wait() call `ready` when `fd` is readable or hung up, until that returns false. */
void sandbox_watch(struct sandbox *sandbox, int fd, bool (*ready)(void *context), void *context);

/* `note` gets each line that the user should read. `err` is filled unless the command ran. */
struct sandbox_result sandbox_wait(struct sandbox *sandbox, void (*note)(const char *line),
				   struct error *err);

/* Afterwards: waits until the sandbox itself is gone. The caller can clean up in the meantime. */
void sandbox_close(struct sandbox *sandbox);

/* The status as a shell gives it: the exit code, or 128 plus the signal. */
int sandbox_exit_code(int status);
