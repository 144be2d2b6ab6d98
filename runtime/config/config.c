#include "runtime/config/config.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "runtime/config/repository.h"
#include "runtime/config/schema.h"
#include "runtime/profile/places.h"
#include "runtime/run/options.h"

#define SYSTEM_FILE "/etc/linux-sandbox/config.toml"
#define USER_FILE "linux-sandbox/config.toml"
#define REPOSITORY_FILE ".libra/sandbox.toml"

/*
 * A dangling link or a closed directory may stand for a stricter file, so it counts, and reading it
 * fails. But a `top` that we cannot even enter is someone else's.
 */
static bool may_exist(const char *file, const char *top)
{
	struct stat st;

	return lstat(file, &st) == 0 || (errno != ENOENT && errno != ENOTDIR &&
					 faccessat(AT_FDCWD, top, X_OK, AT_EACCESS) == 0);
}

static const struct toml_value *load(struct arena *arena, const char *file,
				     struct run_settings *settings, struct error *err)
{
	VEC_PUSH(arena, &settings->config_files, file);
	return toml_read(arena, file, err);
}

static int read_trusted(struct arena *arena, const char *file, struct run_settings *settings,
			struct error *err)
{
	struct stat st;

	if (stat(file, &st) == 0 && S_ISREG(st.st_mode) && (st.st_mode & S_IWOTH))
		return fail(err, 0,
			    "anyone may write to %s, which grants access; run chmod o-w on it",
			    file);
	if (text_equal(file, "/dev/null"))
		return 0;
	const struct toml_value *root = load(arena, file, settings, err);
	return root ? schema_apply(arena, root, settings, err) : -1;
}

/* A grant that holds in every workspace must not go wherever one workspace's symlink leads. */
static void drop_redirected_grants(struct arena *arena, struct run_settings *settings)
{
	size_t kept = 0;

	VEC_EACH(grant, &settings->grants) {
		const char *link = NULL;
		if (grant->kind != GRANT_HIDE && text_after(grant->path, settings->workspace)) {
			struct found found = place_find(arena, grant->path);
			VEC_EACH(each, &found.links)
				link = link ? link : *each;
		}
		const char *why_not;
		if (link && path_within(link, settings->workspace) &&
		    (profile_writes_workspace(arena, settings, &why_not) || !why_not))
			VEC_PUSH(
				arena, &settings->warnings,
				arena_printf(
					arena,
					"%s: not granted, since %s is a symlink in the workspace; name the place that it leads to",
					grant->origin, link));
		else
			settings->grants.items[kept++] = *grant;
	}
	settings->grants.count = kept;
}

static int read_variable(struct run_settings *settings, struct error *err)
{
	const char *word = user_variable(CONFIG_ENFORCEMENT_VARIABLE);
	int choice = word ? run_choose(word, enforcement_names, err) : (int)settings->enforcement;

	if (choice < 0)
		return fail(err, 0, CONFIG_ENFORCEMENT_VARIABLE);
	settings->enforcement = (enum enforcement)choice;
	return 0;
}

int config_read(struct arena *arena, const char *file, struct run_settings *settings,
		struct error *err)
{
	const char *own = user_path(arena, USER_CONFIG, USER_FILE);
	const char *usual = user_home_path(arena, ".config/" USER_FILE);

	if (file && !*file)
		return fail(err, 0, "--config needs a file, and this name is empty");
	if (file)
		file = path_join(arena, settings->cwd, file);
	/* The next run may have other flags or variables, and read another of these. */
	const char *const places[] = { SYSTEM_FILE, file, own,
				       usual && !text_equal(usual, own) ? usual : NULL };
	ARRAY_EACH(place, places)
		if (*place && !path_within(*place, "/dev"))
			VEC_PUSH(arena, &settings->config_places, *place);

	if (!file && own &&
	    may_exist(own, usual && text_equal(usual, own) ? user_home(arena) : "/"))
		file = own;
	if ((may_exist(SYSTEM_FILE, "/") && read_trusted(arena, SYSTEM_FILE, settings, err) < 0) ||
	    (file && read_trusted(arena, file, settings, err) < 0))
		return -1;
	drop_redirected_grants(arena, settings);
	return read_variable(settings, err);
}

/* In a place like /tmp, any user could leave a file that stops everyone else's runs. */
static bool is_a_strangers(struct arena *arena, const char *top)
{
	struct stat parent, libra;

	return stat(top, &parent) == 0 && (parent.st_mode & S_ISVTX) &&
	       lstat(path_join(arena, top, ".libra"), &libra) == 0 && libra.st_uid != geteuid();
}

/*
 * Every file from the root down to the workspace applies. If only the nearest did, a command could
 * shed the repository's by planting an empty one in a subdirectory.
 */
static int tighten_from(struct arena *arena, const char *top, struct run_settings *settings,
			struct error *err)
{
	const char *file = path_join(arena, top, REPOSITORY_FILE);

	if (top[1] && tighten_from(arena, path_parent(arena, top), settings, err) < 0)
		return -1;
	if (!may_exist(file, top) || is_a_strangers(arena, top))
		return 0;
	VEC_PUSH(arena, &settings->config_places, file);
	const struct toml_value *root = load(arena, file, settings, err);
	return root ? repository_apply(arena, root, top, settings, err) : -1;
}

int config_tighten(struct arena *arena, struct run_settings *settings, struct error *err)
{
	/* A flag may have denied the network to which a file gave ports. */
	if (settings->network == NETWORK_DENIED)
		schema_close_network(settings);
	return tighten_from(arena, settings->workspace, settings, err);
}
