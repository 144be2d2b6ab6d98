/*
 * A sandbox as plain data. Every front end fills one in, and the engine applies it. Making a plan
 * changes nothing, so --dry-run, `why` and the tests see exactly what a run would get.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"

enum step_kind {
	STEP_BIND, /* The host's `source`, or else `fd`, with the mounts below it. */
	STEP_GUARD, /* Makes what the view has there read-only: the host's `source`, if set. */
	STEP_HIDE, /* An empty read-only file or directory, readable only if `mode` is not 0. */
	/*
	 * An empty mount that a later step covers. The kernel lets nobody rename or remove a mount
	 * point, even a covered one, and covering it spares rename(2) a boundary to cross.
	 */
	STEP_PIN,
	STEP_PLACEHOLDER, /* A read-only directory that git ignores. */
	STEP_TMPFS, /* With `mode`, and `size` unless 0. */
	STEP_OVERLAY, /* `layers`, below `source` and `work`, or else below memory. */
	STEP_PROC,
	STEP_DEV, /* A tmpfs with the harmless devices. */
	STEP_DEVPTS,
	STEP_MQUEUE,
	STEP_DATA, /* A mounted file with `mode` that holds `data`, or else what `fd` yields. */
	STEP_FILE, /* The same, written in place. */
	STEP_DIRECTORY,
	STEP_SYMLINK, /* To `source`. */
	STEP_CHMOD,
	STEP_REMOUNT_READ_ONLY, /* This one mount, and not those below it. */
};

/* One change to the file view. Steps apply in order, starting from an empty root. */
struct step {
	enum step_kind kind;
	const char *target; /* In the view. Missing parents are created where that is possible. */
	const char *source;
	const char *work;
	struct strings layers; /* Lowest first. */
	const char *shared_layer; /* A parent of its one layer, whose overlay it is cut from. */
	const char *data;
	int fd;
	mode_t mode;
	uint64_t size;

	/* Bits, since a launch holds hundreds of steps and pays for each page. */
	bool read_only : 1;
	bool devices : 1; /* Device nodes in it work. */
	bool socket : 1; /* The command may connect to host sockets in it. */
	bool optional : 1; /* Skipped if the source, or a guard's or mask's target, is missing. */
	bool create : 1; /* The front end makes this directory on the host before the run. */
	bool exact : 1; /* The paths are canonical, so a symlink in one means it was swapped. */
	bool link : 1; /* A guard is for the symlink at its target, which then stays as it is. */
	bool lasting : 1; /* Applied again when the host's changes make the kernel drop it. */
	bool dormant : 1; /* The target is missing; a lasting step takes hold when it appears. */

	const char *reason; /* For people: what this step is for. */
	const char *origin; /* The option, or file and line, that asked for it. NULL if built in. */
};

/* A path that must not appear. The sandbox's init renames it, even if the supervisor is killed. */
struct forbidden {
	const char *path;
	const char *only_with; /* Harmless unless this path exists too. May be NULL. */
};

/* A host directory that exists only as a mount point. Each run that uses it has a shared lock. */
struct placeholder {
	const char *path;
	int lock_fd;
};

/* The sticky bit tells it from an empty directory of the user's. */
enum { PLACEHOLDER_MODE = 01755 };

struct filter {
	const void *code; /* Classic BPF. */
	size_t bytes;
	int listener_to; /* If above 0, a unix socket to which the filter's listener is sent. */
};

/* Zero means no limit. */
struct limits {
	uint64_t timeout_ms, memory_bytes, processes;
};

/* Descriptors that lead into a sandbox with no command of its own. */
enum {
	ENTRANCE_NAMESPACES = 6,
	ENTRANCE_SCRATCH = ENTRANCE_NAMESPACES,
	ENTRANCE_LIFELINE, /* Says why the sandbox is ending, then hangs up when it has. */
	ENTRANCE_FDS,
};

struct entrance {
	int fds[ENTRANCE_FDS];
};

enum tier {
	TIER_NAMESPACES,
	TIER_LANDLOCK, /* No namespaces: the steps become Landlock rules, as far as they can. */
};

extern const char tier_names[][20];

/* The descriptors are -1 when unused; plan_empty() sets that up. */
struct plan {
	enum tier tier;
	/*
	 * Not yet the plan, but enough to begin while that is being made: see sandbox_complete().
	 * The plan must have the same ids, capabilities, limits on memory and processes, `entrance`
	 * and `argv`, the same namespaces or all but the network's, and no newer descriptors than
	 * those of its placeholders and filters. The outline's steps are only a guess.
	 */
	bool outline;
	/* Joins this sandbox, which was built from the same grants. Background jobs stay in it. */
	const struct entrance *entrance;

	/* Namespaces. There is always a new one for mounts. */
	int unshare; /* CLONE_NEW flags. */
	int userns_fd, pidns_fd; /* Joined first. */
	int final_userns_fd; /* Joined once the view is built. */
	uid_t uid; /* Inside a new user namespace. */
	gid_t gid;
	bool host_root; /* We are uid 0 outside, whatever we are called inside. */
	bool caller_maps_ids; /* Needs `hold`. */
	bool disable_userns, assert_userns_disabled;
	const char *hostname;
	struct relay *relay; /* The way out of a new network namespace, or NULL. */

	/* Files. */
	VEC(struct step) steps;
	bool follow_host_mounts; /* What the host mounts later appears in the view too. */
	bool tolerate_submounts; /* One that cannot be restricted earns a note, and no failure. */
	bool tolerate_host_proc; /* Show the host's /proc, with a note, if a new one is refused. */
	const char *file_label;
	VEC(struct forbidden) forbidden;
	VEC(struct placeholder) placeholders;
	struct originals *originals; /* Shared with other runs of the Landlock tier, or NULL. */
	struct strings lock_files; /* In the view; read-locked while the sandbox lives. */

	/* Privilege. no_new_privs is always set. */
	uint64_t capabilities; /* A bit for each one that the command keeps, if we have it. */
	bool landlock; /* A second layer that allows writes only where the steps do. */
	VEC(struct filter) filters; /* Loaded last, in order. */
	const char *exec_label;
	struct limits limits;

	/* The process. */
	const char *const *argv; /* NULL for a sandbox that only waits to be joined. */
	const char *program; /* Looked up in the PATH of `environment`. NULL means argv[0]. */
	struct strings environment; /* NAME=VALUE. The engine sets PWD. */
	struct strings directories; /* The command starts in the first that it can enter. */
	bool inherit_fds; /* Else only the standard three, and: */
	VEC(int) passed_fds;
	VEC(int) outer_fds; /* The supervisor's alone. With `inherit_fds` it closes all others. */
	int sync_fd; /* Open while the sandbox lives. */
	int block_fd; /* The command starts once this yields a byte or ends. */
	bool hold; /* Set-up waits for sandbox_release(). */
	bool new_session;
	bool as_pid_1; /* No init, although there is a new PID namespace. */
	bool die_with_parent; /* Of the supervisor. */
	/*
	 * The command gets a process group of its own, with signals and job control relayed to it,
	 * and nothing outlives it or the supervisor. Otherwise the supervisor only waits.
	 */
	bool supervised;
};

/* A plan for an empty root, in which our own ids stay what they are. */
struct plan plan_empty(void);

const char *plan_getenv(const struct plan *plan, const char *name);
/* A NULL value removes the variable. */
void plan_setenv(struct arena *arena, struct plan *plan, const char *name, const char *value);

/* Whether the step brings in something that the command may write to. */
bool step_is_writable(const struct step *step);
