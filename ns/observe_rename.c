#include "ns/observe_rename.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/nsfs.h>
#include <linux/openat2.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "ns/privilege.h"

static int move(int from_fd, const char *from, int to_fd, const char *to);

/* Its own mode may forbid taking anything out, and is put back at the destination. */
static int open_up(int dir_fd, const char *name)
{
	(void)!fchmodat(dir_fd, name, S_IRWXU, 0);
	return fd_open_resolved(dir_fd, name, O_RDONLY | O_DIRECTORY, 0,
				RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
}

static void move_entries(int from_fd, const char *from, int to_fd, const char *to)
{
	AUTO_FD int target = open_up(to_fd, to);
	DIR *source = fdopendir(open_up(from_fd, from));

	if (!source)
		return;
	for (const struct dirent *entry; (entry = readdir(source));)
		if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
			move(dirfd(source), entry->d_name, target, entry->d_name);
	closedir(source);
}

/* A directory joins one that is there already, so moving back undoes a move that got halfway. */
static int move(int from_fd, const char *from, int to_fd, const char *to)
{
	struct stat st;

	if (renameat2(from_fd, from, to_fd, to, RENAME_NOREPLACE) == 0)
		return 0;
	if ((errno != EXDEV && errno != EEXIST && errno != EACCES) ||
	    fstatat(from_fd, from, &st, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(st.st_mode) ||
	    (mkdirat(to_fd, to, S_IRWXU) < 0 && errno != EEXIST))
		return -1;
	move_entries(from_fd, from, to_fd, to);
	(void)!fchownat(to_fd, to, st.st_uid, st.st_gid, AT_SYMLINK_NOFOLLOW);
	(void)!fchmodat(to_fd, to, st.st_mode & ALLPERMS, 0);
	utimensat(to_fd, to, (struct timespec[]){ st.st_atim, st.st_mtim }, AT_SYMLINK_NOFOLLOW);
	return unlinkat(from_fd, from, AT_REMOVEDIR);
}

/* From any other namespace, the kernel would let us move the mount points of the guards. */
static int become_like(struct arena *arena, pid_t thread)
{
	AUTO_FD int mounts =
		open(arena_printf(arena, "/proc/%d/ns/mnt", thread), O_RDONLY | O_CLOEXEC);
	AUTO_FD int owner = mounts < 0 ? -1 : ioctl(mounts, NS_GET_USERNS);

	/* EINVAL: the sandbox has no user namespace but ours. */
	if (owner < 0 || (setns(owner, CLONE_NEWUSER) < 0 && errno != EINVAL) ||
	    setns(mounts, CLONE_NEWNS) < 0)
		return -1;
	return privilege_drop(0, &(struct error){ 0 });
}

/* It finishes even if the run is killed, since half of a move would read as a set of changes. */
static void rebuild(struct arena *arena, const struct observer *observer, pid_t thread,
		    const char *path)
{
	const char *name = path_base(path);
	const char *aside = arena_printf(arena, ".linux-sandbox-move-%d", getpid());
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	if (fd_close_others(&observer->overlay_lock, 1) < 0 || become_like(arena, thread) < 0)
		return;
	AUTO_FD int parent = fd_open_resolved(AT_FDCWD, path_parent(arena, path),
					      O_PATH | O_DIRECTORY, 0, RESOLVE_NO_SYMLINKS);
	move(parent, name, parent, aside);
	move(parent, aside, parent, name);
}

/* The canonical form of `path`, if to that thread it names a directory in an overlay. */
static const char *find_directory(struct arena *arena, pid_t thread, const char *path)
{
	AUTO_FD int root = open(arena_printf(arena, "/proc/%d/root", thread), O_PATH | O_CLOEXEC);
	AUTO_FD int fd =
		fd_open_resolved(root, path, O_PATH | O_DIRECTORY | O_NOFOLLOW, 0, RESOLVE_IN_ROOT);
	struct statfs st;

	if (fd < 0 || fstatfs(fd, &st) < 0 || st.f_type != OVERLAYFS_SUPER_MAGIC)
		return NULL;
	return file_link(arena, AT_FDCWD, arena_printf(arena, "/proc/self/fd/%d", fd));
}

/* A mount point cannot move, so the rest would be copied for nothing. */
static bool holds_mount(const struct plan *plan, const char *path)
{
	VEC_EACH(step, &plan->steps)
		if (!step->dormant && path_within(step->target, path))
			return true;
	return false;
}

void observe_rename(const struct observer *observer, const struct attempt *attempt)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *path = find_directory(&arena, attempt->thread, attempt->path);
	struct stat lower;

	if (!path || !path_within(path_parent(&arena, path), observer->overlay) ||
	    lstat(path, &lower) < 0 || !S_ISDIR(lower.st_mode) || holds_mount(observer->plan, path))
		return;
	pid_t pid = fork();
	if (pid == 0) {
		rebuild(&arena, observer, attempt->thread, path);
		_exit(0);
	}
	if (pid > 0)
		(void)TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}
