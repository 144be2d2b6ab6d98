#include "runtime/profile/git.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "base/words.h"
#include "runtime/profile/git_config.h"

enum {
	INCLUDE_DEPTH_MAX = 10, /* Git's own limit. */
	VISITS_MAX = 20000,
};

static const char hooks_reason[] = "git's hooks", config_reason[] = "git's configuration",
		  pointer_reason[] = "tells git where a repository is";

struct scan {
	struct places *places;
	struct arena *arena;
	struct git_settings global;
	void *repositories; /* A tsearch(3) tree of those already guarded. */
	size_t visits;
};

static void guard_worktree(struct scan *scan, const char *root, bool grant);

static void read_config(struct places *places, const char *path, struct git_settings *settings)
{
	AUTO_BUF struct buf text = { 0 };

	place_read(places, path, &text);
	git_config_parse(places->arena, text.data, text.length, settings);
}

static const char *read_pointer(struct places *places, const char *file, const char *prefix)
{
	AUTO_BUF struct buf text = { 0 };

	place_read(places, file, &text);
	return git_pointer_parse(places->arena, file, buf_text(&text), prefix);
}

static bool is(const struct git_setting *setting, const char *section, const char *key)
{
	return text_equal(setting->section, section) && text_equal(setting->key, key);
}

static const char *expand(const struct scan *scan, const char *base, const char *value)
{
	const char *in_home = scan->places->home ? text_after(value, "~/") : NULL;

	return path_join(scan->arena, in_home ? scan->places->home : base,
			 in_home ? in_home : value);
}

/* Every include counts, whatever its condition. */
static void guard_config(struct scan *scan, const char *path, struct git_settings *settings,
			 unsigned depth)
{
	size_t first = settings->count;

	if (!path || ++scan->visits > VISITS_MAX ||
	    !S_ISREG(place_guard(scan->places, path, ABSENCE_FORBID, config_reason).mode))
		return;
	read_config(scan->places, path, settings);
	for (size_t i = first, end = settings->count; i < end && depth < INCLUDE_DEPTH_MAX; i++) {
		const struct git_setting *setting = &settings->items[i];
		if (is(setting, "include", "path") || is(setting, "includeif", "path"))
			guard_config(scan,
				     expand(scan, path_parent(scan->arena, path), setting->value),
				     settings, depth + 1);
	}
}

/* A directory that we cannot list is guarded whole. */
static struct strings list(struct scan *scan, const char *directory, unsigned char type)
{
	struct strings names = { 0 };
	int code = directory_list(scan->arena, AT_FDCWD, directory, type, &names) < 0 ? errno : 0;

	place_check(scan->places, code, directory);
	if (code == EACCES)
		place_guard(scan->places, directory, ABSENCE_IGNORE, config_reason);
	scan->visits += names.count;
	return scan->visits > VISITS_MAX ? (struct strings){ 0 } : names;
}

static void guard_hooks(struct scan *scan, const char *path, enum absence absence)
{
	struct found hooks = place_guard(scan->places, path, absence, hooks_reason);
	struct strings links =
		S_ISDIR(hooks.mode) ? list(scan, hooks.path, DT_LNK) : (struct strings){ 0 };

	VEC_EACH(name, &links)
		place_guard(scan->places, path_join(scan->arena, hooks.path, *name), ABSENCE_FORBID,
			    hooks_reason);
	/* Husky's stubs run the scripts of the directory above. */
	if (text_ends_with(hooks.path, "/.husky/_"))
		place_guard(scan->places, path_parent(scan->arena, hooks.path), ABSENCE_FORBID,
			    hooks_reason);
}

static void guard_configured_hooks(struct scan *scan, const struct git_settings *settings,
				   const char *root)
{
	VEC_EACH(setting, settings) {
		if (is(setting, "core", "hookspath") && *setting->value)
			guard_hooks(scan, expand(scan, root, setting->value), ABSENCE_FORBID);
		if (is(setting, "core", "fsmonitor") && strchr(setting->value, '/'))
			place_guard(scan->places, expand(scan, root, setting->value),
				    ABSENCE_IGNORE, hooks_reason);
	}
}

