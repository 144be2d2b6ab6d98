#include "runtime/profile/environment.h"

#include <stdlib.h>
#include <unistd.h>

#include "audit/redact.h"
#include "base/path.h"
#include "base/text.h"

static void inherit_environment(struct arena *arena, struct plan *plan)
{
	AUTO_BUF struct buf name = { 0 };

	for (char **entry = environ; *entry; entry++) {
		const char *equals = strchr(*entry, '=');
		if (!equals)
			continue;
		buf_set_length(&name, 0);
		buf_add(&name, *entry, (size_t)(equals - *entry));
		if (!redact_is_secret_variable(name.data, equals + 1))
			VEC_PUSH(arena, &plan->environment, *entry);
	}
}

/* Whether the last step that covers `path` shows the host's directory there, and for writing. */
static bool stays_writable(const struct plan *plan, const char *path)
{
	bool writable = false;

	VEC_EACH(step, &plan->steps)
		if (step->kind != STEP_PIN && step->kind != STEP_REMOUNT_READ_ONLY &&
		    path_within(path, step->target))
			writable = step_is_writable(step) && step->source &&
				   (step->kind == STEP_OVERLAY ||
				    text_equal(step->source, step->target));
	return writable;
}

static bool shows_anything_in(const struct plan *plan, const char *path)
{
	VEC_EACH(step, &plan->steps)
		if (step->kind == STEP_BIND && path_within(step->target, path))
			return true;
	return false;
}

/* Variables must not send programs to places that the view has taken away. */
static void redirect_variables(struct arena *arena, const struct run_settings *settings,
			       struct profile *profile)
{
	static const char temporary[][8] = { "TMPDIR", "TMP", "TEMP" };
	struct plan *plan = &profile->plan;
	bool landlock = plan->tier == TIER_LANDLOCK;
	const char *tmp = landlock ? profile->private_tmp : "/tmp";
	const char *runtime = plan_getenv(plan, "XDG_RUNTIME_DIR");

	if (runtime && path_within(runtime, "/run") && !shows_anything_in(plan, runtime))
		plan_setenv(arena, plan, "XDG_RUNTIME_DIR", NULL);
	if (settings->no_private_tmp || !tmp ||
	    (settings->caller_plan && settings->caller_plan->steps.count))
		return;
	ARRAY_EACH(name, temporary) {
		const char *value = plan_getenv(plan, *name);
		if (value ? *value == '/' && !stays_writable(plan, value)
			  : landlock && name == temporary)
			plan_setenv(arena, plan, *name, tmp);
	}
	if (landlock) {
		plan_setenv(arena, plan, "XDG_CACHE_HOME", path_join(arena, tmp, ".cache"));
		plan_setenv(arena, plan, "npm_config_cache", path_join(arena, tmp, ".npm"));
	}
}

/* Git refuses to start if one of its numbered settings has lost its key or its value. */
static void blank_removed_git_settings(struct arena *arena, struct plan *plan)
{
	for (unsigned i = 0;; i++) {
		const char *key = arena_printf(arena, "GIT_CONFIG_KEY_%u", i);
		if (!getenv(key))
			return;
		const char *value = arena_printf(arena, "GIT_CONFIG_VALUE_%u", i);
		if (plan_getenv(plan, key) && plan_getenv(plan, value))
			continue;
		plan_setenv(arena, plan, key, "linux-sandbox.removed");
		plan_setenv(arena, plan, value, "");
	}
}

/* tar(1) expects root to be able to give files away, and else fails on nearly every archive. */
static void excuse_tar_from_owners(struct arena *arena, struct plan *plan)
{
	const char *options = plan_getenv(plan, "TAR_OPTIONS");

	if (plan->uid == 0)
		plan_setenv(arena, plan, "TAR_OPTIONS",
			    options ? arena_printf(arena, "--no-same-owner %s", options)
				    : "--no-same-owner");
}

static int apply_variable(struct arena *arena, struct plan *plan, const struct setting *setting,
			  struct error *err)
{
	size_t length = strcspn(setting->value, "=");
	const char *name = arena_strndup(arena, setting->value, length);

	if (!length)
		return fail(err, 0, "%s needs a name: NAME or NAME=VALUE", setting->origin);
	plan_setenv(arena, plan, name,
		    setting->value[length] ? setting->value + length + 1 : getenv(name));
	return 0;
}

int environment_write(struct arena *arena, const struct run_settings *settings,
		      struct profile *profile, struct error *err)
{
	struct plan *plan = &profile->plan;

	inherit_environment(arena, plan);
	redirect_variables(arena, settings, profile);
	excuse_tar_from_owners(arena, plan);
	plan_setenv(arena, plan, "LINUX_SANDBOX", tier_names[plan->tier]);
	VEC_EACH(setting, &settings->env)
		if (apply_variable(arena, plan, setting, err) < 0)
			return -1;
	blank_removed_git_settings(arena, plan);
	return 0;
}
