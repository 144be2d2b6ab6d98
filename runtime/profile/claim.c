/* What a run creates on the host, and what it finds there afterwards. */
#include <sys/stat.h>

#include "base/directory.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "ns/aftercare.h"
#include "runtime/profile/git.h"
#include "runtime/profile/placeholders.h"
#include "runtime/profile/private_tmp.h"
#include "runtime/profile/profile.h"
#include "runtime/profile/system.h"

static const char *staged_root(const struct plan *plan)
{
	VEC_EACH(step, &plan->steps)
		if (step->kind == STEP_OVERLAY && step->source)
			return step->target;
	return NULL;
}

static int claim_tmp(struct arena *arena, struct profile *profile, struct step *tmp,
		     struct error *err)
{
	const struct plan *plan = &profile->plan;

	profile->private_tmp_lock =
		private_tmp_claim(arena, tmp->source, &profile->private_tmp_base_fd, err);
	if (profile->private_tmp_lock < 0)
		return system_use_passing_tmp(arena, profile, tmp, err);
	if (plan->tier != TIER_NAMESPACES) /* There, ns/originals.h does what bans do. */
		return 0;
	profile->private_tmp_stubs = private_tmp_list_stubs(arena, plan, tmp);
	/* First, since each check passes over every ban that has been announced. */
	if (bans_check(profile->private_tmp_base_fd, &profile->bans, err) < 0)
		return -1;
	/* A stage plants nothing on the host, and an idle sandbox lets the user create anything. */
	if (plan->argv && !staged_root(plan))
		bans_announce(profile->private_tmp_base_fd, &profile->bans);
	return 0;
}

int profile_claim(struct arena *arena, struct profile *profile, struct error *err)
{
	VEC_EACH(step, &profile->plan.steps)
		if (step->source && step->source == profile->private_tmp &&
		    claim_tmp(arena, profile, step, err) < 0)
			return -1;
	system_create_caches(&profile->plan);
	placeholders_claim(arena, &profile->plan, staged_root(&profile->plan));
	return 0;
}

void profile_release(struct arena *arena, struct profile *profile)
{
	if (!profile->plan.entrance) /* There, init may stay behind and still need them. */
		aftercare_remove_placeholders(&profile->plan);
	VEC_EACH(placeholder, &profile->plan.placeholders)
		fd_release(&placeholder->lock_fd);
	if (profile->private_tmp_lock >= 0)
		private_tmp_tidy(arena, profile->private_tmp);
	private_tmp_remove_stubs(profile->private_tmp_lock, &profile->private_tmp_stubs);
	fd_release(&profile->private_tmp_lock);
	fd_release(&profile->private_tmp_base_fd);
}

static bool is_news(struct arena *arena, const char *path)
{
	struct stat st;

	if (lstat(path, &st) < 0)
		return false;
	if (S_ISDIR(st.st_mode) && text_equal(path_base(path), ".git"))
		return git_runs_programs(arena, path);
	return !S_ISDIR(st.st_mode) || directory_has_entries(path);
}

const char *profile_describe_new_paths(struct arena *arena, const struct profile *profile)
{
	AUTO_BUF struct buf names = { 0 };

	VEC_EACH(path, &profile->watched)
		if (is_news(arena, *path))
			buf_printf(&names, "%s%s", names.length ? ", " : "", *path);
	/* Only while the host had removed it could the command have filled it. */
	VEC_EACH(placeholder, &profile->plan.placeholders)
		if (is_news(arena, placeholder->path))
			buf_printf(&names, "%s%s", names.length ? ", " : "", placeholder->path);
	return names.length
		       ? arena_printf(
				 arena,
				 "new since this run began, and the host may run what is in it: %s",
				 names.data)
		       : NULL;
}
