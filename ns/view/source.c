#include "ns/view/source.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "ns/view/dev.h"
#include "ns/view/mount.h"
#include "ns/view/overlay.h"

bool source_is_on_host(const struct step *step)
{
	return step->kind == STEP_BIND || step->kind == STEP_OVERLAY || step->kind == STEP_PROC;
}

bool source_needs_scratch(const struct step *step)
{
	return step->kind == STEP_HIDE || step->kind == STEP_PIN ||
	       step->kind == STEP_PLACEHOLDER || step->kind == STEP_OVERLAY ||
	       step->kind == STEP_DATA;
}

unsigned source_attributes(const struct step *step)
{
	bool devices = step->devices || step->kind == STEP_DEVPTS;
	bool writable = step_is_writable(step) || step->kind == STEP_DEVPTS;
	bool programs = step->kind != STEP_PROC && step->kind != STEP_DEVPTS;

	return MOUNT_ATTR_NOSUID | (devices ? 0 : MOUNT_ATTR_NODEV) |
	       (writable ? 0 : MOUNT_ATTR_RDONLY) | (programs ? 0 : MOUNT_ATTR_NOEXEC);
}

int source_open_on_host(const struct step *step, const char *path, struct error *err)
{
	int fd = fd_open_resolved(AT_FDCWD, path, O_PATH, 0, step->exact ? RESOLVE_NO_SYMLINKS : 0);

	return fd < 0 ? fail(err, errno, "cannot find source path %s", path) : fd;
}

/* The descriptor belongs to the host's namespace, so the same file has to be found in ours. */
static int reopen_on_host(const struct view *view, const struct step *step, struct error *err)
{
	const char *link = arena_printf(view->arena, "self/fd/%d", step->fd);
	char path[PATH_MAX] = "";
	struct stat given, found;

	if (fstat(step->fd, &given) < 0 ||
	    readlinkat(view->proc_fd, link, path, sizeof path - 1) < 0)
		return fail(err, errno, "cannot find source path /proc/%s", link);
	AUTO_FD int fd = source_open_on_host(step, path, err);
	if (fd < 0)
		return -1;
	if (fstat(fd, &found) < 0 || found.st_dev != given.st_dev || found.st_ino != given.st_ino)
		return fail(err, 0, "descriptor %d no longer refers to %s", step->fd, path);
	return fd_take(&fd);
}

static int open_bind(struct view *view, const struct step *step, struct error *err)
{
	/* One call instead of three. If it fails, the long way finds out why. */
	bool by_name = step->source && *step->source && !step->exact;
	int mount_fd = by_name ? mount_clone(AT_FDCWD, step->source, WHOLE_TREE) : -1;

	if (mount_fd >= 0)
		return mount_fd;
	AUTO_FD int fd = step->source ? source_open_on_host(step, step->source, err)
				      : reopen_on_host(view, step, err);
	if (fd < 0)
		return -1;
	mount_fd = mount_clone(fd, "", WHOLE_TREE);
	return mount_fd < 0 ? fail(err, errno, "cannot bind mount on %s", step->target) : mount_fd;
}

int source_open_alone(const struct view *view, const struct step *step)
{
	char path[PATH_MAX];

	if (step->kind != STEP_BIND || !step->source || !realpath(step->source, path))
		return -1;
	VEC_EACH(mounted, &view->host_mounts)
		if (path_within(*mounted, path) && !text_equal(*mounted, path))
			return -1;
	AUTO_FD int fd = source_open_on_host(step, step->source, &(struct error){ 0 });
	return fd < 0 ? -1 : mount_clone(fd, "", THIS_MOUNT);
}

static int open_new(const char *type, const char *const *options, const struct step *step,
		    struct error *err)
{
	int fd = mount_new(type, options, source_attributes(step));

	return fd < 0 ? fail(err, errno, "cannot mount %s on %s", type, step->target) : fd;
}

static int open_tmpfs(struct view *view, const struct step *step, struct error *err)
{
	const char *size = step->size ? arena_printf(view->arena, "%" PRIu64, step->size) : NULL;
	const char *const options[] = { "mode",	   arena_printf(view->arena, "%#o", step->mode),
					"size",	   size,
					"context", view->plan->file_label,
					NULL };

	return open_new("tmpfs", options, step, err);
}

static int open_dev(struct view *view, const struct step *step, struct error *err)
{
	AUTO_FD int fd = open_tmpfs(view, step, err);

	if (fd >= 0 && dev_furnish(fd) < 0)
		return fail(err, errno, "cannot fill %s", step->target);
	return fd_take(&fd);
}

static int open_devpts(struct view *view, const struct step *step, struct error *err)
{
	(void)view;
	return open_new("devpts", (const char *[]){ "ptmxmode", "0666", "mode", "620", NULL }, step,
			err);
}

static int open_mqueue(struct view *view, const struct step *step, struct error *err)
{
	(void)view;
	return open_new("mqueue", NULL, step, err);
}

static int open_proc(struct view *view, const struct step *step, struct error *err)
{
	const struct plan *plan = view->plan;

	if ((plan->unshare & CLONE_NEWPID) || plan->pidns_fd >= 0) {
		int fd = open_new("proc", NULL, step, err);
		if (fd >= 0 || err->code != EPERM || !plan->tolerate_host_proc)
			return fd;
		error_clear(err);
		view->shows_host_proc = true;
		VEC_PUSH(
			view->arena, &view->notes,
			"the host refuses a new /proc, so the command can list the host's processes");
	}
	return open_bind(view, &(struct step){ STEP_BIND, step->target, "/proc" }, err);
}

