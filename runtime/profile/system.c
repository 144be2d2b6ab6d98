#include "runtime/profile/system.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "runtime/profile/private_tmp.h"

static const struct cache {
	char path[24]; /* Below HOME. */
	char variable[20]; /* Names another place for it, or for its directory if `in_variable`. */
	bool in_variable;
	/* A missing cache is created as a mount point if this is installed; for "*", always. */
	char program[8];
} caches[] = {
	{ ".cache", "XDG_CACHE_HOME", .program = "*" },
	{ ".npm", "npm_config_cache", .program = "npm" },
	{ ".cargo/registry", "CARGO_HOME", true },
	{ ".cargo/git", "CARGO_HOME", true },
	{ "go/pkg", "GOMODCACHE" },
	{ ".m2/repository" },
	{ ".gradle", "GRADLE_USER_HOME" },
	{ ".ccache", "CCACHE_DIR" },
	{ ".yarn/berry" },
	{ ".local/share/pnpm/store" },
	{ ".bun/install/cache" },
	{ ".nuget/packages" },
};

/* So that a runaway cannot fill the host's memory. */
static uint64_t tmpfs_size(void)
{
	struct sysinfo host = { 0 };

	sysinfo(&host);
	return (uint64_t)host.totalram * host.mem_unit / 4;
}

static void show(struct places *places, const char *path, struct step step)
{
	struct found found = place_look(places, path);

	if (found.mode)
		place_show(places, &found, RANK_BACKGROUND, step);
}

static void show_read_only(struct places *places, const char *path, const char *reason)
{
	show(places, path, (struct step){ .read_only = true, .reason = reason });
}

static bool should_create(struct arena *arena, const struct cache *cache, const char *path)
{
	struct stat parent;

	return cache->program[0] && stat(path_parent(arena, path), &parent) == 0 &&
	       parent.st_uid == geteuid() &&
	       (cache->program[0] == '*' || user_has_program(arena, cache->program, X_OK));
}

static const char *shared_layer(const struct places *places)
{
	return places->home && places->home[1] ? places->home : NULL;
}

static void add_caches(struct places *places, uint64_t size)
{
	struct arena *arena = places->arena;

	ARRAY_EACH(cache, caches) {
		const char *path = cache->variable[0] ? user_variable(cache->variable) : NULL;
		if (path && *path == '/' && cache->in_variable)
			path = path_join(arena, path, path_base(cache->path));
		else if (!path || *path != '/')
			path = places->home ? path_join(arena, places->home, cache->path) : NULL;
		struct found found =
			path ? place_find_among(arena, &places->known, path) : (struct found){ 0 };
		if (!S_ISDIR(found.mode) &&
		    !(found.error == ENOENT && should_create(arena, cache, found.path)))
			continue;
		struct step step = {
			STEP_OVERLAY,	       found.path,
			.size = size,	       .optional = true,
			.create = !found.mode, .reason = "a cache; writes are thrown away"
		};
		VEC_PUSH(arena, &step.layers, found.path);
		if (shared_layer(places) && path_within(found.path, places->home))
			step.shared_layer = shared_layer(places);
		place_add(places, RANK_BACKGROUND, step);
	}
}

void system_create_caches(const struct plan *plan)
{
	VEC_EACH(step, &plan->steps)
		if (step->create)
			mkdir(step->target, 0700);
}

static void add_root(struct places *places)
{
	static const char programs[][24] = { "/bin",	   "/sbin",
					     "/usr",	   "/etc",
					     "/lib",	   "/lib64",
					     "/nix/store", "/run/current-system/sw" };
	static const char kept_in_run[][24] = { "/run/current-system", "/run/opengl-driver",
						"/run/wrappers" };

	if (places->settings->empty_root) {
		ARRAY_EACH(path, programs)
			show_read_only(places, *path, "the system's programs");
	} else {
		place_show(places, &(struct found){ "/" }, RANK_BACKGROUND,
			   (struct step){ .read_only = true, .reason = "everything else" });
		ARRAY_EACH(path, kept_in_run)
			show_read_only(places, *path, "the system's programs");
	}
	place_hide(
		places, "/run", RANK_BACKGROUND,
		(struct step){ .mode = 0555, .reason = "the host's sockets and runtime secrets" });
	place_guard(places, "/sys", ABSENCE_IGNORE, "the kernel's settings");
	if (places->settings->network != NETWORK_DENIED) {
		struct found resolver = place_find(places->arena, "/etc/resolv.conf");
		if (resolver.links.count)
			show_read_only(places, "/etc/resolv.conf", "name resolution");
	}
}

