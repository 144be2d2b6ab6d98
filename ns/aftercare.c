#include "ns/aftercare.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "ns/channel.h"
#include "ns/originals.h"

struct aftercare {
	const struct plan *plan;
	int channel;
	struct snapshots saved;
	bool *hosts_own; /* For each forbidden path: it appeared while nothing ran here. */
	uint64_t idle_pid; /* The newest process's number when we last patrolled alone, or 0. */
};

struct aftercare *aftercare_begin(struct arena *arena, const struct plan *plan, int channel,
				  struct error *err)
{
	struct aftercare *aftercare = arena_alloc(arena, sizeof *aftercare);
	struct error unshared = { 0 };

	*aftercare = (struct aftercare){ plan, channel };
	aftercare->hosts_own = arena_alloc(arena, plan->forbidden.count * sizeof(bool));
	if (plan->tier == TIER_LANDLOCK &&
	    originals_gather(arena, plan, &aftercare->saved, err) < 0)
		return NULL;
	/* A full disk must not keep a command from making room. */
	if (plan->originals &&
	    originals_publish(arena, plan->originals, &aftercare->saved, &unshared) < 0)
		channel_note(channel, unshared.text);
	aftercare_patrol(aftercare);
	return aftercare;
}

/* A symlink on the way could send our rename anywhere, so none is followed. */
static int open_parent(struct arena *arena, const char *path)
{
	return fd_open_resolved(AT_FDCWD, path_parent(arena, path), O_PATH | O_DIRECTORY, 0,
				RESOLVE_NO_SYMLINKS);
}

/*
 * Without namespaces we have no capabilities, and the command can close any directory of the user's
 * to us, so that what it changed there would stay.
 */
static void open_way_to(const char *path)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct stat st;

	if (lstat(path, &st) == 0 || errno != EACCES)
		return;
	const char *parent = path_parent(&arena, path);
	if (parent[1])
		open_way_to(parent);
	AUTO_FD int fd = open_parent(&arena, path);
	if (fd >= 0 && fstat(fd, &st) == 0 && !(st.st_mode & S_IXUSR))
		chmod(arena_printf(&arena, "/proc/self/fd/%d", fd), st.st_mode | S_IRWXU);
}

static bool exists(const char *path)
{
	struct stat st;

	return lstat(path, &st) == 0;
}

/* Returns the new name, or NULL with errno set. */
static const char *set_aside(struct arena *arena, int parent_fd, const char *name)
{
	unsigned unique = 0;
	struct stat st;

	(void)!getrandom(&unique, sizeof unique, 0);
	const char *aside = arena_printf(arena, "%s.set-aside-%08x", name, unique);
	if (renameat(parent_fd, name, parent_fd, aside) == 0)
		return aside;
	/* The command may have closed the directory to its owner. */
	if (errno == EACCES && fstat(parent_fd, &st) == 0 &&
	    chmod(arena_printf(arena, "/proc/self/fd/%d", parent_fd), st.st_mode | S_IRWXU) == 0 &&
	    renameat(parent_fd, name, parent_fd, aside) == 0)
		return aside;
	return NULL;
}

/* Another run may have put one where we could not, and moving it would undo that run's guard. */
static bool is_placeholder(const char *path)
{
	AUTO_FD int fd =
		fd_open_resolved(AT_FDCWD, path, O_RDONLY | O_DIRECTORY, 0, RESOLVE_NO_SYMLINKS);
	AUTO_ARENA struct arena arena = { 0 };
	struct strings names = { 0 };
	struct statx st;

	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_MODE, &st) < 0)
		return false;
	if (st.stx_attributes & STATX_ATTR_MOUNT_ROOT) /* By a command that joined us. */
		return true;
	return (st.stx_mode & S_ISVTX) && directory_read(&arena, fd, DT_ANY, &names) == 0 &&
	       !names.count;
}

/* In our PID namespace. 0 if the kernel does not tell. */
static uint64_t newest_pid(void)
{
	AUTO_FD int fd = open("/proc/sys/kernel/ns_last_pid", O_RDONLY | O_CLOEXEC);
	char number[16] = "";

	return read(fd, number, sizeof number - 1) > 0 ? strtoull(number, NULL, 10) : 0;
}

/* It was missing at our start only because another run's command had removed it. */
static bool has_original(const struct aftercare *aftercare, const char *path)
{
	VEC_EACH(saved, &aftercare->saved)
		if (saved->mode && text_equal(saved->path, path))
			return true;
	return false;
}

