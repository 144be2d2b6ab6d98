#include "ns/rules.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sched.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"

/* A listing shows only names, and the directories above a hidden one must stay listable. */
enum { ACCESS_CONTENTS = ACCESS_EXECUTE | ACCESS_READ_FILE };

struct builder {
	struct arena *arena;
	const struct plan *plan;
	const struct ruleset *ruleset;
};

static int allow_path(const struct builder *builder, const char *path, unsigned access,
		      unsigned resolve, struct error *err)
{
	AUTO_FD int fd = access ? fd_open_resolved(AT_FDCWD, path, O_PATH, 0, resolve) : -1;

	/* What is gone, covered or swapped for a symlink stays denied. */
	if (fd < 0 &&
	    (!access || errno == ENOENT || errno == EACCES || errno == ELOOP || errno == ENOTDIR))
		return 0;
	if (fd < 0 || landlock_allow(builder->ruleset, fd, access) < 0)
		return fail(err, errno, "cannot add a Landlock rule for %s", path);
	return 0;
}

/* /dev/stdout and its kin open the caller's file anew, which needs a rule of its own. */
static int allow_descriptor(const struct builder *builder, int fd, struct error *err)
{
	int flags = fcntl(fd, F_GETFL);
	unsigned access =
		((flags & O_ACCMODE) != O_WRONLY ? ACCESS_READ_FILE : 0) |
		((flags & O_ACCMODE) != O_RDONLY ? ACCESS_WRITE_FILE | ACCESS_TRUNCATE : 0);

	if (flags >= 0 && landlock_allow(builder->ruleset, fd, access) < 0)
		return fail(err, errno, "cannot add a Landlock rule for descriptor %d", fd);
	return 0;
}

enum hiding { SHOWN, PARTLY_HIDDEN, HIDDEN };

static enum hiding hiding_of(const struct plan *plan, const char *path)
{
	enum hiding hiding = SHOWN;

	VEC_EACH(step, &plan->steps) {
		if (step->kind != STEP_HIDE || !path_within(step->target, path))
			continue;
		if (text_equal(step->target, path))
			return HIDDEN;
		hiding = PARTLY_HIDDEN;
	}
	return hiding;
}

/*
 * Landlock cannot subtract, so hiding a path means allowing each of its neighbours. That also hides
 * a path that only appears later.
 */
static int allow_reading(const struct builder *builder, const char *path, struct error *err)
{
	enum hiding hiding = hiding_of(builder->plan, path);
	struct strings names = { 0 };

	if (hiding == SHOWN)
		return allow_path(builder, path, ACCESS_CONTENTS, RESOLVE_NO_SYMLINKS, err);
	if (hiding == HIDDEN)
		return 0;
	int code = directory_list(builder->arena, AT_FDCWD, path, DT_ANY, &names) < 0 ? errno : 0;
	if (code == ENOTDIR) /* So nothing below it can appear. */
		return allow_path(builder, path, ACCESS_CONTENTS, RESOLVE_NO_SYMLINKS, err);
	if (code && code != EACCES && code != ENOENT)
		return fail(err, code, "cannot list %s", path);
	VEC_EACH(name, &names)
		if (allow_reading(builder, path_join(builder->arena, path, *name), err) < 0)
			return -1;
	return 0;
}

static int allow_step(const struct builder *builder, const struct step *step, struct error *err)
{
	unsigned access = (step_is_writable(step) ? ACCESS_WRITE : 0) |
			  (step->devices ? ACCESS_WRITE_FILE | ACCESS_TRUNCATE : 0) |
			  (step->socket ? ACCESS_CONNECT_UNIX : 0);

	if (builder->plan->tier == TIER_LANDLOCK && step->kind == STEP_BIND &&
	    allow_reading(builder, step->target, err) < 0)
		return -1;
	return allow_path(builder, step->target, access, step->exact ? RESOLVE_NO_SYMLINKS : 0,
			  err);
}

/* Whether the empty root that every view starts from is still on top, and writable. */
static bool has_writable_empty_root(const struct plan *plan)
{
	VEC_EACH(step, &plan->steps)
		if (text_equal(step->target, "/") && step->kind != STEP_CHMOD &&
		    step->kind != STEP_DIRECTORY)
			return false;
	return true;
}

static bool is_file_for_reading(int fd)
{
	struct stat st;

	return (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY &&
	       (fstat(fd, &st) < 0 || S_ISREG(st.st_mode));
}

/*
 * A rule on truncation slows every open(2) by a walk up the path, so it is made only where mounts
 * do not suffice: a descriptor from outside leads to its file through the host's own mount.
 */
static bool could_truncate_outside(const struct plan *plan)
{
	VEC_EACH(step, &plan->steps)
		if (step->socket && step->origin)
			return true;
	VEC_EACH(fd, &plan->passed_fds)
		if (is_file_for_reading(*fd))
			return true;
	return plan->inherit_fds || is_file_for_reading(STDIN_FILENO) ||
	       is_file_for_reading(STDOUT_FILENO) || is_file_for_reading(STDERR_FILENO);
}

static int create(const struct plan *plan, struct ruleset *ruleset)
{
	/* At the first level, any rule on files forbids every rename across directories. */
	bool second_layer = plan->landlock && landlock_level() != LANDLOCK_HAS_REFER - 1;
	unsigned access = second_layer ? ACCESS_WRITE | ACCESS_CONNECT_UNIX : 0;
	unsigned scopes =
		plan->supervised && !(plan->unshare & CLONE_NEWNET) ? SCOPE_ABSTRACT_SOCKETS : 0;

	if (plan->tier == TIER_LANDLOCK)
		return landlock_create(ruleset,
				       ACCESS_CONTENTS | ACCESS_WRITE | ACCESS_CONNECT_UNIX,
				       SCOPE_ABSTRACT_SOCKETS | SCOPE_SIGNALS);
	if (access && !could_truncate_outside(plan))
		access &= ~(unsigned)ACCESS_TRUNCATE;
	*ruleset = (struct ruleset){ .fd = -1 };
	return access || scopes ? landlock_create(ruleset, access, scopes) : 0;
}

int rules_for_plan(struct arena *arena, const struct plan *plan, struct ruleset *ruleset,
		   struct error *err)
{
	const struct builder builder = { arena, plan, ruleset };

	if (create(plan, ruleset) < 0)
		return fail(err, errno, "cannot create a Landlock ruleset");
	if (!ruleset->handled)
		return plan->tier == TIER_LANDLOCK ? fail(err, 0, "the kernel has no Landlock") : 0;
	if (has_writable_empty_root(plan) && allow_path(&builder, "/", ACCESS_WRITE, 0, err) < 0)
		return -1;
	VEC_EACH(step, &plan->steps)
		if (allow_step(&builder, step, err) < 0)
			return -1;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (allow_descriptor(&builder, fd, err) < 0)
			return -1;
	VEC_EACH(fd, &plan->passed_fds)
		if (allow_descriptor(&builder, *fd, err) < 0)
			return -1;
	return 0;
}
