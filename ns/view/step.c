#include "ns/view/step.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "ns/view/mount.h"
#include "ns/view/source.h"

enum { COVER_ATTEMPTS = 20 };

static int open_in_view(const struct view *view, const struct step *step, const char *path,
			int flags)
{
	unsigned resolve = RESOLVE_IN_ROOT | (step->exact ? RESOLVE_NO_SYMLINKS : 0);

	return fd_open_resolved(view->root_fd, path, flags, flags & O_CREAT ? step->mode : 0,
				resolve);
}

/* Parents are closed to the group and others, unless what is put in them has a mode that is not. */
static mode_t parent_mode(const struct step *step)
{
	bool has_mode = step->kind == STEP_TMPFS || step->kind == STEP_DATA ||
			step->kind == STEP_FILE || step->kind == STEP_DIRECTORY;
	mode_t mode = has_mode ? step->mode : 0;

	return 0700 | (mode & 0070 ? 0050 : 0) | (mode & 0007 ? 0005 : 0);
}

/* Opens the directory that holds `path`, creating what is missing of it. */
static int open_parent(struct view *view, const struct step *step, const char *path)
{
	const char *parent = path_parent(view->arena, path);
	int fd = open_in_view(view, step, parent, O_PATH | O_DIRECTORY);

	if (fd >= 0 || errno != ENOENT || text_equal(parent, path))
		return fd;
	AUTO_FD int above = open_parent(view, step, parent);
	if (above < 0 ||
	    (mkdirat(above, path_base(parent), parent_mode(step)) < 0 && errno != EEXIST))
		return -1;
	return open_in_view(view, step, parent, O_PATH | O_DIRECTORY);
}

static int open_target_parent(struct view *view, const struct step *step, struct error *err)
{
	int fd = open_parent(view, step, step->target);

	return fd < 0 ? fail(err, errno, "cannot mkdir parents for %s", step->target) : fd;
}

/* Opens the target, creating it with the type and permissions of `mode` if it is missing. */
static int make_target(struct view *view, const struct step *step, mode_t mode, int flags,
		       struct error *err)
{
	const char *name = path_base(step->target);
	int fd = open_in_view(view, step, step->target, O_PATH | flags);

	if (fd >= 0)
		return fd;
	AUTO_FD int parent = open_target_parent(view, step, err);
	if (parent < 0)
		return -1;
	int made = S_ISDIR(mode) ? mkdirat(parent, name, mode & 07777)
				 : mknodat(parent, name, mode, 0);
	if ((made < 0 && errno != EEXIST) ||
	    (fd = open_in_view(view, step, step->target, O_PATH | flags)) < 0)
		return fail(err, errno, "cannot %s %s", S_ISDIR(mode) ? "mkdir" : "create file at",
			    step->target);
	return fd;
}

static int describe(int fd, struct statx *st, const struct step *step, struct error *err)
{
	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, st) < 0)
		return fail(err, errno, "cannot examine %s", step->target);
	return 0;
}

static int restrict_attached(struct view *view, const struct step *step, int mount_fd,
			     unsigned attributes, enum mount_reach reach, struct error *err)
{
	unsigned skipped = 0;

	if (mount_restrict_legacy(view->proc_fd, mount_fd, attributes, reach,
				  view->plan->tolerate_submounts ? &skipped : NULL, err) < 0)
		return fail(err, 0, "cannot mount on %s", step->target);
	if (skipped)
		VEC_PUSH(view->arena, &view->notes,
			 arena_printf(view->arena, "%u mounts below %s could not be restricted",
				      skipped, step->target));
	return 0;
}

/* The mount gets its flags first where the kernel can do that, so it is never seen without them. */
static int attach(struct view *view, const struct step *step, int mount_fd, int target_fd,
		  enum mount_reach reach, struct error *err)
{
	bool born_restricted = step->kind == STEP_TMPFS || step->kind == STEP_DEV ||
			       step->kind == STEP_DEVPTS || step->kind == STEP_MQUEUE;
	bool restrict_it = !born_restricted && step->kind != STEP_PIN;
	unsigned attributes = source_attributes(step);

