#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/fd.h"

int file_read(int dir_fd, const char *path, size_t limit, struct buf *out, struct error *err)
{
	AUTO_FD int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return fail(err, errno, "cannot read %s", path);
	if (!S_ISREG(st.st_mode))
		return fail(err, 0, "%s is not a regular file", path);
	if (fd_read_all(fd, limit, out) == 0)
		return 0;
	if (errno == EFBIG)
		return fail(err, 0, "%s is larger than the limit of %zu bytes", path, limit);
	return fail(err, errno, "cannot read %s", path);
}

char *file_text(struct arena *arena, int dir_fd, const char *path)
{
	AUTO_BUF struct buf text = { 0 };

	file_read(dir_fd, path, 64 << 20, &text, &(struct error){ 0 });
	return arena_strdup(arena, buf_text(&text));
}

char *file_link(struct arena *arena, int dir_fd, const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlinkat(dir_fd, path, target, sizeof target);

	return length > 0 ? arena_strndup(arena, target, (size_t)length) : NULL;
}

/* An unused name in the directory of `path`. */
static int name_beside(struct buf *name, const char *path)
{
	const char *slash = strrchr(path, '/');
	unsigned long long unique = 0;

	if (getrandom(&unique, sizeof unique, 0) < 0)
		return -1;
	buf_printf(name, "%.*s.tmp-%016llx", slash ? (int)(slash + 1 - path) : 0, path, unique);
	return 0;
}

int file_replace(int dir_fd, const char *path, const void *bytes, size_t length, mode_t mode,
		 struct error *err)
{
	AUTO_BUF struct buf draft = { 0 };
	AUTO_FD int fd = -1;

	if (name_beside(&draft, path) < 0 ||
	    (fd = openat(dir_fd, draft.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0)
		return fail(err, errno, "cannot write %s", path);
	if (fd_write_all(fd, bytes, length) == 0 && fchmod(fd, mode) == 0 && fsync(fd) == 0 &&
	    renameat(dir_fd, draft.data, dir_fd, path) == 0)
		return 0;
	int code = errno;
	unlinkat(dir_fd, draft.data, 0);
	return fail(err, code, "cannot write %s", path);
}

int file_make_directories(int dir_fd, const char *path, mode_t mode, struct error *err)
{
	AUTO_BUF struct buf parent = { 0 };
	const char *slash = strrchr(path, '/');

	if (mkdirat(dir_fd, path, mode) == 0 || errno == EEXIST)
		return 0;
	if (errno != ENOENT || !slash || slash == path)
		return fail(err, errno, "cannot create %s", path);
	buf_add(&parent, path, (size_t)(slash - path));
	if (file_make_directories(dir_fd, parent.data, mode, err) < 0)
		return -1;
	if (mkdirat(dir_fd, path, mode) < 0 && errno != EEXIST)
		return fail(err, errno, "cannot create %s", path);
	return 0;
}

int file_open_private_directory(int dir_fd, const char *path, struct error *err)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	AUTO_FD int fd = openat(dir_fd, path, flags);
	struct stat st;

	if (fd < 0 && errno == ENOENT) {
		if (file_make_directories(dir_fd, path, 0700, err) < 0)
			return -1;
		fd = openat(dir_fd, path, flags);
	}
	if (fd < 0 || fstat(fd, &st) < 0)
		return fail(err, errno, "cannot open the directory %s", path);
	if (st.st_uid != geteuid())
		return fail(err, 0, "%s belongs to user %u, not to you", path, st.st_uid);
	if ((st.st_mode & 0777) != 0700 && fchmod(fd, 0700) < 0)
		return fail(err, errno, "cannot make %s private", path);
	return fd_take(&fd);
}

static int open_to_empty(int dir_fd, const char *path)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW;
	unsigned resolve = strchr(path, '/') ? 0 : RESOLVE_NO_XDEV;
	int fd = fd_open_resolved(dir_fd, path, flags, 0, resolve);

	if (fd < 0 && errno == EACCES && fchmodat(dir_fd, path, 0700, AT_SYMLINK_NOFOLLOW) == 0)
		fd = fd_open_resolved(dir_fd, path, flags, 0, resolve);
	if (fd >= 0)
		fchmod(fd, 0700);
	return fd;
}

static bool removed(int dir_fd, const char *name)
{
	return unlinkat(dir_fd, name, 0) == 0 || errno == ENOENT ||
	       (errno == EISDIR && unlinkat(dir_fd, name, AT_REMOVEDIR) == 0);
}

/* Moves a directory up into the top one, so that depth costs no stack and no descriptors. */
static int hoist(int dir_fd, const char *name, int top_fd)
{
	AUTO_BUF struct buf new_name = { 0 };
	AUTO_FD int made_writable = open_to_empty(dir_fd, name);

	if (made_writable < 0 || name_beside(&new_name, "") < 0)
		return -1;
	return renameat(dir_fd, name, top_fd, new_name.data);
}

/* Removes one directory's files. Its directories are emptied too if it is the top, else hoisted. */
static int sweep(int dir_fd, const char *path, int top_fd)
{
	int fd = open_to_empty(dir_fd, path);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	int result = dir ? 0 : -1;

	for (struct dirent *entry; result == 0 && (entry = readdir(dir));) {
		const char *name = entry->d_name;
		if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || removed(fd, name))
			continue;
		if (errno != ENOTEMPTY)
			result = -1;
		else
			result = top_fd < 0 ? sweep(fd, name, fd) : hoist(fd, name, top_fd);
	}
	int code = errno;
	if (dir)
		closedir(dir);
	errno = code;
	return result;
}

int file_remove_tree(int dir_fd, const char *path, struct error *err)
{
	while (!removed(dir_fd, path))
		if (errno != ENOTEMPTY || (sweep(dir_fd, path, -1) < 0 && errno != ENOENT))
			return fail(err, errno, "cannot remove %s", path);
	return 0;
}
