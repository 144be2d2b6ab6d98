#include "ns/view/catch_up.h"

#include <fcntl.h>
#include <linux/openat2.h>

#include "base/fd.h"
#include "base/path.h"
#include "ns/view/mount.h"
#include "ns/view/step.h"

/* The mount that pins usually hide beneath is out of reach by now, so each is bound onto itself. */
int view_pin_parents(const struct view *view, const char *guarded, struct error *err)
{
	for (size_t i = view->plan->steps.count; i-- > 0;) {
		const struct step *pin = &view->plan->steps.items[i];
		if (pin->kind != STEP_PIN || !path_within(guarded, pin->target))
			continue;
		/* The guard is in it. A mount point gives EBUSY, even if it is covered. */
		if (rmdir(pin->target) == 0 || (errno != ENOTEMPTY && errno != EEXIST))
			continue;
		AUTO_FD int fd =
			fd_open_resolved(AT_FDCWD, pin->target, O_PATH, 0, RESOLVE_NO_SYMLINKS);
		AUTO_FD int copy = fd < 0 ? -1 : mount_clone(fd, "", WHOLE_TREE);
		if (copy < 0 || mount_attach(copy, fd) < 0)
			return fail(err, errno, "cannot pin %s", pin->target);
	}
	return 0;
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
	VEC_EACH(path, &guarded)
		if (view_pin_parents(view, *path, err) < 0)
			return -1;
	*added = guarded.count;
	return 0;
}