/* A submodule is usually named for its path, and the configuration cannot be edited to hide it. */
static void guard_checkout(struct scan *scan, const struct git_settings *config, const char *root)
{
	struct git_settings listed = { 0 };
	struct strings paths = { 0 };

	guard_configured_hooks(scan, &scan->global, root);
	guard_configured_hooks(scan, config, root);
	read_config(scan->places, path_join(scan->arena, root, ".gitmodules"), &listed);
	VEC_EACH(setting, &listed)
		if (is(setting, "submodule", "path"))
			VEC_PUSH(scan->arena, &paths,
				 path_normalize(scan->arena, root, setting->value));
	VEC_EACH(setting, config)
		if (is(setting, "submodule", "url") && setting->subsection)
			VEC_PUSH(scan->arena, &paths,
				 path_normalize(scan->arena, root, setting->subsection));
	text_sort_unique(&paths);
	VEC_EACH(path, &paths)
		if (path_within(*path, root) && !text_equal(*path, root))
			guard_worktree(scan, *path, false);
}

static void guard_repository(struct scan *scan, const char *git_dir, const char *root);

/* Submodules' repositories lie at any depth, since their names may hold slashes. */
static void guard_modules(struct scan *scan, const char *directory)
{
	struct strings names = list(scan, directory, DT_DIR);

	VEC_EACH(name, &names) {
		const char *path = path_join(scan->arena, directory, *name);
		if (place_exists(scan->places, path_join(scan->arena, path, "config")))
			guard_repository(scan, path, NULL);
		else
			guard_modules(scan, path);
	}
}

static void guard_linked_worktree(struct scan *scan, const char *entry, struct git_settings config)
{
	struct arena *arena = scan->arena;
	const char *back = path_join(arena, entry, "gitdir");
	const char *pointer = read_pointer(scan->places, back, "");

	config.capacity = config.count; /* What this worktree adds goes into a copy. */
	place_guard(scan->places, back, ABSENCE_IGNORE, pointer_reason);
	place_guard(scan->places, path_join(arena, entry, "commondir"), ABSENCE_FORBID,
		    pointer_reason);
	guard_config(scan, path_join(arena, entry, "config.worktree"), &config, 0);
	guard_modules(scan, path_join(arena, entry, "modules"));
	if (pointer && S_ISREG(place_look(scan->places, pointer).mode)) {
		struct found found =
			place_guard(scan->places, pointer, ABSENCE_IGNORE, pointer_reason);
		guard_checkout(scan, &config, path_parent(arena, found.path));
	}
}

static struct place *forbid(struct scan *scan, const char *directory, const char *name)
{
	struct place *place =
		place_add(scan->places, RANK_GUARD,
			  (struct step){ STEP_GUARD, path_join(scan->arena, directory, name),
					 .reason = pointer_reason });

	place->absence = ABSENCE_FORBID;
	return place;
}

