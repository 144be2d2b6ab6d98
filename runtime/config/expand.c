/* Turns the hidden paths that are globs into their matches. */
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "runtime/config/config.h"
#include "runtime/config/glob.h"

/* The length of the directories that `path` starts with and shares with `dir`. */
static size_t shared_length(const char *path, const char *dir)
{
	size_t shared = 0;

	for (size_t i = 0; path[i]; i++) {
		if (path[i] == '/' && (dir[i] == '/' || !dir[i]))
			shared = i;
		if (path[i] != dir[i])
			break;
	}
	return shared;
}

/* The directories on the way to where we work are names, whatever characters they hold. */
static struct glob glob_for(struct arena *arena, const struct run_settings *settings,
			    const struct grant *grant)
{
	const char *in_home = text_after(grant->path, "~/");
	const char *home = in_home ? user_home(arena) : NULL;
	const char *path =
		path_normalize(arena, home ? home : settings->cwd, home ? in_home : grant->path);
	size_t in_workspace = shared_length(path, settings->workspace),
	       in_cwd = shared_length(path, settings->cwd);
	bool is_ours = path_within(settings->workspace, path) || path_within(settings->cwd, path);

	return (struct glob){ path,
			      is_ours		      ? strlen(path)
			      : in_workspace > in_cwd ? in_workspace
						      : in_cwd,
			      grant->origin };
}

int config_expand_globs(struct arena *arena, struct run_settings *settings, struct error *err)
{
	struct globs globs = { 0 }, matches = { 0 };
	size_t kept = 0;

	VEC_EACH(grant, &settings->grants) {
		struct glob glob = grant->kind == GRANT_HIDE && !grant->reserves &&
						   strpbrk(grant->path, GLOB_CHARACTERS)
					   ? glob_for(arena, settings, grant)
					   : (struct glob){ "" };
		if (strpbrk(glob.path + glob.plain_length, GLOB_CHARACTERS))
			VEC_PUSH(arena, &globs, glob);
		else
			settings->grants.items[kept++] = *grant;
	}
	settings->grants.count = kept;
	if (globs.count && glob_find(arena, &globs, &matches, err) < 0)
		return -1;
	VEC_EACH(match, &matches)
		VEC_PUSH(arena, &settings->grants,
			 { GRANT_HIDE, match->path, match->origin, .optional = true });
	return 0;
}
