#include <sys/stat.h>

#include "audit/audit.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"

static void add_writable(struct arena *arena, struct situation *where, const char *path)
{
	path = path && path[0] == '/' ? path_normalize(arena, "/", path) : "/";
	if (path[1])
		VEC_PUSH(arena, &where->writable, path);
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

void situation_complete(struct arena *arena, struct situation *where)
{
	const char *alias = user_variable("PWD");

	where->home = user_home(arena);
	/* The caller's list is not ours to grow. */
	where->writable.capacity = where->writable.count;
	add_writable(arena, where, "/tmp");
	add_writable(arena, where, "/var/tmp");
	add_writable(arena, where, "/dev/shm");
	add_writable(arena, where, user_variable("TMPDIR"));
	/* Commands name a workspace that was reached through a symlink by that path. */
	if (alias && where->workspace && !text_equal(alias, where->workspace) &&
	    is_same_file(alias, where->workspace))
		add_writable(arena, where, alias);
}
