/*
 * The profile's parts each propose places, in any order. The layout then settles what wins: the
 * deeper path, and at the same path the higher rank.
 */
#pragma once

#include "base/buf.h"
#include "runtime/profile/find.h"
#include "runtime/profile/profile.h"

enum rank {
	RANK_BACKGROUND,
	RANK_WORKSPACE,
	RANK_GUARD,
	RANK_SECRET,
	/* What the user asked for; the stricter wins. */
	RANK_ASKED_WRITE,
	RANK_ASKED_READ,
	RANK_ASKED_SOCKET, /* It adds a right, and is as writable as what it covers. */
	RANK_ASKED_HIDE,
};

/* What to do about a guarded path that does not exist. */
enum absence {
	ABSENCE_IGNORE,
	ABSENCE_REPORT,
	ABSENCE_FORBID,
	ABSENCE_OCCUPY, /* With a placeholder, or else forbid it. */
};

struct place {
	struct step step; /* Its target is canonical. */
	enum rank rank;
	enum absence absence; /* If not ABSENCE_IGNORE, there is nothing to mount. */
	const char *only_with; /* See struct forbidden. */
	const struct ban *ban; /* That this place is part of, or NULL. */
	bool loose; /* Nothing is lost if the command moves it. */
};

struct places {
	struct arena *arena;
	const struct run_settings *settings;
	enum tier tier;
	const char *home; /* Canonical; NULL if there is none. */
	VEC(struct place *) list;
	struct known_directories known;
	struct error failure; /* The first failed look at the host. It leaves a guard unknown. */
};

/* Whether it lies in /proc, /sys or /dev. /dev/shm holds ordinary files. */
bool place_is_kernels(const char *path);

/* Records the failure, unless `code` is 0 or says that nothing can be reached at the path. */
void place_check(struct places *places, int code, const char *path);
/* place_find(), checked. */
struct found place_look(struct places *places, const char *path);
/* Whether the name is there, if only as a dangling symlink. Checked. */
bool place_exists(struct places *places, const char *path);
/* Appends a file's contents, if it is one. Checked. */
void place_read(struct places *places, const char *path, struct buf *out);

struct place *place_add(struct places *places, enum rank rank, struct step step);

/* These two also keep the symlinks on the way from being replaced. They return what they found. */
struct found place_guard(struct places *places, const char *path, enum absence absence,
			 const char *reason);
/* `step` gives the mask's mode, reason and origin. A missing path is hidden once it appears. */
struct found place_hide(struct places *places, const char *path, enum rank rank, struct step step);

/* Shows a path that exists, along with the symlinks that lead to it. */
struct place *place_show(struct places *places, const struct found *found, enum rank rank,
			 struct step step);
