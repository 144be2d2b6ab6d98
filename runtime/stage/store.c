#include "runtime/stage/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "runtime/stage/tree.h"

enum { NAME_LIMIT = 64, LOCK_WAIT_MS = 3000, LOCK_POLL_MS = 2 };

#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define REMOVED_PREFIX ".removed-"

const char *stage_directory(struct arena *arena)
{
	return user_path(arena, USER_STATE, "linux-sandbox/stages");
}

static bool is_valid_name(const char *name)
{
	size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				     "0123456789_.-");

	return length && length <= NAME_LIMIT && !name[length] && !strchr(".-", name[0]);
}

const char *stage_path(struct arena *arena, const char *name, struct error *err)
{
	const char *directory = stage_directory(arena);

	if (!is_valid_name(name))
		error_add(err, 0,
			  "'%s' cannot name a stage: use up to %d letters, digits, '_', '.' and "
			  "'-', and start with neither of the last two",
			  name, NAME_LIMIT);
	else if (!directory)
		error_add(err, 0, "there is no place to keep stages; set HOME or XDG_STATE_HOME");
	else
		return path_join(arena, directory, name);
	return NULL;
}

const char *stage_workspace(struct arena *arena, const char *name)
{
	struct error ignored = { 0 };
	const char *path = stage_path(arena, name, &ignored);

	return path ? file_link(arena, AT_FDCWD, path_join(arena, path, "workspace")) : NULL;
}

int stage_names(struct arena *arena, struct strings *names, struct error *err)
{
	const char *directory = stage_directory(arena);
	AUTO_FD int fd = directory ? open(directory, DIRECTORY_FLAGS) : -1;
	struct strings all = { 0 };

	if (!directory || (fd < 0 && errno == ENOENT))
		return 0;
	if (fd < 0 || tree_add_names(arena, fd, &all) < 0)
		return fail(err, errno, "cannot read %s", directory);
	VEC_EACH(name, &all)
		if (stage_workspace(arena, *name))
			VEC_PUSH(arena, names, *name);
	return 0;
}

void stage_close(struct stage *stage)
{
	fd_release(&stage->fd);
	fd_release(&stage->upper_fd);
	fd_release(&stage->host_fd);
}

/* Whether a stage is still there: the lock's last holder may have removed it. */
static bool is_at(int fd, const char *path)
{
	struct stat held, named;

	return fstat(fd, &held) == 0 && lstat(path, &named) == 0 && held.st_ino == named.st_ino;
}

/* Two overlays must never share an upper directory. The wait lets short runs take turns. */
static int lock(const struct stage *stage, struct error *err)
{
	for (int waited_ms = 0; flock(stage->fd, LOCK_EX | LOCK_NB) < 0;
	     waited_ms += LOCK_POLL_MS) {
		if (errno != EWOULDBLOCK)
			return fail(err, errno, "cannot lock stage %s", stage->name);
		if (waited_ms >= LOCK_WAIT_MS)
			return fail(
				err, 0,
				"stage %s is in use by another command; wait for that to end, or stop the named sandbox that has it",
				stage->name);
		usleep(LOCK_POLL_MS * 1000);
	}
	return 0;
}

static int open_layers(struct stage *stage, struct error *err)
{
	const int flags = O_PATH | O_DIRECTORY;

	stage->upper_fd = tree_open(stage->fd, "upper", flags);
	if (stage->upper_fd < 0)
		return fail(err, errno, "cannot open stage %s", stage->name);
	stage->host_fd =
		fd_open_resolved(AT_FDCWD, stage->workspace, flags, 0, RESOLVE_NO_SYMLINKS);
	return 0;
}

int stage_open(struct arena *arena, const char *name, enum stage_access access, struct stage *stage,
	       struct error *err)
{
	const char *path = stage_path(arena, name, err);
	struct stat st;

