#include "runtime/stage/git.h"

#include <sys/stat.h>

#include "base/array.h"
#include "base/path.h"
#include "base/text.h"
#include "runtime/stage/tree.h"

static const char *next_name(const char *path)
{
	const char *slash = strchr(path, '/');

	return slash ? slash + 1 : NULL;
}

size_t git_directory_length(const char *path)
{
	for (const char *name = path; name; name = next_name(name))
		if (tree_starts_with(name, ".git"))
			return (size_t)(name - path) + strlen(".git");
	return 0;
}

/* Whether `path` may lie directly in a repository's directory, a submodule's or a worktree's. */
static bool is_in_repository_top(const char *path)
{
	const char *base = path_base(path);

	for (const char *name = path; name != base; name = next_name(name)) {
		if (!tree_starts_with(name, ".git"))
			continue;
		const char *inside = next_name(name);
		if (inside == base)
			return true;
		if ((tree_starts_with(inside, "modules") ||
		     tree_starts_with(inside, "worktrees")) &&
		    next_name(inside) != base)
			return true;
	}
	return false;
}

bool git_is_control(const char *path, mode_t mode)
{
	static const char files[][16] = { ".git", "config", "config.worktree", "commondir" };
	const char *base = path_base(path);

	if (!git_directory_length(path))
		return false;
	if (S_ISLNK(mode))
		return true;
	if (!tree_starts_with(base, ".git") && !is_in_repository_top(path))
		return false;
	ARRAY_EACH(file, files)
		if (tree_starts_with(base, *file))
			return !S_ISDIR(mode);
	return tree_starts_with(base, "hooks");
}

bool git_is_vital(const char *path)
{
	static const char names[][16] = { "/HEAD", "/objects", "/refs" };
	size_t length = git_directory_length(path);

	for (size_t i = 0; length && i < ARRAY_COUNT(names); i++)
		if (text_equal(path + length, names[i]))
			return true;
	return false;
}

bool git_is_index(const char *path)
{
	return text_equal(path_base(path), "index") && is_in_repository_top(path);
}
