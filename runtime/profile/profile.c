#include "runtime/profile/profile.h"

#include <sched.h>

#include "base/path.h"
#include "base/text.h"
#include "ns/landlock.h"
#include "ns/sandbox.h"
#include "runtime/profile/aliases.h"
#include "runtime/profile/git.h"
#include "runtime/profile/grants.h"
#include "runtime/profile/guards.h"
#include "runtime/profile/layout.h"
#include "runtime/profile/process.h"
#include "runtime/profile/secrets.h"
#include "runtime/profile/sockets.h"
#include "runtime/profile/system.h"
#include "runtime/profile/workspace.h"

static int build_view(struct arena *arena, const struct run_settings *settings,
		      struct sandbox *outlined, struct profile *profile, struct error *err)
{
	const struct plan *plan = &profile->plan;
	struct places places = { arena, settings, plan->tier };
	struct strings granted = { 0 }, roots = { 0 };

	places.home = workspace_find_home(&places);
	VEC_EACH(grant, &settings->grants)
		if (grants_add(&places, grant, &granted, err) < 0)
			return -1;
	if (system_add_places(&places, profile, err) < 0)
		return -1;
	guards_add_own_files(&places);
	secrets_hide_credentials(&places);
	secrets_show_known_hosts(&places);
	/* As late as can be, since the sandbox may still be reading the mounts. */
	struct aliases *aliases =
		aliases_read(&places, outlined ? sandbox_take_mounts(outlined) : NULL);
	if (workspace_add(&places, aliases, profile, &roots, err) < 0)
		return -1;
	bool grant_repository =
		!settings->stage &&
		(roots.count || (granted.count && text_equal(*granted.items, settings->workspace)));
	VEC_EACH(root, &granted)
		VEC_PUSH(arena, &roots, *root);
	guards_add_names(&places, &roots);
	if (git_add_places(&places, &roots, grant_repository, err) < 0)
		return -1;
	bool landlock_refuses_sockets =
		plan->landlock && landlock_level() >= LANDLOCK_HAS_UNIX_PATHS;
	if (plan->tier == TIER_NAMESPACES && !landlock_refuses_sockets &&
	    sockets_hide(&places, err) < 0)
		return -1;
	aliases_add_places(aliases);
	workspace_keep_guarded(&places, profile);
	if (places.failure.code) {
		*err = places.failure;
		return -1;
	}
	return layout_write(&places, profile, err) < 0 ? -1 : workspace_check_shown(profile, err);
}

/* The view is the caller's own, but wherever it shows our records, they stay out of reach. */
static void adopt_callers_view(struct arena *arena, const struct run_settings *settings,
			       struct plan *plan)
{
	struct strings records = guards_list_records(arena, settings);

	VEC_EACH(step, &settings->caller_plan->steps) {
		VEC_PUSH(arena, &plan->steps, *step);
		plan->steps.items[plan->steps.count - 1].socket = true;
		if (step->kind != STEP_BIND || !step->source)
			continue;
		const char *source =
			place_find(arena, path_join(arena, settings->cwd, step->source)).path;
		VEC_EACH(record, &records) {
			struct found found = place_find(arena, *record);
			if (found.mode && path_within(found.path, source))
				VEC_PUSH(
					arena, &plan->steps,
					{ STEP_HIDE,
					  path_normalize(arena, "/",
							 arena_printf(arena, "%s/%s", step->target,
								      found.path + strlen(source))),
					  .optional = true,
					  .reason = "linux-sandbox's own records" });
		}
	}
}

/* The option that only namespaces can enforce, or NULL. */
static const char *needs_namespaces(const struct run_settings *settings)
{
	VEC_EACH(grant, &settings->grants)
		if (grant->kind == GRANT_SOCKET && landlock_level() < LANDLOCK_HAS_UNIX_PATHS)
			return "--socket";
	const struct {
		bool used;
		const char *name;
	} options[] = {
		{ settings->stage, "--stage" },
		{ settings->name, "--name" },
		{ settings->allow_hosts.count && settings->network == NETWORK_ALLOWLIST,
		  "--allow-host" },
		{ settings->host_ports.count && settings->network != NETWORK_FULL, "--host-port" },
		{ settings->publish.count, "--publish" },
		{ settings->caller_plan, "bwrap's options" },
	};
	ARRAY_EACH(option, options)
		if (option->used)
			return option->name;
	return NULL;
}

int profile_build(struct arena *arena, const struct run_settings *settings, enum tier tier,
		  struct sandbox *outlined, struct profile *profile, struct error *err)
{
	*profile = (struct profile){ plan_empty(), settings->workspace, .private_tmp_base_fd = -1,
				     .private_tmp_lock = -1 };
	profile->plan.tier = tier;
	if (tier == TIER_LANDLOCK && needs_namespaces(settings))
		return fail(err, 0, "Landlock alone cannot enforce %s", needs_namespaces(settings));
	process_confine(arena, settings, &profile->plan);
	if (settings->caller_plan && settings->caller_plan->steps.count)
		adopt_callers_view(arena, settings, &profile->plan);
	else if (build_view(arena, settings, outlined, profile, err) < 0)
		return -1;
	return process_describe(arena, settings, profile, err);
}

struct plan profile_outline(struct arena *arena, const struct run_settings *settings)
{
	struct places places = { arena, settings, TIER_NAMESPACES };
	struct plan outline = plan_empty();

	outline.outline = true;
	process_confine(arena, settings, &outline);
	if (!settings->name) /* It costs nothing until the plan asks for it. */
		outline.unshare |= CLONE_NEWNET;
	places.home = workspace_find_home(&places);
	system_outline(&places, &outline);
	return outline;
}

int profile_protected_paths(struct arena *arena, const char *workspace, struct strings *paths,
			    struct error *err)
{
	static const char in_new_repository[][16] = { "config", "config.worktree", "hooks",
						      "commondir" };
	const struct run_settings settings = { .cwd = workspace, .workspace = workspace };
	struct profile profile = { plan_empty(), workspace };
	struct strings all = { 0 };

	if (build_view(arena, &settings, NULL, &profile, err) < 0)
		return -1;
	VEC_EACH(step, &profile.plan.steps)
		if (step->kind == STEP_GUARD || step->kind == STEP_HIDE ||
		    step->kind == STEP_PLACEHOLDER)
			VEC_PUSH(arena, &all, step->target);
	VEC_EACH(forbidden, &profile.plan.forbidden)
		VEC_PUSH(arena, &all, forbidden->path);
	VEC_EACH(path, &profile.watched) {
		if (!text_equal(path_base(*path), ".git"))
			VEC_PUSH(arena, &all, *path);
		else
			ARRAY_EACH(name, in_new_repository)
				VEC_PUSH(arena, &all, path_join(arena, *path, *name));
	}
	VEC_EACH(path, &all)
		if (path_within(*path, workspace))
			VEC_PUSH(arena, paths, *path);
	return 0;
}