	if ((restrict_it && !view->legacy &&
	     mount_change(mount_fd, attributes, 0, WHOLE_TREE) < 0) ||
	    mount_attach(mount_fd, target_fd) < 0)
		return fail(err, errno, "cannot mount on %s", step->target);
	if (restrict_it && view->legacy)
		return restrict_attached(view, step, mount_fd, attributes, reach, err);
	return 0;
}

static bool is_view_root(const struct view *view, const struct statx *st)
{
	struct statx root;

	return (st->stx_attributes & STATX_ATTR_MOUNT_ROOT) &&
	       statx(view->root_fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &root) == 0 &&
	       root.stx_mnt_id == st->stx_mnt_id;
}

static int attach_at_target(struct view *view, const struct step *step, int mount_fd,
			    enum mount_reach reach, struct error *err)
{
	AUTO_FD int source_fd = mount_fd;
	struct statx source, target;

	if (source_fd < 0)
		return 0;
	if (describe(source_fd, &source, step, err) < 0)
		return -1;
	bool directory = S_ISDIR(source.stx_mode);
	mode_t mode = step->kind == STEP_PLACEHOLDER ? S_IFDIR | PLACEHOLDER_MODE
		      : directory		     ? S_IFDIR | 0755
						     : S_IFREG | 0444;
	AUTO_FD int target_fd = make_target(view, step, mode, O_NOFOLLOW, err);
	if (target_fd < 0 || describe(target_fd, &target, step, err) < 0)
		return -1;
	if (S_ISLNK(target.stx_mode))
		return fail(err, 0, "cannot mount on symlink destination %s", step->target);
	if (directory != S_ISDIR(target.stx_mode))
		return fail(err, 0, "cannot mount on %s: it is not a %s", step->target,
			    directory ? "directory" : "file");
	if (attach(view, step, source_fd, target_fd, reach, err) < 0)
		return -1;
	if (is_view_root(view, &target)) {
		close(view->root_fd);
		view->root_fd = fd_take(&source_fd);
	}
	return 0;
}

int step_attach(struct view *view, const struct step *step, int mount_fd, struct error *err)
{
	bool has_submounts = step->kind == STEP_BIND || step->kind == STEP_PROC;

	return attach_at_target(view, step, mount_fd, has_submounts ? WHOLE_TREE : THIS_MOUNT, err);
}

static int apply_mount(struct view *view, const struct step *step, struct error *err)
{
	int mount_fd = view->legacy ? source_open_alone(view, step) : -1;

	if (mount_fd >= 0)
		return attach_at_target(view, step, mount_fd, THIS_MOUNT, err);

	if (source_open(view, step, &mount_fd, err) < 0)
		return -1;
	return step_attach(view, step, mount_fd, err);
}

/* Guards, masks and pins cover what is there, and create nothing. */
static int try_cover(struct view *view, const struct step *step, struct error *err)
{
	int flags = O_PATH | (step->kind == STEP_PIN || step->link ? O_NOFOLLOW : 0);
	AUTO_FD int target_fd = open_in_view(view, step, step->target, flags);
	AUTO_FD int mount_fd = -1;
	struct statx target;

	if (target_fd < 0 && step->optional &&
	    (errno == ENOENT || errno == ENOTDIR || errno == EACCES))
		return 0;
	if (target_fd < 0)
		return fail(err, errno, "cannot cover %s", step->target);
	if (step->kind == STEP_GUARD) {
		if ((mount_fd = source_open_guard(view, step, target_fd, err)) < 0)
			return -1;
	} else if (describe(target_fd, &target, step, err) < 0 ||
		   (mount_fd = source_open_mask(view, step, S_ISDIR(target.stx_mode), err)) < 0) {
		return -1;
	}
	return attach(view, step, mount_fd, target_fd,
		      step->kind == STEP_GUARD ? WHOLE_TREE : THIS_MOUNT, err);
}

/* The host may replace the file between our opening it and mounting on it. */
static int apply_cover(struct view *view, const struct step *step, struct error *err)
{
	for (int attempt = 1; try_cover(view, step, err) < 0; attempt++) {
		if (err->code != ENOENT || attempt == COVER_ATTEMPTS)
			return -1;
		error_clear(err);
	}
	return 0;
}