const char *source_new_scratch_name(struct view *view)
{
	return arena_printf(view->arena, "%d-%u", getpid(), view->scratch_names++);
}

int source_new_scratch_directory(struct view *view)
{
	const char *name = source_new_scratch_name(view);

	if (mkdirat(view->scratch_fd, name, 0755) < 0)
		return -1;
	return openat(view->scratch_fd, name, O_PATH | O_CLOEXEC);
}

int source_write_data(const struct step *step, int fd)
{
	char chunk[16384];

	if (step->data)
		return fd_write_all(fd, step->data, strlen(step->data));
	for (;;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(step->fd, chunk, sizeof chunk));
		if (got <= 0)
			return (int)got;
		if (fd_write_all(fd, chunk, (size_t)got) < 0)
			return -1;
	}
}

static int write_scratch_file(int dir_fd, const char *name, const struct step *step)
{
	AUTO_FD int fd = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, step->mode);

	return fd < 0 ? -1 : source_write_data(step, fd);
}

static int open_data(struct view *view, const struct step *step, struct error *err)
{
	const char *name = source_new_scratch_name(view);
	int fd = -1;

	if (write_scratch_file(view->scratch_fd, name, step) < 0 ||
	    (fd = mount_clone(view->scratch_fd, name, THIS_MOUNT)) < 0)
		return fail(err, errno, "cannot write data to file %s", step->target);
	return fd;
}

/* Git skips a directory in which it ignores everything; `git stash -u` removes an empty one. */
static int open_placeholder(struct view *view, const struct step *step, struct error *err)
{
	const struct step ignore_all = { .data = "*\n", .mode = 0444 };
	AUTO_FD int dir_fd = source_new_scratch_directory(view);
	int fd = -1;

	if (dir_fd < 0 || write_scratch_file(dir_fd, ".gitignore", &ignore_all) < 0 ||
	    (fd = mount_clone(dir_fd, "", THIS_MOUNT)) < 0)
		return fail(err, errno, "cannot make a placeholder for %s", step->target);
	return fd;
}

int source_open_guard(const struct view *view, const struct step *step, int target_fd,
		      struct error *err)
{
	AUTO_FD int on_host =
		view->host_is_aside && step->source
			? source_open_on_host(step, step->source, &(struct error){ 0 })
			: -1;
	int fd = mount_clone(on_host < 0 ? target_fd : on_host, "", WHOLE_TREE);

	return fd < 0 ? fail(err, errno, "cannot guard %s", step->target) : fd;
}

int source_open_mask(struct view *view, const struct step *step, bool directory, struct error *err)
{
	static const char names[2][2][16] = { { "closed-file", "empty-file" },
					      { "closed-dir", "empty-dir" } };
	const char *name = names[directory][step->mode != 0];
	mode_t mode = !step->mode ? 0 : directory ? 0555 : 0444;
	int fd = mount_clone(view->scratch_fd, name, THIS_MOUNT);

	if (fd < 0 && errno == ENOENT &&
	    (directory ? mkdirat(view->scratch_fd, name, mode)
		       : mknodat(view->scratch_fd, name, S_IFREG | mode, 0)) == 0)
		fd = mount_clone(view->scratch_fd, name, THIS_MOUNT);
	return fd < 0 ? fail(err, errno, "cannot make a mask for %s", step->target) : fd;
}

static int (*const openers[STEP_REMOUNT_READ_ONLY + 1])(struct view *, const struct step *,
							struct error *) = {
	[STEP_BIND] = open_bind,     [STEP_PLACEHOLDER] = open_placeholder,
	[STEP_TMPFS] = open_tmpfs,   [STEP_OVERLAY] = overlay_open,
	[STEP_PROC] = open_proc,     [STEP_DEVPTS] = open_devpts,
	[STEP_MQUEUE] = open_mqueue, [STEP_DATA] = open_data,
	[STEP_DEV] = open_dev,
};

void source_anticipate(struct view *view, const struct step *step)
{
	if (step->shared_layer) {
		overlay_share(view, step->shared_layer);
	} else if (openers[step->kind] && !source_needs_scratch(step)) {
		int fd = openers[step->kind](view, step, &(struct error){ 0 });
		if (fd >= 0)
			VEC_PUSH(view->arena, &view->ready, { *step, fd });
	}
}

static int take_ready(struct view *view, const struct step *step)
{
	VEC_EACH(ready, &view->ready) {
		const struct step *guess = &ready->step;
		if (ready->fd >= 0 && guess->kind == step->kind && guess->mode == step->mode &&
		    guess->size == step->size && guess->exact == step->exact &&
		    source_attributes(guess) == source_attributes(step) &&
		    (step->kind != STEP_BIND ||
		     (step->source && text_equal(guess->source, step->source))))
			return fd_take(&ready->fd);
	}
	return -1;
}

int source_open(struct view *view, const struct step *step, int *mount_fd, struct error *err)
{
	if ((*mount_fd = take_ready(view, step)) < 0)
		*mount_fd = openers[step->kind](view, step, err);
	/* Without an optional overlay, what lies there stays as the earlier steps left it. */
	if (*mount_fd < 0 &&
	    !(step->optional && (err->code == ENOENT || step->kind == STEP_OVERLAY)))
		return -1;
	error_clear(err);
	return 0;
}
