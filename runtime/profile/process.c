#include "runtime/profile/process.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/quantity.h"
#include "base/text.h"
#include "base/user.h"
#include "ns/landlock.h"
#include "runtime/profile/environment.h"
#include "seccomp/filters.h"

static void add_filter(struct arena *arena, struct plan *plan, enum filter_name name)
{
	struct filter filter = { 0 };

	filter.code = filter_code(name, &filter.bytes);
	VEC_PUSH(arena, &plan->filters, filter);
}

void process_confine(struct arena *arena, const struct run_settings *settings, struct plan *plan)
{
	bool offline = settings->network != NETWORK_FULL;

	plan->supervised = true;
	plan->limits = settings->limits;
	add_filter(arena, plan, settings->allow_nested ? FILTER_NESTED : FILTER_DEFAULT);
	if (plan->tier == TIER_NAMESPACES) {
		plan->unshare = CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS |
				CLONE_NEWCGROUP | (offline ? CLONE_NEWNET : 0);
		plan->tolerate_host_proc = true;
		/* Under Landlock, nothing can be mounted. */
		plan->landlock = !settings->allow_nested;
		return;
	}
	if (offline)
		add_filter(arena, plan, FILTER_NO_NETWORK);
	if (landlock_level() < LANDLOCK_HAS_UNIX_PATHS)
		add_filter(arena, plan, FILTER_NO_UNIX_SOCKETS);
	add_filter(arena, plan, FILTER_OWN_LIMITS);
	if (landlock_level() >= LANDLOCK_HAS_TRUNCATE)
		return;
	add_filter(arena, plan, FILTER_NO_TRUNCATE);
	if (!settings->allow_nested)
		add_filter(arena, plan, FILTER_NO_OPENAT2);
}

/* Through a directory of the host's, every path outside the view would be in reach. */
static int check_descriptor(int fd, struct error *err)
{
	struct stat st;

	if (fstat(fd, &st) == 0 && S_ISDIR(st.st_mode))
		return fail(err, 0,
			    "descriptor %d is a directory, which would lead out of the sandbox",
			    fd);
	return 0;
}

/* A process substitution reaches the command as /dev/fd/N, alone or as an option's value. */
static int pass_named_descriptors(struct arena *arena, struct plan *plan, struct error *err)
{
	for (const char *const *word = plan->argv; word && *word; word++) {
		const char *path =
			**word == '-' && strchr(*word, '=') ? strchr(*word, '=') + 1 : *word;
		const char *number = text_after(path, "/dev/fd/");
		uint64_t fd = 0;
		if (!number && !(number = text_after(path, "/proc/self/fd/")))
			continue;
		/* Our own descriptors all close on exec. */
		if (quantity_count(number, 3, INT_MAX, &fd, &(struct error){ 0 }) < 0 ||
		    fcntl((int)fd, F_GETFD) != 0)
			continue;
		if (check_descriptor((int)fd, err) < 0)
			return -1;
		VEC_PUSH(arena, &plan->passed_fds, (int)fd);
	}
	return 0;
}

/* The shell's name for the working directory, symlinks and all, if the view keeps its meaning. */
static void choose_directory(struct arena *arena, const char *cwd, struct plan *plan)
{
	const char *logical = user_variable("PWD");
	struct stat named, actual;

	if (logical && *logical == '/' && !text_equal(logical, cwd) &&
	    !path_within(logical, "/tmp") && stat(logical, &named) == 0 &&
	    stat(cwd, &actual) == 0 && named.st_dev == actual.st_dev &&
	    named.st_ino == actual.st_ino)
		VEC_PUSH(arena, &plan->directories, logical);
	VEC_PUSH(arena, &plan->directories, cwd);
}

int process_describe(struct arena *arena, const struct run_settings *settings,
		     struct profile *profile, struct error *err)
{
	struct plan *plan = &profile->plan;

	plan->argv = settings->argv;
	choose_directory(arena, settings->cwd, plan);
	if (environment_write(arena, settings, profile, err) < 0)
		return -1;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (check_descriptor(fd, err) < 0)
			return -1;
	return pass_named_descriptors(arena, plan, err);
}
