#include "ns/cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

static const char hierarchy[] = "/sys/fs/cgroup", name_prefix[] = "linux-sandbox-";

/* With a newline in front, so that a label can start with one. */
static const char *read_text(struct arena *arena, int dir_fd, const char *path)
{
	return arena_printf(arena, "\n%s", file_text(arena, dir_fd, path));
}

static int write_number(const struct cgroup *cgroup, const char *file, uint64_t number)
{
	AUTO_FD int fd = openat(cgroup->fd, file, O_WRONLY | O_CLOEXEC);
	AUTO_BUF struct buf text = { 0 };

	buf_printf(&text, "%" PRIu64, number);
	return fd < 0 ? -1 : fd_write_all(fd, text.data, text.length);
}

/* Those whose supervisor was killed. The kernel refuses to remove one that is in use. */
static void remove_abandoned(const char *parent)
{
	DIR *dir = opendir(parent);

	for (struct dirent *entry; dir && (entry = readdir(dir));) {
		const char *owner = text_after(entry->d_name, name_prefix);
		if (owner && kill((pid_t)strtol(owner, NULL, 10), 0) < 0 && errno == ESRCH)
			unlinkat(dirfd(dir), entry->d_name, AT_REMOVEDIR);
	}
	if (dir)
		closedir(dir);
}

static struct cgroup create_below(struct arena *arena, const char *parent, uint64_t memory_bytes,
				  uint64_t tasks)
{
	const char *offered =
		read_text(arena, AT_FDCWD, path_join(arena, parent, "cgroup.subtree_control"));
	struct cgroup cgroup = CGROUP_NONE;

	if (!strstr(offered, "memory") || !strstr(offered, "pids") ||
	    access(path_join(arena, parent, "cgroup.procs"), W_OK) < 0)
		return cgroup;
	remove_abandoned(parent);
	cgroup.path = arena_printf(arena, "%s/%s%d", parent, name_prefix, getpid());
	if (mkdir(cgroup.path, 0700) < 0)
		return CGROUP_NONE;
	cgroup.fd = open(cgroup.path, O_PATH | O_CLOEXEC);
	cgroup.members_fd = openat(cgroup.fd, "cgroup.procs", O_WRONLY | O_CLOEXEC);
	if (cgroup.members_fd < 0 || write_number(&cgroup, "pids.max", tasks) < 0 ||
	    (memory_bytes &&
	     (write_number(&cgroup, "memory.max", memory_bytes) < 0 ||
	      (write_number(&cgroup, "memory.swap.max", 0) < 0 && errno != ENOENT))))
		cgroup_remove(&cgroup);
	return cgroup;
}

/* 0 for "max", and without that controller. */
static uint64_t read_limit(struct arena *arena, const char *path, const char *file)
{
	return text_number_after(read_text(arena, AT_FDCWD, path_join(arena, path, file)), "\n");
}

/* Leaving for a sibling must not shed limits that the caller was given. */
static bool has_own_limits(struct arena *arena, const char *path)
{
	static const char files[][12] = { "memory.max", "memory.high", "cpu.max" };

	ARRAY_EACH(file, files)
		if (read_limit(arena, path, *file))
			return true;
	return false;
}

struct cgroup cgroup_create(struct arena *arena, uint64_t memory_bytes, uint64_t tasks)
{
	const char *line = strstr(read_text(arena, AT_FDCWD, "/proc/self/cgroup"), "\n0::/");

	if (!line)
		return CGROUP_NONE;
	line += strlen("\n0::/");
	const char *own =
		path_normalize(arena, hierarchy, arena_strndup(arena, line, strcspn(line, "\n")));
	struct cgroup cgroup = create_below(arena, own, memory_bytes, tasks);

	/* Apart from the root, a cgroup with processes in it can give no controller to a child. */
	if (cgroup.fd >= 0 || text_equal(own, hierarchy) || has_own_limits(arena, own))
		return cgroup;
	/* systemd gives nearly every cgroup this limit, so it is carried over instead. */
	uint64_t most = read_limit(arena, own, "pids.max");
	return create_below(arena, path_parent(arena, own), memory_bytes,
			    most && most < tasks ? most : tasks);
}

void cgroup_remove(struct cgroup *cgroup)
{
	fd_release(&cgroup->fd);
	fd_release(&cgroup->members_fd);
	if (cgroup->path)
		rmdir(cgroup->path);
	cgroup->path = NULL;
}

int cgroup_join(const struct cgroup *cgroup)
{
	return fd_write_all(cgroup->members_fd, "0", 1);
}

const char *cgroup_exceeded(const struct cgroup *cgroup)
{
	AUTO_ARENA struct arena arena = { 0 };

	if (text_number_after(read_text(&arena, cgroup->fd, "memory.events"), "\noom_kill "))
		return "memory";
	if (text_number_after(read_text(&arena, cgroup->fd, "pids.events"), "\nmax "))
		return "processes";
	return NULL;
}
