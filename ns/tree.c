#include "ns/tree.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/directory.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"

struct pids {
	pid_t *items;
	size_t count, capacity;
};

/* Each thread has children of its own. Returns the number of threads. `children` may be NULL. */
static size_t add_process(struct arena *arena, int proc_fd, const char *tasks,
			  struct pids *children)
{
	struct strings threads = { 0 };

	directory_list(arena, proc_fd, tasks, DT_ANY, &threads);
	for (size_t i = 0; children && i < threads.count; i++) {
		char *rest =
			file_text(arena, proc_fd,
				  arena_printf(arena, "%s/%s/children", tasks, threads.items[i]));
		for (long pid; (pid = strtol(rest, &rest, 10)) > 0;)
			VEC_PUSH(arena, children, (pid_t)pid);
	}
	return threads.count;
}

size_t tree_walk(int proc_fd, void (*visit)(int proc_fd, pid_t pid, void *context), void *context)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct pids pids = { 0 };
	size_t threads = 0;

	add_process(&arena, proc_fd, "self/task", &pids);
	for (size_t i = 0; i < pids.count; i++) {
		pid_t pid = pids.items[i];
		threads +=
			add_process(&arena, proc_fd, arena_printf(&arena, "%d/task", pid), &pids);
		if (visit)
			visit(proc_fd, pid, context);
	}
	return threads;
}

/* The sandbox's own /proc makes a shorter list than the host's, if it is in view. */
static int open_process_list(int proc_fd)
{
	const char *path = access("/proc/1", F_OK) == 0 ? "/proc" : ".";

	return openat(proc_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* From a user namespace, the kernel shows the namespaces of no process outside it. */
static bool find_uts(struct arena *arena, int proc_fd, pid_t pid, struct stat *uts)
{
	struct strings threads = { 0 };

	if (fstatat(proc_fd, arena_printf(arena, "%d/ns/uts", pid), uts, 0) == 0)
		return true;
	/* A first thread that has ended has none, and the others may run on. */
	directory_list(arena, proc_fd, arena_printf(arena, "%d/task", pid), DT_ANY, &threads);
	VEC_EACH(thread, &threads)
		if (fstatat(proc_fd, arena_printf(arena, "%d/task/%s/ns/uts", pid, *thread), uts,
			    0) == 0)
			return true;
	return false;
}

size_t tree_walk_members(int proc_fd, enum tree_members members,
			 void (*visit)(int proc_fd, pid_t pid, void *context), void *context)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_FD int fd = open_process_list(proc_fd);
	const char *self = file_link(&arena, fd, "self");
	struct strings names = { 0 };
	struct stat ours, theirs;
	size_t threads = 0;

	if (fstatat(proc_fd, "self/ns/uts", &ours, 0) == 0)
		directory_read(&arena, fd, DT_ANY, &names);
	VEC_EACH(name, &names) {
		pid_t pid = (pid_t)strtol(*name, NULL, 10);
		if (!pid || (self && text_equal(*name, self)) ||
		    !find_uts(&arena, fd, pid, &theirs) ||
		    (members == TREE_JOINED && theirs.st_ino != ours.st_ino))
			continue;
		threads += add_process(&arena, fd, arena_printf(&arena, "%d/task", pid), NULL);
		if (visit)
			visit(fd, pid, context);
	}
	return threads;
}

static void send_signal(int proc_fd, pid_t pid, void *signal)
{
	char name[16];

	/* Through its directory, since that /proc may number processes otherwise than we do. */
	snprintf(name, sizeof name, "%d", pid);
	AUTO_FD int fd = openat(proc_fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0)
		syscall(SYS_pidfd_send_signal, fd, *(int *)signal, NULL, 0);
}

void tree_signal(int proc_fd, int signal)
{
	if (getpid() == 1)
		kill(-1, signal);
	else
		tree_walk(proc_fd, send_signal, &signal);
}

void tree_signal_members(int proc_fd, enum tree_members members, int signal)
{
	tree_walk_members(proc_fd, members, send_signal, &signal);
}

void tree_kill_adopted(void)
{
	AUTO_FD int proc_fd = open("/proc", O_PATH | O_CLOEXEC);

	while (tree_walk(proc_fd, send_signal, &(int){ SIGKILL }) && waitpid(-1, NULL, __WALL) > 0)
		while (waitpid(-1, NULL, WNOHANG | __WALL) > 0)
			;
}

static uint64_t microseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

void tree_count_usage(const struct rusage *usage, struct sandbox_result *result)
{
	result->cpu_us = microseconds(usage->ru_utime) + microseconds(usage->ru_stime);
	result->peak_memory_bytes = (uint64_t)usage->ru_maxrss * 1024;
}
