#include "ns/view/mend.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "ns/mountinfo.h"
#include "ns/view/mount.h"
#include "ns/view/step.h"

static bool leads_to_any(const char *directory, const struct strings *paths)
{
	VEC_EACH(path, paths)
		if (path_within(*path, directory))
			return true;
	return false;
}

/* The mount that pins usually hide beneath is out of reach by now, so this one is in view. */
static int bind_onto_itself(const char *path, struct error *err)
{
	AUTO_FD int fd = fd_open_resolved(AT_FDCWD, path, O_PATH, 0, RESOLVE_NO_SYMLINKS);
	AUTO_FD int copy = fd < 0 ? -1 : mount_clone(fd, "", WHOLE_TREE);

	/* If the host has removed it again, the guard has gone too, which wakes us once more. */
	if ((copy < 0 || mount_attach(copy, fd) < 0) && errno != ENOENT)
		return fail(err, errno, "cannot pin %s", path);
	return 0;
}

/* For guards that have just been applied: pins the parents that the host has replaced. */
static int renew_pins(const struct view *view, const struct strings *guarded, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUF struct buf table = { 0 };
	struct strings mounted = { 0 };

	if (!guarded->count)
		return 0;
	/* A pin is covered, so only the table shows it. */
	if (file_read(view->proc_fd, "self/mountinfo", MOUNTINFO_BYTES_MAX, &table, err) < 0)
		return -1;
	char *rest = table.data;
	for (struct mountinfo_line line; mountinfo_next(&rest, &line);)
		VEC_PUSH(&arena, &mounted, line.path);
	text_sort_unique(&mounted);
	for (size_t i = view->plan->steps.count; i-- > 0;) {
		const struct step *pin = &view->plan->steps.items[i];
		if (pin->kind == STEP_PIN && !text_is_among(pin->target, &mounted) &&
		    leads_to_any(pin->target, guarded) && bind_onto_itself(pin->target, err) < 0)
			return -1;
	}
	return 0;
}

/* Where nothing was, a symlink is the command's own, and must stay free to be set aside. */
static bool was_protected(const struct plan *plan, const struct step *step)
{
	if (step->kind == STEP_PIN)
		VEC_EACH(below, &plan->steps)
			if (below->lasting && !below->dormant &&
			    path_within(below->target, step->target))
				return true;
	return step->lasting;
}

/* If the host has put a symlink there, the command must not turn it elsewhere. */
static struct step as_things_stand(const struct plan *plan, const struct step *step)
{
	struct stat st;

	if ((step->lasting || step->kind == STEP_PIN) && lstat(step->target, &st) == 0 &&
	    S_ISLNK(st.st_mode) && was_protected(plan, step))
		return (struct step){ STEP_GUARD,    step->target, .optional = true,
				      .exact = true, .link = true, .lasting = true };
	return *step;
}

int view_mend(struct view *view, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct strings guarded = { 0 };

	VEC_EACH(step, &view->plan->steps) {
		struct step again = as_things_stand(view->plan, step);
		if (!again.lasting || !step_has_lapsed(view, &again))
			continue;
		/* The host may replace it again meanwhile, which wakes us once more. */
		if (step_apply(view, &again, err) < 0 && err->code != ENOENT)
			return -1;
		error_clear(err);
		VEC_PUSH(&arena, &guarded, step->target);
	}
	return renew_pins(view, &guarded, err);
}

int view_catch_up(struct view *view, bool *added, struct error *err)
{
	struct strings guarded = { 0 };

	if (view_open_root(view, err) < 0)
		return -1;
	VEC_EACH(step, &view->plan->steps) {
		bool covers = step->lasting || step->kind == STEP_HIDE;
		if (step->dormant || !(covers || step->kind == STEP_BIND) ||
		    !step_has_lapsed(view, step))
			continue;
		if (!covers)
			return fail(err, 0,
				    "the host has replaced %s, so this sandbox must be stopped",
				    step->target);
		if (step_apply(view, step, err) < 0)
			return -1;
		if (step->lasting)
			VEC_PUSH(view->arena, &guarded, step->target);
	}
	*added = guarded.count;
	return renew_pins(view, &guarded, err);
}
