#include "runtime/profile/private_tmp.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "base/digest.h"
#include "base/directory.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "runtime/profile/places.h"

enum { HOUR_S = 3600, KEPT_S = 10 * 24 * HOUR_S };

static const char holder_prefix[] = "tmp-", tidied_stamp[] = "tidied";

/* In a shared directory, somebody else may have taken our name. */
static bool is_ours_or_free(struct arena *arena, const char *path)
{
	struct stat st;

	if (lstat(path, &st) == 0)
		return S_ISDIR(st.st_mode) && st.st_uid == geteuid() && access(path, W_OK) == 0;
	return errno == ENOENT && access(path_parent(arena, path), W_OK) == 0;
}

const char *private_tmp_base_in(struct arena *arena, const char *parent)
{
	return path_join(arena, parent, arena_printf(arena, "linux-sandbox-%u", geteuid()));
}

const char *private_tmp_base(struct arena *arena, struct error *err)
{
	const char *tier = user_variable("LINUX_SANDBOX"), *own = user_variable("TMPDIR");
	/* Under Landlock the host's /tmp passes for writable, and is not. */
	bool nested = tier && text_equal(tier, "linux-landlock");
	const char *const parents[] = { nested ? NULL : "/tmp", own,
					user_variable("XDG_RUNTIME_DIR"), "/var/tmp" };

	ARRAY_EACH(parent, parents) {
		if (!*parent || **parent != '/')
			continue;
		const char *path = private_tmp_base_in(arena, place_find(arena, *parent).path);
		if (is_ours_or_free(arena, path))
			return path;
	}
	error_add(err, 0, "cannot create %s; set TMPDIR to a directory that you can write to",
		  private_tmp_base_in(arena, "/tmp"));
	return NULL;
}

const char *private_tmp_path(struct arena *arena, const char *base, const char *workspace)
{
	/* The command owns "tmp". The holder above it, with its lock and age, is out of reach. */
	return arena_printf(arena, "%s/%s%.24s/tmp", base, holder_prefix,
			    digest_of(workspace, strlen(workspace)).hex);
}

int private_tmp_claim(struct arena *arena, const char *path, int *base, struct error *err)
{
	const char *holder = path_parent(arena, path);
	AUTO_FD int base_fd =
		file_open_private_directory(AT_FDCWD, path_parent(arena, holder), err);
	struct stat st;

	while (base_fd >= 0) {
		AUTO_FD int fd = file_open_private_directory(base_fd, path_base(holder), err);
		if (fd < 0)
			break;
		if (flock(fd, LOCK_SH) < 0 || fstat(fd, &st) < 0)
			return fail(err, errno, "cannot lock %s", holder);
		if (!st.st_nlink) /* It was tidied away while we waited. */
			continue;
		if (time(NULL) - st.st_mtime > HOUR_S / 2)
			futimens(fd, NULL);
		bool sound = fstatat(fd, "tmp", &st, AT_SYMLINK_NOFOLLOW) == 0 &&
			     st.st_mode == (S_IFDIR | 01777);
		if (!sound && ((mkdirat(fd, "tmp", 0700) < 0 && errno != EEXIST) ||
			       fchmodat(fd, "tmp", 01777, AT_SYMLINK_NOFOLLOW) < 0))
			return fail(err, errno, "cannot create %s", path);
		*base = fd_take(&base_fd);
		return fd_take(&fd);
	}
	return fail(err, 0, "cannot make a private /tmp");
}

struct strings private_tmp_list_stubs(struct arena *arena, const struct plan *plan,
				      const struct step *tmp)
{
	struct strings stubs = { 0 };
	struct stat st;

	VEC_EACH(step, &plan->steps) {
		if (!step->origin || !path_within(step->target, tmp->target) ||
		    text_equal(step->target, tmp->target))
			continue;
		const char *below = step->target + strlen(tmp->target) + 1;
		const char *stub = path_join(arena, tmp->source,
					     arena_strndup(arena, below, strcspn(below, "/")));
		if (lstat(stub, &st) < 0)
			VEC_PUSH(arena, &stubs, stub);
	}
	return stubs;
}

void private_tmp_remove_stubs(int lock_fd, const struct strings *stubs)
{
	struct stat st;

	/* Another run may have the same grant, and would lose its mount. */
	if (!stubs->count || flock(lock_fd, LOCK_EX | LOCK_NB) < 0)
		return;
	VEC_EACH(stub, stubs)
		if (lstat(*stub, &st) == 0 && (!S_ISREG(st.st_mode) || !st.st_size) &&
		    rmdir(*stub) < 0)
			unlink(*stub);
}

static void remove_if_unused(int base_fd, const char *name)
{
	AUTO_FD int fd = openat(base_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct error ignored = { 0 };
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0 || time(NULL) - st.st_mtime < HOUR_S ||
	    flock(fd, LOCK_EX | LOCK_NB) < 0)
		return;
	if (time(NULL) - st.st_mtime > KEPT_S || unlinkat(fd, "tmp", AT_REMOVEDIR) == 0)
		file_remove_tree(base_fd, name, &ignored);
}

void private_tmp_tidy(struct arena *arena, const char *path)
{
	const char *base = path_parent(arena, path_parent(arena, path));
	struct strings names = { 0 };
	struct stat st;

	if (stat(path_join(arena, base, tidied_stamp), &st) == 0 &&
	    time(NULL) - st.st_mtime < HOUR_S)
		return;
	AUTO_FD int base_fd = open(base, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	AUTO_FD int stamp =
		openat(base_fd, tidied_stamp, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (stamp < 0 || futimens(stamp, NULL) < 0 ||
	    directory_list(arena, AT_FDCWD, base, DT_DIR, &names) < 0)
		return;
	VEC_EACH(name, &names)
		if (text_after(*name, holder_prefix))
			remove_if_unused(base_fd, *name);
}
