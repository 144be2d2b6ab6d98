/* Restricts mounts one by one, for kernels that lack mount_setattr(2). */
#include <fcntl.h>
#include <libmount.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include "base/fd.h"
#include "base/ondemand.h"
#include "ns/mountinfo.h"
#include "ns/view/mount.h"

#define LIBMOUNT_CALLS(X)       \
	X(mnt_new_table)        \
	X(mnt_table_parse_file) \
	X(mnt_unref_table)      \
	X(mnt_new_iter)         \
	X(mnt_free_iter)        \
	X(mnt_table_next_fs)    \
	X(mnt_fs_get_target)

struct libmount {
	LIBMOUNT_CALLS(ONDEMAND_FIELD)
};

/* A remount states every flag anew, and may not drop a locked one. The cwd must be /proc. */
static int remount(int fd, unsigned set)
{
	static const struct {
		unsigned long now, flag;
		unsigned attribute;
	} flags[] = {
		{ ST_RDONLY, MS_RDONLY, MOUNT_ATTR_RDONLY },
		{ ST_NOSUID, MS_NOSUID, MOUNT_ATTR_NOSUID },
		{ ST_NODEV, MS_NODEV, MOUNT_ATTR_NODEV },
		{ ST_NOEXEC, MS_NOEXEC, MOUNT_ATTR_NOEXEC },
	};
	unsigned long wanted = MS_REMOUNT | MS_BIND;
	struct statvfs st;
	char path[32];

	if (fstatvfs(fd, &st) < 0)
		return -1;
	ARRAY_EACH(row, flags)
		if ((st.f_flag & row->now) || (set & row->attribute))
			wanted |= row->flag;
	snprintf(path, sizeof path, "self/fd/%d", fd);
	return mount_classic(NULL, path, NULL, wanted, NULL);
}

/* mountinfo lists what lies below the root that its reader had at open(2). The cwd is lost. */
static int read_mounts_below(int proc_fd, int dir_fd, struct buf *out)
{
	AUTO_FD int root_fd = open("/", O_PATH | O_CLOEXEC);
	AUTO_FD int fd = -1;

	if (root_fd < 0 || mount_enter(dir_fd) < 0)
		return -1;
	fd = openat(proc_fd, "self/mountinfo", O_RDONLY | O_CLOEXEC);
	if (mount_enter(root_fd) < 0 || fd < 0)
		return -1;
	return fd_read_all(fd, MOUNTINFO_BYTES_MAX, out);
}

/* By name, since in a static program libmount has a C library of its own, and other streams. */
static int parse_targets(struct arena *arena, const char *path, struct strings *targets,
			 struct error *err)
{
	struct libmount lib;
	struct libmnt_fs *entry;

	if (ondemand_load("libmount.so.1", LIBMOUNT_CALLS(ONDEMAND_NAME), &lib, err) < 0)
		return -1;
	struct libmnt_table *table = lib.mnt_new_table();
	struct libmnt_iter *position = lib.mnt_new_iter(MNT_ITER_FORWARD);
	bool parsed = table && position && lib.mnt_table_parse_file(table, path) == 0;

	while (parsed && lib.mnt_table_next_fs(table, position, &entry) == 0)
		VEC_PUSH(arena, targets, arena_strdup(arena, lib.mnt_fs_get_target(entry)));
	lib.mnt_free_iter(position);
	lib.mnt_unref_table(table);
	return parsed ? 0 : fail(err, 0, "cannot read the list of mounts");
}

/* Passes `result` on. */
static int return_to(int cwd_fd, int result, struct error *err)
{
	if (cwd_fd >= 0 && fchdir(cwd_fd) < 0 && result == 0)
		return fail(err, errno, "cannot return to the working directory");
	return result;
}

int mount_list_below(struct arena *arena, int proc_fd, int dir_fd, struct strings *targets,
		     struct error *err)
{
	AUTO_BUF struct buf text = { 0 };
	AUTO_FD int copy = memfd_create("mountinfo", MFD_CLOEXEC);
	AUTO_FD int cwd_fd = open(".", O_PATH | O_CLOEXEC);
	int result = 0;

	/* From the host's /proc, since the view may have none, or one that does not know us. */
	if (copy >= 0 && read_mounts_below(proc_fd, dir_fd, &text) == 0 &&
	    fd_write_all(copy, text.data, text.length) == 0 && fchdir(proc_fd) == 0)
		result =
			parse_targets(arena, arena_printf(arena, "self/fd/%d", copy), targets, err);
	else if (errno != ENOTDIR)
		result = fail(err, errno, "cannot list the mounts");
	return return_to(cwd_fd, result, err);
}

static int restrict_submount(int mount_fd, const char *path, unsigned set)
{
	AUTO_FD int fd =
		fd_open_resolved(mount_fd, path, O_PATH, 0, RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS);

	/* What is covered, or closed to us, is out of the command's reach as well. */
	if (fd < 0)
		return errno == EACCES || errno == ENOENT || errno == ELOOP ? 0 : -1;
	return mount_is_root(fd) ? remount(fd, set) : 0;
}

static int restrict_submounts(int proc_fd, int mount_fd, unsigned set, unsigned *skipped,
			      struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct strings targets = { 0 };

	if (mount_list_below(&arena, proc_fd, mount_fd, &targets, err) < 0)
		return -1;
	VEC_EACH(path, &targets) {
		if (restrict_submount(mount_fd, *path, set) == 0)
			continue;
		if (!skipped)
			return fail(err, errno, "cannot restrict its submount %s", *path);
		++*skipped;
	}
	return 0;
}

int mount_restrict_legacy(int proc_fd, int mount_fd, unsigned set, enum mount_reach reach,
			  unsigned *skipped, struct error *err)
{
	AUTO_FD int cwd_fd = open(".", O_PATH | O_CLOEXEC);
	int result = 0;

	if (fchdir(proc_fd) < 0 || remount(mount_fd, set) < 0)
		result = fail(err, errno, "cannot restrict the mount");
	else if (reach == WHOLE_TREE)
		result = restrict_submounts(proc_fd, mount_fd, set, skipped, err);
	return return_to(cwd_fd, result, err);
}
