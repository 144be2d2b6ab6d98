/* What a run was asked for, by flags, configuration files or another caller's dialect. */
#pragma once

#include "base/error.h"
#include "ns/plan.h"

/* A value, and the option or "FILE:LINE" that gave it. */
struct setting {
	const char *value, *origin;
};

struct setting_list {
	struct setting *items;
	size_t count, capacity;
};

enum grant_kind { GRANT_WRITE, GRANT_READ, GRANT_HIDE, GRANT_SOCKET, GRANT_DEVICE };

struct grant {
	enum grant_kind kind;
	const char *path; /* Absolute, or relative to the working directory. No globs. */
	const char *origin;
	bool optional; /* A missing path is skipped, and is no error. */
	bool reserves; /* A missing hidden path cannot be created either. */
	bool yields; /* It loses to our own hidden and guarded paths at the same place. */
};

enum network_mode { NETWORK_DENIED, NETWORK_ALLOWLIST, NETWORK_FULL };
enum enforcement { ENFORCEMENT_BEST_EFFORT, ENFORCEMENT_PREFER_STRICT, ENFORCEMENT_REQUIRED };
enum explain_scope { EXPLAIN_NOTHING, EXPLAIN_WRITES, EXPLAIN_ALL };

extern const char *const network_mode_names[], *const enforcement_names[]; /* End in NULL. */

struct run_settings {
	const char *const *argv; /* NULL if no command was given. */
	const char *cwd; /* Canonical. */

	/* Files */
	const char *workspace; /* Canonical. */
	bool read_only;
	VEC(struct grant) grants;
	const char *stage;
	bool empty_root; /* Only the grants and the system's program folders are in view. */
	bool no_private_tmp; /* /tmp is the host's, and writable only if granted. */
	bool no_proc; /* No new /proc. */
	struct strings guarded_names; /* More names to guard in each writable directory. */
	/* From bwrap's options. If it has steps, they replace our file view. May be NULL. */
	const struct plan *caller_plan;

	/* Network */
	enum network_mode network;
	struct setting_list allow_hosts, host_ports, publish;
	/* The repository's own list, as HOST:PORT: a destination must then be in both. */
	bool narrows_hosts;
	struct setting_list narrowing_hosts;

	/* Process */
	struct setting_list env; /* NAME or NAME=VALUE. */
	struct limits limits;
	const char *name;
	const char *lasting_grants; /* With a name: the flags that a joining command must share. */
	uint64_t idle_ms; /* A named sandbox ends after so long without a command. */
	bool allow_nested;

	/* Policy */
	const char *policy;
	bool approved;
	enum enforcement enforcement;

	const char *trace_context;
	const char *report_cwd; /* A descriptor that learns where the command ended up. */
	bool dry_run;
	enum explain_scope explain;

	struct strings config_places; /* Where a configuration is looked for; absolute. */
	struct strings config_files; /* Those that were read. */
	struct strings warnings; /* A run says each in one line; status lists them. */
};