/* A sandbox that waits to be joined must not take the user's own new files for planted ones. */
static bool is_planted(struct aftercare *aftercare, const struct forbidden *forbidden)
{
	bool *hosts_own = &aftercare->hosts_own[forbidden - aftercare->plan->forbidden.items];
	bool there =
		exists(forbidden->path) && (!forbidden->only_with || exists(forbidden->only_with));

	*hosts_own = there &&
		     (*hosts_own || (aftercare->idle_pid && aftercare->idle_pid == newest_pid()));
	return there && !*hosts_own && !has_original(aftercare, forbidden->path) &&
	       !is_placeholder(forbidden->path);
}

void aftercare_patrol(struct aftercare *aftercare)
{
	uint64_t newest = aftercare->plan->argv ? 0 : newest_pid();
	bool alone = newest && kill(-1, 0) < 0 && errno == ESRCH;

	VEC_EACH(forbidden, &aftercare->plan->forbidden) {
		if (!is_planted(aftercare, forbidden))
			continue;
		AUTO_ARENA struct arena arena = { 0 };
		const char *path = forbidden->path;
		AUTO_FD int parent_fd = -1;
		/* If a symlink was planted to supply it, that is what has to go. */
		while ((parent_fd = open_parent(&arena, path)) < 0 && errno == ELOOP)
			path = path_parent(&arena, path);
		const char *aside =
			parent_fd < 0 ? NULL : set_aside(&arena, parent_fd, path_base(path));
		if (!aside && errno == ENOENT)
			continue;
		channel_note(
			aftercare->channel,
			aside ? arena_printf(&arena,
					     "%s may not be created from a sandbox; it is now %s",
					     path, aside)
			      : arena_printf(&arena, "%s is unsafe, and could not be set aside: %s",
					     forbidden->path, strerror(errno)));
	}
	aftercare->idle_pid = alone ? newest : 0;
}

static bool is_forbidden(const struct plan *plan, const char *path)
{
	VEC_EACH(forbidden, &plan->forbidden)
		if (text_equal(forbidden->path, path))
			return true;
	return false;
}

static void restore(const struct aftercare *aftercare, const struct snapshot *saved)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_FD int parent_fd = open_parent(&arena, saved->path);
	const char *name = path_base(saved->path), *aside = NULL;

	if (!saved->mode && (!exists(saved->path) || is_forbidden(aftercare->plan, saved->path)))
		return; /* The patrol sees to the latter. */
	if (parent_fd >= 0 && snapshot_matches(saved, parent_fd))
		return;
	if (parent_fd < 0 || (!(aside = set_aside(&arena, parent_fd, name)) && errno != ENOENT) ||
	    snapshot_restore(saved, parent_fd) < 0)
		channel_note(
			aftercare->channel,
			arena_printf(&arena,
				     "the guarded %s has changed, and could not be restored: %s",
				     saved->path, strerror(errno)));
	else
		channel_note(aftercare->channel,
			     arena_printf(&arena, "restored the guarded %s%s%s", saved->path,
					  aside ? "; the changed copy is " : "",
					  aside ? aside : ""));
}

void aftercare_finish(struct aftercare *aftercare)
{
	struct originals *originals = aftercare->plan->originals;

	if (originals)
		originals_lock(originals);
	VEC_EACH(saved, &aftercare->saved) {
		open_way_to(saved->path);
		restore(aftercare, saved);
	}
	VEC_EACH(forbidden, &aftercare->plan->forbidden)
		if (aftercare->plan->tier == TIER_LANDLOCK)
			open_way_to(forbidden->path);
	aftercare_patrol(aftercare);
	if (originals)
		originals_withdraw(originals);
}

void aftercare_remove_placeholders(const struct plan *plan)
{
	int removed[FD_MESSAGE_MAX - 1];
	size_t count = 0;

	VEC_EACH(placeholder, &plan->placeholders) {
		/* Removing a mount point would unmount it in every run that holds the lock. */
		if (flock(placeholder->lock_fd, LOCK_EX | LOCK_NB) < 0)
			continue;
		if (rmdir(placeholder->path) < 0 && errno == EBUSY &&
		    umount2(placeholder->path, MNT_DETACH | UMOUNT_NOFOLLOW) == 0)
			rmdir(placeholder->path);
		flock(placeholder->lock_fd, LOCK_UN);
		if (count < ARRAY_COUNT(removed))
			removed[count++] = placeholder->lock_fd;
	}
	fd_abandon(removed, count); /* Freeing their blocks can wait for the disk. */
}
