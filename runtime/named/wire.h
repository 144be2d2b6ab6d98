/*
 * How to reach a named sandbox's keeper: a socket in the user's private directory. A client sends
 * one request byte and gets a greeting. A joined command stays connected while it runs, and gets
 * each line that the keeper has to say.
 */
#pragma once

#include "base/digest.h"
#include "runtime/run/settings.h"

enum request { REQUEST_JOIN = 'j', REQUEST_DESCRIBE = 'd', REQUEST_STOP = 's' };

struct greeting {
	char version[32]; /* The rest holds only if this is ours. */
	struct error failure; /* Why the sandbox could not start; else empty. */
	struct digest identity; /* Of the workspace and the grants. */
	char workspace[512], grants[512]; /* For people; cut short if need be. */
	pid_t pid;
	unsigned commands; /* Running now. */
	uint64_t started_ms, last_used_ms, idle_ms; /* On the monotonic clock. */
};

/* Starts a greeting that describes these settings. */
struct greeting wire_describe(const struct run_settings *settings);

int wire_check_name(const char *name, struct error *err);
/* The directory of sockets. */
int wire_open_directory(struct arena *arena, struct error *err);

/* These return a socket, or -1 with errno set. */
int wire_listen(int directory_fd, const char *name);
int wire_request(int directory_fd, const char *name, enum request request);

/* Returns 0 if the keeper ended before it answered. `entrance` may be NULL. */
int wire_await_greeting(int fd, struct greeting *greeting, struct entrance *entrance,
			struct error *err);