	if (!path)
		return -1;
	stage->arena = arena;
	stage->name = name;
	stage->fd = open(path, DIRECTORY_FLAGS);
	if (stage->fd < 0 && errno != ENOENT)
		return fail(err, errno, "cannot open %s", path);
	if (stage->fd >= 0 && access == STAGE_LOCK && lock(stage, err) < 0)
		return -1;
	if (!is_at(stage->fd, path) ||
	    !(stage->workspace = file_link(arena, stage->fd, "workspace")))
		return fail(err, 0, "there is no stage named %s; see linux-sandbox stage list",
			    name);
	if (fstat(stage->fd, &st) < 0 || st.st_uid != geteuid())
		return fail(err, 0, "%s belongs to another user", path);
	return open_layers(stage, err);
}

/* The symlink comes last, so a stage that has one is whole. */
static int furnish(const struct stage *stage, const char *path, struct error *err)
{
	struct stat st;

	/* Without these the kernel still mounts the overlay, but cannot replace a directory. */
	if (fsetxattr(stage->fd, "user.linux-sandbox", "", 0, 0) < 0)
		return fail(err, errno,
			    "stages need a file system with user extended attributes, so set "
			    "XDG_STATE_HOME to one; cannot set any on %s",
			    path);
	if (stat(stage->workspace, &st) < 0)
		return fail(err, errno, "cannot stage %s", stage->workspace);
	if (file_make_directories(stage->fd, "upper", 0700, err) < 0 ||
	    file_make_directories(stage->fd, "work", 0700, err) < 0)
		return fail(err, 0, "cannot create %s", path);
	/* The overlay's root takes its owner and mode from the upper directory. */
	if (geteuid() == 0)
		(void)!fchownat(stage->fd, "upper", st.st_uid, st.st_gid, 0);
	if (fchmodat(stage->fd, "upper", st.st_mode & ALLPERMS, 0) < 0 ||
	    symlinkat(stage->workspace, stage->fd, "workspace") < 0)
		return fail(err, errno, "cannot create %s", path);
	return 0;
}

int stage_create(struct arena *arena, const char *name, const char *workspace, struct stage *stage,
		 struct error *err)
{
	const char *path = stage_path(arena, name, err);

	if (!path)
		return -1;
	stage->arena = arena;
	stage->name = name;
	do {
		fd_release(&stage->fd);
		stage->fd = file_open_private_directory(AT_FDCWD, path, err);
		if (stage->fd < 0 || lock(stage, err) < 0)
			return -1;
	} while (!is_at(stage->fd, path));

	stage->workspace = file_link(arena, stage->fd, "workspace");
	if (!stage->workspace) {
		stage->workspace = workspace;
		if (furnish(stage, path, err) < 0)
			return -1;
	}
	return open_layers(stage, err);
}

/* Finishes the removals that were interrupted. */
static void sweep(struct arena *arena, int stages_fd)
{
	struct strings names = { 0 };

	tree_add_names(arena, stages_fd, &names);
	VEC_EACH(name, &names) {
		if (!text_after(*name, REMOVED_PREFIX))
			continue;
		AUTO_FD int fd = openat(stages_fd, *name, DIRECTORY_FLAGS);
		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
			file_remove_tree(stages_fd, *name, &(struct error){ 0 });
	}
}

int stage_remove(struct stage *stage, struct error *err)
{
	AUTO_FD int stages_fd = openat(stage->fd, "..", DIRECTORY_FLAGS);
	struct stat st;

	if (stages_fd < 0 || fstat(stage->fd, &st) < 0)
		return fail(err, errno, "cannot remove stage %s", stage->name);
	/* The name goes first: half of a stage would read as a different set of changes. */
	const char *removed =
		arena_printf(stage->arena, REMOVED_PREFIX "%ju", (uintmax_t)st.st_ino);
	if (renameat(stages_fd, stage->name, stages_fd, removed) < 0)
		return fail(err, errno, "cannot remove stage %s", stage->name);
	sweep(stage->arena, stages_fd);
	return file_remove_tree(stages_fd, removed, err);
}

bool stage_is_locked(const struct stage *stage)
{
	AUTO_FD int fd = openat(stage->fd, ".", DIRECTORY_FLAGS);

	return flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

bool stage_is_applying(const struct stage *stage)
{
	return faccessat(stage->fd, "applying", F_OK, 0) == 0;
}

int stage_mark_applying(const struct stage *stage, struct error *err)
{
	return file_replace(stage->fd, "applying", "", 0, 0600, err);
}
