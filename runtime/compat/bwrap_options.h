/* bwrap's options, which both executables take. Only --args makes this read anything. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "ns/plan.h"

/* A NULL value removes the variable, and a NULL name removes all of them. */
struct env_edit {
	const char *name, *value;
};

/* Numbers and descriptors are -1 unless given; bwrap_request_empty() sets that up. */
struct bwrap_request {
	/* The fields that an option sets outright. `unshare` has the namespaces that are a must. */
	struct plan plan;
	int unshare_if_possible;
	bool share_net; /* It was given, though a later option may have undone it. */
	int uid, gid;

	uint64_t added_capabilities, dropped_capabilities;
	int seccomp_fd;
	VEC(int) added_seccomp_fds;

	const char *directory, *argv0;
	VEC(struct env_edit) env_edits;

	int info_fd, json_status_fd, userns_block_fd;
	bool help, version, level_prefix;
	struct strings warnings;

	/* What has been said about the next step. */
	int next_mode;
	uint64_t next_size;
	struct strings next_layers;

	bool reading_args;
	size_t args_bytes; /* Read so far, for all --args together. */
};

struct bwrap_request bwrap_request_empty(void);

/*
 * If `args` (which ends in NULL) starts with one of the options, records it and returns the number
 * of words that it took. Returns 0 if it does not.
 */
int bwrap_option_take(struct arena *arena, struct bwrap_request *request, char *const *args,
		      struct error *err);

/*
 * Takes options up to "--", the command, --help or --version. Returns the words that remain, or
 * NULL on failure.
 */
char *const *bwrap_options_parse(struct arena *arena, struct bwrap_request *request,
				 char *const *args, struct error *err);

/* Fails if the last option was waiting for another. */
int bwrap_options_end(const struct bwrap_request *request, struct error *err);

/* A line for each option. */
void bwrap_options_describe(struct buf *out);
