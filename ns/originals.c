#include "ns/originals.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

static const char run_prefix[] = "run-";

/* Landlock does not stop a command from changing the mode of one of our files. */
static int open_file(int directory_fd, const char *name, int flags)
{
	int fd = openat(directory_fd, name, flags | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd >= 0 || errno != EACCES)
		return fd;
	fchmod(directory_fd, 0700);
	(void)!fchmodat(directory_fd, name, 0700, 0);
	return openat(directory_fd, name, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
}

struct originals *originals_open(struct arena *arena, const char *path, struct error *err)
{
	struct originals *originals = arena_alloc(arena, sizeof *originals);
	AUTO_FD int directory_fd = file_open_private_directory(AT_FDCWD, path, err);

	if (directory_fd < 0)
		return NULL;
	/* Not the directory itself, which a command can open, and so lock. */
	AUTO_FD int lock_fd = open_file(directory_fd, "lock", O_RDWR | O_CREAT);
	if (lock_fd < 0 || flock(lock_fd, LOCK_SH) < 0) {
		error_add(err, errno, "cannot lock %s", path);
		return NULL;
	}
	*originals = (struct originals){ fd_take(&directory_fd), fd_take(&lock_fd), -1 };
	return originals;
}

/* Returns -1 with errno set. */
static int list_runs(struct arena *arena, int directory_fd, struct strings *names)
{
	AUTO_FD int fd = open_file(directory_fd, ".", O_RDONLY | O_DIRECTORY);
	struct strings all = { 0 };

	if (fd < 0 || directory_read(arena, fd, DT_ANY, &all) < 0)
		return -1;
	VEC_EACH(name, &all)
		if (text_after(*name, run_prefix))
			VEC_PUSH(arena, names, *name);
	return 0;
}

static bool is_abandoned(int fd)
{
	return flock(fd, LOCK_SH | LOCK_NB) == 0;
}

/* A file that is still being written yields nothing, and its command has not started. */
static int read_run(struct arena *arena, int directory_fd, const char *name, struct snapshots *list)
{
	AUTO_FD int fd = open_file(directory_fd, name, O_RDONLY);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return -1;
	if (!st.st_size || is_abandoned(fd))
		return 0;
	const char *bytes = mmap(NULL, (size_t)st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return -1;
	struct snapshots theirs = snapshots_decode(arena, bytes, (size_t)st.st_size);
	VEC_EACH(snapshot, &theirs)
		VEC_PUSH(arena, list, *snapshot);
	return 0;
}

static int read_runs(struct arena *arena, int directory_fd, struct snapshots *list)
{
	struct strings names = { 0 };

	if (list_runs(arena, directory_fd, &names) < 0)
		return -1;
	VEC_EACH(name, &names)
		if (read_run(arena, directory_fd, *name, list) < 0)
			return -1;
	return 0;
}

static int by_path(const void *a, const void *b)
{
	const struct snapshot *left = a, *right = b;
	int order = path_compare(left->path, right->path);

	return order ? order : right->deep - left->deep;
}

/* Whether the command can change the path, although no grant names it. */
static bool answers_for(const struct plan *plan, const char *path)
{
	bool exposed = false;

	VEC_EACH(step, &plan->steps)
		if (step->kind == STEP_BIND && path_within(path, step->target))
			exposed = step_is_writable(step) && !text_equal(path, step->target);
	return exposed;
}

static void sort(struct snapshots *list)
{
	if (list->count)
		qsort(list->items, list->count, sizeof *list->items, by_path);
}

/* What an earlier run found outranks our own, and tells of guards that its command took away. */
static struct snapshots merge(struct arena *arena, const struct plan *plan,
			      const struct snapshots *ours, struct snapshots *theirs)
{
	struct snapshots all = { 0 };

	sort(theirs);
	VEC_EACH(each, theirs)
		if ((each == theirs->items || by_path(each - 1, each)) &&
		    answers_for(plan, each->path))
			VEC_PUSH(arena, &all, *each);
	size_t adopted = all.count;
	VEC_EACH(own, ours)
		if (!adopted || !bsearch(own, all.items, adopted, sizeof *own, by_path))
			VEC_PUSH(arena, &all, *own);
	sort(&all);
	return all;
}

int originals_gather(struct arena *arena, const struct plan *plan, struct snapshots *list,
		     struct error *err)
{
	struct snapshots ours = { 0 }, theirs = { 0 };

	VEC_EACH(step, &plan->steps) {
		struct snapshot snapshot = { step->target, .deep = step->kind == STEP_GUARD };
		if (step->kind != STEP_GUARD && step->kind != STEP_PIN)
			continue;
		if (snapshot_take(arena, &snapshot, err) < 0)
			return -1;
		VEC_PUSH(arena, &ours, snapshot);
	}
	VEC_EACH(forbidden, &plan->forbidden)
		if (!forbidden->only_with)
			VEC_PUSH(arena, &ours, { forbidden->path, .deep = true });
	/* Last, so that it finds every run whose command could have changed what we saw. */
	if (plan->originals && read_runs(arena, plan->originals->directory_fd, &theirs) < 0)
		return fail(err, errno, "cannot read other runs' copies of the guarded files");
	*list = merge(arena, plan, &ours, &theirs);
	return 0;
}

int originals_publish(struct arena *arena, struct originals *originals,
		      const struct snapshots *list, struct error *err)
{
	AUTO_BUF struct buf bytes = { 0 };
	unsigned long long unique = 0;
	int result = 0;

	(void)!getrandom(&unique, sizeof unique, 0);
	const char *name = arena_printf(arena, "%s%016llx", run_prefix, unique);
	snapshots_encode(list, &bytes);
	originals->own_fd = open_file(originals->directory_fd, name, O_WRONLY | O_CREAT | O_EXCL);
	if (originals->own_fd < 0 || flock(originals->own_fd, LOCK_EX) < 0 ||
	    fd_write_all(originals->own_fd, bytes.data, bytes.length) < 0)
		result = fail(err, errno, "cannot share the copies of the guarded files");
	flock(originals->lock_fd, LOCK_UN);
	return result;
}

void originals_lock(const struct originals *originals)
{
	(void)TEMP_FAILURE_RETRY(flock(originals->lock_fd, LOCK_EX));
}

/* Along with the files of runs that were killed. */
void originals_withdraw(struct originals *originals)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct strings names = { 0 };

	fd_release(&originals->own_fd);
	list_runs(&arena, originals->directory_fd, &names);
	VEC_EACH(name, &names) {
		AUTO_FD int fd = open_file(originals->directory_fd, *name, O_RDONLY);
		if (is_abandoned(fd))
			unlinkat(originals->directory_fd, *name, 0);
	}
	flock(originals->lock_fd, LOCK_UN);
}