static const char *configured_worktree(struct places *places, const struct git_settings *config,
				       const char *git_dir)
{
	const char *root = NULL;

	VEC_EACH(setting, config)
		if (is(setting, "core", "worktree"))
			root = place_look(places, path_join(places->arena, git_dir, setting->value))
				       .path;
	return root;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

static void leave_in_arena(void *text)
{
	(void)text;
}

static bool first_visit(struct scan *scan, const char *git_dir)
{
	if (tfind(git_dir, &scan->repositories, by_text))
		return false;
	tsearch(git_dir, &scan->repositories, by_text); /* If it fails, VISITS_MAX ends a circle. */
	return true;
}

/* `git_dir` is canonical. `root` is its main worktree, if the caller knows it. */
static void guard_repository(struct scan *scan, const char *git_dir, const char *root)
{
	struct arena *arena = scan->arena;
	struct git_settings config = { 0 };

	if (!first_visit(scan, git_dir))
		return;
	guard_config(scan, path_join(arena, git_dir, "config"), &config, 0);
	guard_config(scan, path_join(arena, git_dir, "config.worktree"), &config, 0);
	guard_hooks(scan, path_join(arena, git_dir, "hooks"),
		    root ? ABSENCE_OCCUPY : ABSENCE_FORBID);
	place_guard(scan->places, path_join(arena, git_dir, "info/attributes"), ABSENCE_REPORT,
		    config_reason);
	/* It would make git take all of the above from somewhere else. Only a worktree has one. */
	forbid(scan, git_dir, "commondir");

	struct strings worktrees = list(scan, path_join(arena, git_dir, "worktrees"), DT_DIR);
	VEC_EACH(name, &worktrees)
		guard_linked_worktree(scan, arena_printf(arena, "%s/worktrees/%s", git_dir, *name),
				      config);
	guard_modules(scan, path_join(arena, git_dir, "modules"));
	if (!root && (root = configured_worktree(scan->places, &config, git_dir)))
		guard_worktree(scan, root, false);
	if (root)
		guard_checkout(scan, &config, root);
}

static bool looks_like_repository(struct places *places, const char *path)
{
	struct arena *arena = places->arena;

	return S_ISREG(place_look(places, path_join(arena, path, "HEAD")).mode) &&
	       S_ISDIR(place_look(places, path_join(arena, path, "objects")).mode);
}

/* A command can write any pointer, so only one that is answered from outside earns a grant. */
static bool points_back(struct places *places, const char *git_dir, const char *root, bool linked)
{
	struct arena *arena = places->arena;
	struct git_settings config = { 0 };
	const char *answer;

	if (linked) {
		answer = read_pointer(places, path_join(arena, git_dir, "gitdir"), "");
		answer = answer ? path_parent(arena, place_look(places, answer).path) : NULL;
	} else {
		read_config(places, path_join(arena, git_dir, "config"), &config);
		answer = strstr(git_dir, "/modules/")
				 ? configured_worktree(places, &config, git_dir)
				 : NULL;
	}
	return answer && text_equal(answer, root) && !path_within(git_dir, root);
}

static bool guards_all_of_git(const struct run_settings *settings)
{
	VEC_EACH(name, &settings->guarded_names)
		if (text_equal(*name, ".git"))
			return true;
	return false;
}

static void follow_pointer(struct scan *scan, const char *pointer, const char *root, bool grant)
{
	struct arena *arena = scan->arena;
	const char *target = read_pointer(scan->places, pointer, "gitdir: ");

	place_guard(scan->places, pointer, ABSENCE_IGNORE, pointer_reason);
	if (!target)
		return;
	/* Guarding one file in it pins the way there, or forbids a way that is missing. */
	place_guard(scan->places, path_join(arena, target, "config.worktree"), ABSENCE_FORBID,
		    config_reason);
	const char *git_dir = place_look(scan->places, target).path,
		   *above = path_parent(arena, git_dir);
	bool linked = text_equal(path_base(above), "worktrees") &&
		      place_exists(scan->places, path_join(arena, git_dir, "commondir"));
	struct found common = { linked ? path_parent(arena, above) : git_dir };

	if (guards_all_of_git(scan->places->settings))
		place_guard(scan->places, git_dir, ABSENCE_IGNORE, pointer_reason);
	else if (grant && points_back(scan->places, git_dir, root, linked) &&
		 looks_like_repository(scan->places, common.path))
		place_show(scan->places, &common, RANK_WORKSPACE,
			   (struct step){ .reason = "the workspace's git repository" });
	if (linked && text_equal(path_base(common.path), ".git"))
		guard_repository(scan, common.path, path_parent(arena, common.path));
	else
		guard_repository(scan, common.path, linked ? NULL : root);
}

static void guard_worktree(struct scan *scan, const char *root, bool grant)
{
	const char *dot_git = path_join(scan->arena, root, ".git");
	struct found found = place_look(scan->places, dot_git);

	if (++scan->visits > VISITS_MAX)
		return;
	if (S_ISREG(found.mode)) {
		follow_pointer(scan, dot_git, root, grant);
	} else if (S_ISDIR(found.mode) || found.error == EACCES) {
		if (found.links.count || !found.mode)
			place_guard(scan->places, path_join(scan->arena, dot_git, "config"),
				    ABSENCE_FORBID, config_reason);
		if (found.mode)
			guard_repository(scan, found.path, root);
	}
}

static bool has_dot_git(struct places *places, const char *directory)
{
	return place_exists(places, path_join(places->arena, directory, ".git"));
}

static void guard_root(struct scan *scan, const char *root, bool grant)
{
	struct arena *arena = scan->arena;

	if (has_dot_git(scan->places, root)) {
		guard_worktree(scan, root, grant);
		/* With its .git spoilt, git would take the worktree for a bare repository. */
		if (place_look(scan->places, path_join(arena, root, "HEAD")).error == ENOENT) {
			forbid(scan, root, "HEAD")->only_with = path_join(arena, root, "objects");
			forbid(scan, root, "commondir")->only_with = path_join(arena, root, "HEAD");
		}
		return;
	}
	if (looks_like_repository(scan->places, root)) {
		guard_repository(scan, root, NULL);
		return;
	}
	place_guard(scan->places, path_join(arena, root, ".git"), ABSENCE_REPORT, hooks_reason);
	/* An enclosing repository may keep hooks or submodules in here. */
	while (root[1] && !has_dot_git(scan->places, root))
		root = path_parent(arena, root);
	guard_worktree(scan, root, false);
}

/* Git also takes settings from numbered variables. */
static void add_hooks_from_variables(struct scan *scan)
{
	const char *key, *value;

	for (unsigned i = 0; (key = getenv(arena_printf(scan->arena, "GIT_CONFIG_KEY_%u", i))) &&
			     (value = getenv(arena_printf(scan->arena, "GIT_CONFIG_VALUE_%u", i)));
	     i++)
		if (strcasecmp(key, "core.hookspath") == 0)
			VEC_PUSH(scan->arena, &scan->global,
				 { "core", "hookspath", .value = value });
}

int git_add_places(struct places *places, const struct strings *roots, bool grant,
		   struct error *err)
{
	struct scan scan = { places, places->arena };
	const char *chosen = user_variable("GIT_CONFIG_GLOBAL");
	const char *const global[] = { "/etc/gitconfig",
				       user_path(scan.arena, USER_CONFIG, "git/config"),
				       user_home_path(scan.arena, ".gitconfig"),
				       chosen && *chosen == '/' ? chosen : NULL };

	ARRAY_EACH(path, global)
		guard_config(&scan, *path, &scan.global, 0);
	add_hooks_from_variables(&scan);
	VEC_EACH(root, roots)
		guard_root(&scan, *root, grant && root == roots->items);
	tdestroy(scan.repositories, leave_in_arena);
	if (scan.visits > VISITS_MAX)
		return fail(err, 0, "cannot guard more than %d git modules, worktrees and includes",
			    VISITS_MAX);
	return 0;
}

/* What `git init`, `git clone` and everyday work put there. */
static bool is_inert(const struct git_setting *setting)
{
	static const char inert[] =
		"core.repositoryformatversion core.filemode core.bare core.logallrefupdates "
		"core.ignorecase core.symlinks core.autocrlf remote.url remote.fetch branch.remote "
		"branch.merge user.name user.email extensions.objectformat extensions.refstorage "
		"submodule.url submodule.active init.defaultbranch commit.gpgsign";
	AUTO_BUF struct buf name = { 0 };

	buf_printf(&name, "%s.%s", setting->section, setting->key);
	return words_have(inert, name.data);
}

bool git_runs_programs(struct arena *arena, const char *git_dir)
{
	struct places *places = &(struct places){ arena };
	struct git_settings config = { 0 };
	struct strings hooks = { 0 };

	if (!looks_like_repository(places, git_dir) ||
	    place_exists(places, path_join(arena, git_dir, "commondir")) ||
	    (directory_list(arena, AT_FDCWD, path_join(arena, git_dir, "hooks"), DT_ANY, &hooks) <
		     0 &&
	     errno != ENOENT))
		return true;
	VEC_EACH(name, &hooks)
		if (!text_ends_with(*name, ".sample"))
			return true;
	read_config(places, path_join(arena, git_dir, "config"), &config);
	VEC_EACH(setting, &config)
		if (!is_inert(setting))
			return true;
	return places->failure.code;
}