static void add_kernel_files(struct places *places, const struct plan *plan, uint64_t size)
{
	place_add(places, RANK_GUARD,
		  (struct step){ STEP_DEV, "/dev", .reason = "only the harmless devices" });
	place_add(places, RANK_BACKGROUND,
		  (struct step){ STEP_TMPFS, "/dev/shm", .mode = 01777, .size = size,
				 .reason = "shared memory of this run" });
	/* Root owns every file in it, and could change their modes for the whole host. */
	if (!places->settings->no_proc)
		place_add(places, RANK_GUARD,
			  (struct step){ STEP_PROC, "/proc", .read_only = plan->host_root,
					 .reason = "only the sandbox's processes" });
	else
		place_guard(places, "/proc", ABSENCE_IGNORE, "the kernel's settings");
}

/* Without mounts, the host's /dev has to do. Its pseudo-terminals include the user's other ones. */
static void add_kernel_files_for_landlock(struct places *places)
{
	static const char devices[][16] = { "/dev/null",   "/dev/zero",	   "/dev/full",
					    "/dev/random", "/dev/urandom", "/dev/tty" };

	place_hide(places, "/dev", RANK_GUARD, (struct step){ .reason = "the host's devices" });
	ARRAY_EACH(path, devices)
		show(places, *path,
		     (struct step){
			     .read_only = true, .devices = true, .reason = "a harmless device" });
	show(places, "/dev/shm", (struct step){ .reason = "shared memory, which is the host's" });
	show_read_only(places, "/proc", "the host's processes");
}

/* What a command expects to find must not vanish with the host's /tmp. */
static void keep_in_view(struct places *places, const char *path, const char *tmp)
{
	if (path && path_within(path, tmp) && !text_equal(path, tmp) &&
	    !places->settings->empty_root && !path_within(path, places->settings->workspace))
		show_read_only(places, path, "everything else");
}

int system_use_passing_tmp(struct arena *arena, struct profile *profile, struct step *tmp,
			   struct error *err)
{
	if (profile->plan.tier != TIER_NAMESPACES)
		return -1;
	VEC_PUSH(arena, &profile->warnings,
		 arena_printf(arena, "/tmp lasts for this run only: %s", err->text));
	error_clear(err);
	*tmp = (struct step){ STEP_TMPFS,
			      tmp->target,
			      .mode = 01777,
			      .size = tmpfs_size(),
			      .socket = true,
			      .exact = true,
			      .reason = "private to this run" };
	return 0;
}

static int add_tmp(struct places *places, struct profile *profile, struct error *err)
{
	const struct run_settings *settings = places->settings;
	const char *base = private_tmp_base(places->arena, err);
	const char *tmp = place_look(places, "/tmp").path;
	struct step step = { STEP_BIND, tmp, .socket = true,
			     .reason = "private to this workspace" };

	/* Also where we cannot use it, since earlier runs could. */
	place_add(places, RANK_SECRET,
		  (struct step){ STEP_HIDE, base ? base : private_tmp_base_in(places->arena, tmp),
				 .optional = true, .create = base != NULL,
				 .reason = "other workspaces' /tmp" })
		->loose = true;
	if (settings->no_private_tmp) {
		error_clear(err);
		return 0;
	}
	if (base)
		step.source = profile->private_tmp =
			private_tmp_path(places->arena, base, settings->workspace);
	else if (system_use_passing_tmp(places->arena, profile, &step, err) < 0)
		return -1;
	if (places->tier == TIER_LANDLOCK) {
		place_hide(places, tmp, RANK_BACKGROUND,
			   (struct step){ .reason = "the host's /tmp" });
		step.target = step.source;
	}
	place_add(places, RANK_BACKGROUND, step);
	keep_in_view(places, places->home, tmp);
	keep_in_view(places, settings->cwd, tmp);
	return 0;
}

int system_add_places(struct places *places, struct profile *profile, struct error *err)
{
	uint64_t size = tmpfs_size();

	add_root(places);
	if (places->tier == TIER_LANDLOCK) {
		add_kernel_files_for_landlock(places);
	} else {
		add_kernel_files(places, &profile->plan, size);
		add_caches(places, size);
	}
	return add_tmp(places, profile, err);
}

void system_outline(struct places *places, struct plan *plan)
{
	uint64_t size = tmpfs_size();

	VEC_PUSH(places->arena, &plan->steps, { STEP_BIND, "/", "/" });
	add_kernel_files(places, plan, size);
	VEC_EACH(place, &places->list)
		VEC_PUSH(places->arena, &plan->steps, (*place)->step);
	if (shared_layer(places))
		VEC_PUSH(
			places->arena, &plan->steps,
			{ STEP_OVERLAY, places->home, .shared_layer = places->home, .size = size });
}