static int apply_file(struct view *view, const struct step *step, struct error *err)
{
	AUTO_FD int parent = open_target_parent(view, step, err);
	AUTO_FD int fd = -1;

	if (parent < 0)
		return -1;
	fd = open_in_view(view, step, step->target,
			  O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NOCTTY);
	if (fd < 0)
		return fail(err, errno, "cannot create file %s", step->target);
	if (source_write_data(step, fd) < 0)
		return fail(err, errno, "cannot write data to file %s", step->target);
	return 0;
}

static int apply_directory(struct view *view, const struct step *step, struct error *err)
{
	AUTO_FD int fd = make_target(view, step, S_IFDIR | step->mode, O_DIRECTORY, err);

	return fd < 0 ? -1 : 0;
}

static int apply_symlink(struct view *view, const struct step *step, struct error *err)
{
	AUTO_FD int parent = open_target_parent(view, step, err);
	const char *name = path_base(step->target);

	if (parent < 0)
		return -1;
	if (symlinkat(step->source, parent, name) == 0)
		return 0;
	if (errno != EEXIST)
		return fail(err, errno, "cannot make symlink at %s", step->target);
	char *existing = arena_alloc(view->arena, PATH_MAX);
	if (readlinkat(parent, name, existing, PATH_MAX - 1) < 0)
		return fail(err, 0,
			    "cannot make symlink at %s: destination exists and is not a symlink",
			    step->target);
	if (!text_equal(existing, step->source))
		return fail(err, 0, "cannot make symlink at %s: existing destination is %s",
			    step->target, existing);
	return 0;
}

static bool is_symlink(int fd)
{
	struct stat st;

	return fd >= 0 && fstat(fd, &st) == 0 && S_ISLNK(st.st_mode);
}

static int apply_chmod(struct view *view, const struct step *step, struct error *err)
{
	AUTO_FD int fd = open_in_view(view, step, step->target, O_PATH | O_NOFOLLOW);

	if (is_symlink(fd))
		return fail(err, 0, "cannot chmod %#o %s: it is a symlink", step->mode,
			    step->target);
	if (fd < 0 ||
	    fchmodat(view->proc_fd, arena_printf(view->arena, "self/fd/%d", fd), step->mode, 0) < 0)
		return fail(err, errno, "cannot chmod %#o %s", step->mode, step->target);
	return 0;
}

static int apply_remount(struct view *view, const struct step *step, struct error *err)
{
	AUTO_FD int fd = open_in_view(view, step, step->target, O_PATH | O_NOFOLLOW);
	unsigned attributes = source_attributes(step);

	if (fd >= 0 && view->legacy && mount_is_root(fd))
		return restrict_attached(view, step, fd, attributes, THIS_MOUNT, err);
	if (fd >= 0 && mount_change(fd, attributes, 0, THIS_MOUNT) == 0)
		return 0;
	int code = errno;
	if (is_symlink(fd))
		return fail(err, 0, "cannot mount on symlink destination %s", step->target);
	if (fd >= 0 && !mount_is_root(fd))
		return fail(err, 0, "cannot remount readonly on %s: it is not a mount point",
			    step->target);
	return fail(err, code, "cannot remount readonly on %s", step->target);
}

int step_apply(struct view *view, const struct step *step, struct error *err)
{
	static int (*const appliers[])(struct view *, const struct step *, struct error *) = {
		[STEP_GUARD] = apply_cover,	    [STEP_HIDE] = apply_cover,
		[STEP_PIN] = apply_cover,	    [STEP_FILE] = apply_file,
		[STEP_DIRECTORY] = apply_directory, [STEP_SYMLINK] = apply_symlink,
		[STEP_CHMOD] = apply_chmod,	    [STEP_REMOUNT_READ_ONLY] = apply_remount,
	};

	return (appliers[step->kind] ? appliers[step->kind] : apply_mount)(view, step, err);
}

bool step_has_lapsed(const struct view *view, const struct step *step)
{
	AUTO_FD int fd =
		open_in_view(view, step, step->target, O_PATH | (step->link ? O_NOFOLLOW : 0));

	return fd >= 0 ? !mount_is_root(fd) : errno == ENOENT && step->kind == STEP_PLACEHOLDER;
}
