#include "ns/view/view.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "ns/view/expand.h"
#include "ns/view/mount.h"
#include "ns/view/overlay.h"
#include "ns/view/source.h"
#include "ns/view/step.h"

/* A plan that covers /dev hides whatever we mount here. */
static const char scratch_in_place[] = "/dev/shm";

enum {
	HELD_SOURCES_MAX = 128, /* Far below any usual limit on descriptors. */
	GUARDS_IN_PLACE_MAX = 256, /* See source_open_guard(). */
	UNMOUNT_DETACH = 2,
};

int view_isolate(const struct plan *plan, struct error *err)
{
	unsigned long propagation = plan->follow_host_mounts ? MS_SLAVE : MS_PRIVATE;

	if (mount_classic(NULL, "/", NULL, MS_REC | propagation, NULL) < 0)
		return fail(err, errno, "cannot mount in the new namespace");
	return 0;
}

static bool overlay_uses(const struct step *step, const char *dir)
{
	VEC_EACH(layer, &step->layers)
		if (path_within(*layer, dir))
			return true;
	return step->kind == STEP_OVERLAY && step->source && path_within(step->source, dir);
}

static bool needs_scratch(const struct steps *steps)
{
	VEC_EACH(step, steps)
		if (source_needs_scratch(step))
			return true;
	return false;
}

/*
 * A view that starts as the host's whole tree can be made from our own copy of it, which saves
 * cloning that tree, changing the root and unmounting the old one.
 */
static bool fits_in_place(const struct view *view, const struct steps *steps)
{
	const struct step *first = steps->count ? steps->items : NULL;
	size_t held = 0, guards = 0;
	bool covers_dev = false;
	struct stat st;

	if (view->legacy || !first || first->kind != STEP_BIND || !first->source ||
	    !text_equal(first->source, "/") || !text_equal(first->target, "/"))
		return false;
	VEC_EACH(step, steps) {
		held += source_is_on_host(step);
		guards += step->kind == STEP_GUARD;
		covers_dev |= (step->kind == STEP_DEV || step->kind == STEP_TMPFS) &&
			      text_equal(step->target, "/dev");
		if (overlay_uses(step, scratch_in_place))
			return false;
	}
	return held <= HELD_SOURCES_MAX && guards <= GUARDS_IN_PLACE_MAX &&
	       (!needs_scratch(steps) ||
		(covers_dev && lstat(scratch_in_place, &st) == 0 && S_ISDIR(st.st_mode)));
}

static int mount_scratch(struct view *view, const char *place, struct error *err)
{
	struct step scratch = { .kind = STEP_TMPFS, .mode = 0755, .target = place };
	AUTO_FD int place_fd = open(place, O_PATH | O_DIRECTORY | O_CLOEXEC);

	VEC_EACH(step, &view->plan->steps)
		if (step->kind == STEP_OVERLAY && step->size > scratch.size)
			scratch.size = step->size;
	if (place_fd < 0)
		return fail(err, errno, "cannot open %s", place);
	if (source_open(view, &scratch, &view->scratch_fd, err) < 0)
		return -1;
	if (mount_attach(view->scratch_fd, place_fd) < 0)
		return fail(err, errno, "cannot mount a tmpfs");
	return 0;
}

/* The host's side of every step is taken while the tree is still as the host has it. */
static int hold_sources(struct view *view, const struct steps *steps, int *held, struct error *err)
{
	for (size_t i = 1; i < steps->count; i++)
		if (source_is_on_host(&steps->items[i]) &&
		    !source_needs_scratch(&steps->items[i]) &&
		    source_open(view, &steps->items[i], &held[i], err) < 0)
			return -1;
	if (needs_scratch(steps) && view->scratch_fd < 0 &&
	    mount_scratch(view, scratch_in_place, err) < 0)
		return -1;
	for (size_t i = 1; i < steps->count; i++)
		if (source_is_on_host(&steps->items[i]) && source_needs_scratch(&steps->items[i]) &&
		    source_open(view, &steps->items[i], &held[i], err) < 0)
			return -1;
	return 0;
}

static int build_in_place(struct view *view, const struct steps *steps, struct error *err)
{
	int *held = arena_alloc(view->arena, steps->count * sizeof *held);

	if (hold_sources(view, steps, held, err) < 0)
		return -1;
	if (mount_change(view->root_fd, source_attributes(steps->items), 0, WHOLE_TREE) < 0 ||
	    (view->scratch_fd >= 0 &&
	     mount_change(view->scratch_fd, 0, MOUNT_ATTR_RDONLY, WHOLE_TREE) < 0))
		return fail(err, errno, "cannot restrict the host's mounts");
	for (size_t i = 1; i < steps->count; i++) {
		const struct step *step = &steps->items[i];
		if ((source_is_on_host(step) ? step_attach(view, step, held[i], err)
					     : step_apply(view, step, err)) < 0)
			return -1;
	}
	return 0;
}

/*
 * Makes the scratch tmpfs the namespace's root, with the host's tree at "host" and an empty view at
 * "view". We stay rooted in the host's tree, so that its paths mean what they did.
 */
