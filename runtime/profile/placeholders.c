#include "runtime/profile/placeholders.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/path.h"

/* Returns the lock; -1 if `path` cannot be a placeholder. */
static int claim(struct arena *arena, const char *path)
{
	AUTO_FD int parent = fd_open_resolved(AT_FDCWD, path_parent(arena, path), O_PATH, 0,
					      RESOLVE_NO_SYMLINKS);
	const char *name = path_base(path);
	struct stat st;

	/* In another user's directory, root inside could neither remove nor create the name. */
	if (parent < 0 || fstat(parent, &st) < 0 || st.st_uid != geteuid())
		return -1;
	/* A run that is ending may remove it between our steps. */
	for (int attempt = 0; attempt < 1000; attempt++) {
		bool made = mkdirat(parent, name, PLACEHOLDER_MODE) == 0;
		if (!made && errno != EEXIST)
			return -1;
		AUTO_FD int fd =
			openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
		if (fd < 0 && errno == ENOENT)
			continue;
		if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
			usleep(100);
			continue;
		}
		if (fd < 0 || fstat(fd, &st) < 0 || !(st.st_mode & S_ISVTX)) {
			if (made)
				unlinkat(parent, name, AT_REMOVEDIR);
			return -1;
		}
		if (st.st_nlink)
			return fd_take(&fd);
	}
	return -1;
}

void placeholders_claim(struct arena *arena, struct plan *plan, const char *staged_root)
{
	struct stat st;

	VEC_EACH(step, &plan->steps) {
		if (step->kind != STEP_PLACEHOLDER)
			continue;
		bool staged = staged_root && path_within(step->target, staged_root);
		if (staged && stat(path_parent(arena, step->target), &st) == 0 &&
		    st.st_uid == geteuid())
			continue; /* The mount point is made in the stage. */
		int lock_fd = staged ? -1 : claim(arena, step->target);
		if (lock_fd >= 0) {
			VEC_PUSH(arena, &plan->placeholders, { step->target, lock_fd });
			continue;
		}
		step->kind = STEP_GUARD;
		if (lstat(step->target, &st) < 0) {
			step->dormant = true;
			step->lasting = false;
			VEC_PUSH(arena, &plan->forbidden, { step->target });
		}
	}
}
