#include "base/user.h"

#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

const char *user_variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

bool user_has_program(struct arena *arena, const char *name, int mode)
{
	const char *search = getenv("PATH");
	char *rest = arena_strdup(arena, search ? search : "/bin:/usr/bin"); /* As in execvp(3). */
	struct stat st;

	for (const char *directory; (directory = strsep(&rest, ":"));) {
		const char *path = path_join(arena, directory, name);
		if (access(path, mode) == 0 && stat(path, &st) == 0 && S_ISREG(st.st_mode))
			return true;
	}
	return false;
}

const char *user_home(struct arena *arena)
{
	const char *home = getenv("HOME");

	if (!home || home[0] != '/') {
		const struct passwd *entry = getpwuid(geteuid());
		home = entry ? entry->pw_dir : NULL;
	}
	return home && home[0] == '/' ? path_normalize(arena, "/", home) : NULL;
}

const char *user_home_path(struct arena *arena, const char *name)
{
	const char *home = user_home(arena);

	return home ? path_join(arena, home, name) : NULL;
}

const char *user_absolute_path(struct arena *arena, const char *name)
{
	char cwd[PATH_MAX];

	if (name[0] == '/')
		return name;
	return getcwd(cwd, sizeof cwd) ? path_join(arena, cwd, name) : NULL;
}

const char *user_path(struct arena *arena, enum user_directory directory, const char *name)
{
	static const struct {
		const char *variable, *in_home;
	} bases[] = {
		[USER_CONFIG] = { "XDG_CONFIG_HOME", ".config" },
		[USER_DATA] = { "XDG_DATA_HOME", ".local/share" },
		[USER_STATE] = { "XDG_STATE_HOME", ".local/state" },
		[USER_CACHE] = { "XDG_CACHE_HOME", ".cache" },
	};
	const char *base = getenv(bases[directory].variable);

	if (!base || base[0] != '/')
		base = user_home_path(arena, bases[directory].in_home);
	return base ? path_normalize(arena, base, name) : NULL;
}
