#include "ns/view/catch_up.h"

#include "ns/view/pins.h"
#include "ns/view/step.h"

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
	return pins_renew(view, &guarded, err);
}