static int set_host_aside(struct view *view, struct error *err)
{
	const struct step root = { .kind = STEP_TMPFS, .mode = 0755, .target = "/" };
	AUTO_FD int cwd_fd = open(".", O_PATH | O_CLOEXEC);
	AUTO_FD int host_fd = fd_take(&view->root_fd);
	AUTO_FD int place_fd = -1;

	if (mount_scratch(view, "/proc", err) < 0 ||
	    source_open(view, &root, &view->root_fd, err) < 0)
		return -1;
	if (fchdir(view->scratch_fd) < 0 || mkdir("host", 0755) < 0 || mkdir("view", 0755) < 0 ||
	    syscall(SYS_pivot_root, ".", "host") < 0 ||
	    (place_fd = open("view", O_PATH | O_CLOEXEC)) < 0 ||
	    mount_attach(view->root_fd, place_fd) < 0 || mount_enter(host_fd) < 0)
		return fail(err, errno, "cannot change the root");
	if (cwd_fd >= 0)
		(void)!fchdir(cwd_fd); /* Only relative sources need it, and they will say so. */
	return 0;
}

static int build_from_empty(struct view *view, const struct steps *steps, struct error *err)
{
	if (view->legacy && mount_list_below(view->arena, view->proc_fd, view->root_fd,
					     &view->host_mounts, err) < 0)
		return -1;
	if (set_host_aside(view, err) < 0)
		return -1;
	view->host_is_aside = true;
	VEC_EACH(step, steps)
		if (step_apply(view, step, err) < 0)
			return -1;
	view->host_is_aside = false;
	/* The scratch tmpfs stays beneath the view, so that view_mend() can take masks from it. */
	if (mount_enter(view->scratch_fd) < 0 || syscall(SYS_umount2, "host", UNMOUNT_DETACH) < 0 ||
	    mount_attach(view->root_fd, view->scratch_fd) < 0)
		return fail(err, errno, "cannot leave the host's tree");
	return 0;
}

int view_open_root(struct view *view, struct error *err)
{
	if (view->root_fd >= 0)
		return 0;
	if ((view->root_fd = open("/", O_PATH | O_CLOEXEC)) < 0)
		return fail(err, errno, "cannot open /");
	view->legacy = mount_change(view->root_fd, 0, 0, THIS_MOUNT) < 0 && errno == ENOSYS;
	return 0;
}

/* What fails here is tried again by view_build(), which reports it. */
void view_anticipate(struct view *view)
{
	struct steps steps = expand_steps(view);
	struct error ignored = { 0 };

	if (view_open_root(view, &ignored) < 0 || !fits_in_place(view, &steps))
		return;
	for (size_t i = 1; i < steps.count; i++)
		if (!source_needs_scratch(&steps.items[i]))
			source_anticipate(view, &steps.items[i]);
	if (!needs_scratch(&steps))
		return;
	if (mount_scratch(view, scratch_in_place, &ignored) < 0)
		fd_release(&view->scratch_fd);
	else
		VEC_EACH(step, &steps)
			if (source_needs_scratch(step))
				source_anticipate(view, step);
}

static bool scratch_hides_a_source(const struct steps *steps)
{
	for (size_t i = 1; i < steps->count; i++) {
		const struct step *step = &steps->items[i];
		if (step->kind == STEP_BIND &&
		    (!step->source || path_within(step->source, scratch_in_place) ||
		     path_within(scratch_in_place, step->source)))
			return true;
	}
	return false;
}

static int remove_scratch(struct view *view, struct error *err)
{
	fd_release(&view->scratch_fd);
	overlay_forget(view);
	if (syscall(SYS_umount2, scratch_in_place, UNMOUNT_DETACH) < 0)
		return fail(err, errno, "cannot unmount %s", scratch_in_place);
	return 0;
}

int view_build(struct view *view, struct error *err)
{
	struct steps steps = expand_steps(view);

	if (view_open_root(view, err) < 0)
		return -1;
	bool in_place = fits_in_place(view, &steps);
	bool guessed_wrong = !in_place || !needs_scratch(&steps) || scratch_hides_a_source(&steps);
	if ((view->scratch_fd >= 0 && guessed_wrong && remove_scratch(view, err) < 0) ||
	    (in_place ? build_in_place : build_from_empty)(view, &steps, err) < 0)
		return -1;
	if (mount_enter(view->root_fd) < 0)
		return fail(err, errno, "cannot enter the new root");
	return 0;
}

/* Whoever drops a mount namespace last waits for its file systems, which is a tenth of a launch. */
void view_abandon(const struct view *view)
{
	VEC_EACH(step, &view->plan->steps)
		if (step->kind == STEP_OVERLAY && step->source)
			return; /* Its upper directory must be free for whoever comes next. */
	if (view->root_fd >= 0 && !view->plan->entrance)
		fd_abandon(&(int){ openat(view->proc_fd, "self/ns/mnt", O_RDONLY) }, 1);
}
