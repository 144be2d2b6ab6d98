#include "ns/usage.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/text.h"
#include "ns/tree.h"

struct tally {
	uint64_t private_bytes, mapped_bytes; /* The latter are shared memory that is in use. */
	uint64_t memfd_bytes;
	void *memfds; /* A tsearch(3) tree of inode numbers. */
};

/* The labels of a file's lines that give kilobytes. */
struct account {
	char private[12], swapped[12], mapped[12];
};

static const struct account resident = { "\nRssAnon:", "\nVmSwap:", "\nRssShmem:" };
static const struct account share = { "\nPss_Anon:", "\nSwapPss:", "\nPss_Shmem:" };

static const char *text_of(struct arena *arena, int proc_fd, pid_t pid, const char *file)
{
	return file_text(arena, proc_fd, arena_printf(arena, "%d/%s", pid, file));
}

static struct strings list_of(struct arena *arena, int proc_fd, pid_t pid, const char *directory)
{
	struct strings names = { 0 };

	directory_list(arena, proc_fd, arena_printf(arena, "%d/%s", pid, directory), DT_ANY,
		       &names);
	return names;
}

/* Once its first thread has ended, only the others show a process's memory. Updates `*pid`. */
static const char *live_status(struct arena *arena, int proc_fd, pid_t *pid)
{
	const char *status = text_of(arena, proc_fd, *pid, "status");

	if (strstr(status, resident.private))
		return status;
	struct strings threads = list_of(arena, proc_fd, *pid, "task");
	if (threads.count)
		*pid = (pid_t)strtol(threads.items[threads.count - 1], NULL, 10);
	return text_of(arena, proc_fd, *pid, "status");
}

static void add_account(const char *text, const struct account *account, struct tally *tally)
{
	tally->private_bytes += (text_number_after(text, account->private) +
				 text_number_after(text, account->swapped)) *
				1024;
	tally->mapped_bytes += text_number_after(text, account->mapped) * 1024;
}

static void add_roughly(int proc_fd, pid_t pid, void *tally)
{
	AUTO_ARENA struct arena arena = { 0 };

	add_account(live_status(&arena, proc_fd, &pid), &resident, tally);
}

/*
 * Between vfork(2) and exec a child shows all of its parent's memory as its own. kcmp(2) would
 * tell, but containers forbid it. After fork(2) these differ, since file pages are not copied.
 */
static bool borrows_memory(struct arena *arena, int proc_fd, const char *status)
{
	static const char marks[][12] = { "\nVmPeak:", "\nVmHWM:", "\nRssFile:" };
	pid_t parent = (pid_t)text_number_after(status, "\nPPid:");
	const char *lender = live_status(arena, proc_fd, &parent);

	ARRAY_EACH(mark, marks)
		if (text_number_after(status, *mark) != text_number_after(lender, *mark))
			return false;
	return true;
}

static int compare_inodes(const void *a, const void *b)
{
	return (*(const ino_t *)a > *(const ino_t *)b) - (*(const ino_t *)a < *(const ino_t *)b);
}

static void add_memfd(struct arena *arena, int proc_fd, const char *link, struct tally *tally)
{
	const char *target = file_link(arena, proc_fd, link);
	struct stat st;

	if (!target || !text_after(target, "/memfd:") || fstatat(proc_fd, link, &st, 0) < 0 ||
	    tfind(&st.st_ino, &tally->memfds, compare_inodes))
		return;
	ino_t *seen = memory_resize(NULL, sizeof *seen);
	*seen = st.st_ino;
	tsearch(seen, &tally->memfds, compare_inodes);
	tally->memfd_bytes += (uint64_t)st.st_blocks * 512;
}

static void add_exactly(int proc_fd, pid_t pid, void *tally)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *status = live_status(&arena, proc_fd, &pid);

	if (borrows_memory(&arena, proc_fd, status))
		return;
	const char *shares = text_of(&arena, proc_fd, pid, "smaps_rollup");
	if (*shares)
		add_account(shares, &share, tally);
	else /* We may not look, or it has ended meanwhile. */
		add_roughly(proc_fd, pid, tally);

	struct strings fds = list_of(&arena, proc_fd, pid, "fd");
	VEC_EACH(fd, &fds)
		add_memfd(&arena, proc_fd, arena_printf(&arena, "%d/fd/%s", pid, *fd), tally);
}

static uint64_t memory_in_segments(const struct plan *plan)
{
	struct shm_info segments;

	if (!(plan->unshare & CLONE_NEWIPC) ||
	    shmctl(0, SHM_INFO, (struct shmid_ds *)&segments) < 0)
		return 0;
	return (segments.shm_rss + segments.shm_swp) * (uint64_t)getpagesize();
}

/* Files in the sandbox's own tmpfs mounts are memory too. */
static uint64_t memory_in_files(const struct plan *plan)
{
	uint64_t bytes = 0;
	bool counted_overlays = false; /* They share one tmpfs. */
	struct statfs st;

	VEC_EACH(step, &plan->steps) {
		bool overlay = step->kind == STEP_OVERLAY && !step->source && !counted_overlays;
		if ((step->kind != STEP_TMPFS && !overlay) || statfs(step->target, &st) < 0 ||
		    st.f_type != (overlay ? OVERLAYFS_SUPER_MAGIC : TMPFS_MAGIC))
			continue;
		bytes += (st.f_blocks - st.f_bfree) * (uint64_t)st.f_bsize;
		counted_overlays |= overlay;
	}
	return bytes;
}

struct usage usage_measure(const struct plan *plan, int proc_fd, enum usage_detail detail)
{
	__typeof__(add_roughly) *const adders[] = { NULL, add_roughly, add_exactly };
	struct tally tally = { 0 };
	struct usage usage = { plan->argv ? tree_walk(proc_fd, adders[detail], &tally)
					  : tree_walk_members(proc_fd, TREE_SANDBOX, adders[detail],
							      &tally) };

	tdestroy(tally.memfds, free);
	if (detail == USAGE_TASKS)
		return usage;
	/* A shared page may be both stored and mapped, and counts once. */
	uint64_t stored = memory_in_files(plan) + memory_in_segments(plan) + tally.memfd_bytes;
	usage.memory_bytes = tally.private_bytes + MAX(stored, tally.mapped_bytes);
	return usage;
}
