#include "runtime/profile/layout.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/text.h"

enum { SPARE_STEPS = 8 }; /* For the usual pins and seals. */

/* A place that won, with the one whose mount it lies in. */
struct node {
	const struct place *place;
	struct node *parent;
	struct strings pins; /* Below it; parents come first. */
	bool holds_mounts;
};

struct layout {
	struct arena *arena;
	enum tier tier;
	struct profile *profile;
	VEC(struct node *) nodes;
};

static int by_path_then_rank(const void *a, const void *b)
{
	const struct place *left = *(struct place *const *)a, *right = *(struct place *const *)b;
	int order = path_compare(left->step.target, right->step.target);

	if (order || left->rank != right->rank)
		return order ? order : (int)right->rank - (int)left->rank;
	return (int)right->absence - (int)left->absence;
}

/* Whether the host's own files are there, and not a copy or something else. */
static bool is_host_tree(const struct node *node)
{
	const struct step *step = node ? &node->place->step : NULL;

	return step && (step->kind == STEP_GUARD ||
			(step->kind == STEP_BIND && text_equal(step->source, step->target)));
}

static bool shows_host_files(const struct node *node)
{
	return is_host_tree(node) || (node && node->place->step.kind == STEP_OVERLAY);
}

/* Whether a write there reaches the host's files, now or when a stage is applied. */
static bool changes_host_files(const struct node *node)
{
	const struct step *step = node ? &node->place->step : NULL;

	return step && shows_host_files(node) && step_is_writable(step) && step->source;
}

/* Whether the place changes anything inside `parent`. */
static bool matters(const struct place *place, const struct node *parent)
{
	const struct step *step = &place->step;

	if (step->kind == STEP_GUARD || step->kind == STEP_PIN)
		return changes_host_files(parent);
	if (step->kind == STEP_SYMLINK)
		return !shows_host_files(parent) &&
		       !(parent && parent->place->step.kind == STEP_PROC);
	if (step->kind == STEP_OVERLAY && !step->source)
		return is_host_tree(parent) && !changes_host_files(parent);
	if (step->kind != STEP_HIDE)
		return true;
	/* What appears later in a writable place is the command's own. */
	if (step->dormant && parent && step_is_writable(&parent->place->step))
		return false;
	return shows_host_files(parent) && !(step->socket && parent->place->step.socket);
}

/* Renaming a parent would otherwise take the path out from under its guard. */
static void pin_parents(struct layout *layout, struct node *in, const char *path)
{
	const char *last = in->pins.count ? in->pins.items[in->pins.count - 1] : "";

	for (const char *slash = path + strlen(in->place->step.target) + 1;
	     (slash = strchr(slash, '/')); slash++) {
		const char *parent = arena_strndup(layout->arena, path, (size_t)(slash - path));
		if (!*last || !path_within(last, parent))
			VEC_PUSH(layout->arena, &in->pins, parent);
	}
}

static bool is_read_only_bind(const struct step *step)
{
	return step->kind == STEP_BIND && step->read_only && !step->socket && !step->devices;
}

static int check_landlock_can(const struct place *place, const struct node *parent,
			      struct error *err)
{
	const struct step *step = &place->step;
	bool subtracts = step->kind == STEP_HIDE || is_read_only_bind(step);

	if (subtracts && !place->loose && changes_host_files(parent))
		return fail(err, 0, "Landlock cannot %s %s (%s) inside the writable %s",
			    step->kind == STEP_HIDE ? "hide" : "protect", step->target,
			    step->origin ? step->origin : step->reason, parent->place->step.target);
	return 0;
}

static void note_absent(struct layout *layout, const struct place *place)
{
	struct profile *profile = layout->profile;

	if (place->absence == ABSENCE_REPORT)
		VEC_PUSH(layout->arena, &profile->watched, place->step.target);
	else
		VEC_PUSH(layout->arena, &profile->plan.forbidden,
			 { place->step.target, place->only_with });
}

static struct node *add_node(struct layout *layout, const struct place *place, struct node *parent)
{
	struct node *node = arena_alloc(layout->arena, sizeof *node);

	*node = (struct node){ place, parent };
	if (parent)
		parent->holds_mounts = true;
	VEC_PUSH(layout->arena, &layout->nodes, node);
	return node;
}

/*
 * The way to something deep below the private /tmp leads through a read-only directory, so that a
 * write beside it fails as it does anywhere else.
 */
static struct node *add_scaffold(struct layout *layout, const char *path, struct node *parent)
{
	const struct step *above = parent ? &parent->place->step : NULL;

	if (!above || (above->kind != STEP_BIND && above->kind != STEP_TMPFS) ||
	    is_host_tree(parent))
		return parent;
	const char *slash = strchr(path + strlen(above->target) + 1, '/');
	if (!slash)
		return parent;
	struct place *place = arena_alloc(layout->arena, sizeof *place);
	place->step = (struct step){ STEP_HIDE,
				     arena_strndup(layout->arena, path, (size_t)(slash - path)),
				     .mode = 0755, .exact = true,
				     .reason = "leads to what is shown below" };
	return add_node(layout, place, parent);
}

/* `rival` is the next place in order, or NULL. */
static bool covers_writable_files(const struct place *place, const struct place *rival,
				  const struct node *parent)
{
	const struct node same_path = { rival };
	const struct node *covered =
		rival && text_equal(rival->step.target, place->step.target) ? &same_path : parent;

	return is_host_tree(covered) && changes_host_files(covered);
}

/* Git and editors replace a file by renaming another, which a mount on it would refuse. */
static bool only_lifts_guard(const struct place *place, const struct place *rival,
			     const struct node *parent)
{
	struct stat st;

	return place->rank == RANK_ASKED_WRITE && rival && rival->step.kind == STEP_GUARD &&
	       text_equal(rival->step.target, place->step.target) && is_host_tree(parent) &&
	       changes_host_files(parent) && stat(place->step.target, &st) == 0 &&
	       S_ISREG(st.st_mode);
}

static int settle(struct layout *layout, const struct places *places, struct error *err)
{
	struct node *parent = NULL;
	const char *decided = "";

	for (size_t i = 0; i < places->list.count; i++) {
		struct place *place = places->list.items[i];
		const struct place *next =
			i + 1 < places->list.count ? places->list.items[i + 1] : NULL;
		const char *path = place->step.target;
		while (parent && !path_within(path, parent->place->step.target))
			parent = parent->parent;
		if (place->ban && matters(place, parent))
			VEC_PUSH(layout->arena, &layout->profile->bans, *place->ban);
		if (text_equal(path, decided) || !matters(place, parent))
			continue;
		decided = path;
		if (layout->tier == TIER_NAMESPACES && only_lifts_guard(place, next, parent))
			continue;
		if (place->rank == RANK_ASKED_SOCKET)
			place->step.read_only = !covers_writable_files(place, next, parent);
		if (layout->tier == TIER_LANDLOCK && check_landlock_can(place, parent, err) < 0)
			return -1;
		if (place->absence == ABSENCE_OCCUPY && layout->tier == TIER_NAMESPACES) {
			place->step.kind = STEP_PLACEHOLDER;
			place->absence = ABSENCE_IGNORE;
		}
		if (changes_host_files(parent) && is_host_tree(parent) && !place->loose &&
		    place->absence != ABSENCE_REPORT) {
			pin_parents(layout, parent, path);
			place->step.lasting |= is_read_only_bind(&place->step); /* It is a guard. */
			if (place->step.kind == STEP_PIN)
				VEC_PUSH(layout->arena, &parent->pins, path);
		}
		if (place->absence != ABSENCE_IGNORE)
			note_absent(layout, place);
		else if (place->step.dormant || place->step.kind == STEP_SYMLINK)
			add_node(layout, place, place->step.dormant ? NULL : parent);
		else if (place->step.kind != STEP_PIN)
			parent = add_node(layout, place, add_scaffold(layout, path, parent));
	}
	return 0;
}

static void add_pin(struct layout *layout, const char *path)
{
	VEC_PUSH(layout->arena, &layout->profile->plan.steps,
		 { STEP_PIN, path, .optional = true, .exact = true,
		   .reason = "on the way to a protected path" });
}

static void write_node(struct layout *layout, const struct node *node, struct strings *to_seal)
{
	struct plan *plan = &layout->profile->plan;
	struct step step = node->place->step;

	if (layout->tier == TIER_LANDLOCK) {
		VEC_PUSH(layout->arena, &plan->steps, step);
		VEC_EACH(pin, &node->pins)
			add_pin(layout, *pin);
		return;
	}
	/* Pins go on the host's directories beneath this mount, which must be in view for that. */
	if (node->pins.count && !is_host_tree(node->parent))
		VEC_PUSH(layout->arena, &plan->steps, step);
	for (size_t i = node->pins.count; i-- > 0;)
		add_pin(layout, node->pins.items[i]);
	if (step.kind == STEP_GUARD && is_host_tree(node->parent))
		step.source = step.target;
	if (step.kind == STEP_HIDE && node->holds_mounts)
		step = (struct step){
			STEP_TMPFS,    step.target,	      .mode = step.mode ? 0755 : 0111,
			.exact = true, .reason = step.reason, .origin = step.origin
		};
	if (step.kind == STEP_DEV ||
	    (step.kind == STEP_TMPFS && node->place->step.kind == STEP_HIDE))
		VEC_PUSH(layout->arena, to_seal, step.target);
	VEC_PUSH(layout->arena, &plan->steps, step);
}

int layout_write(struct places *places, struct profile *profile, struct error *err)
{
	struct layout layout = { places->arena, places->tier, profile };
	struct strings to_seal = { 0 };

	qsort(places->list.items, places->list.count, sizeof *places->list.items,
	      by_path_then_rank);
	if (settle(&layout, places, err) < 0)
		return -1;
	/* Growing it step by step would touch three times the memory. */
	profile->plan.steps.capacity = layout.nodes.count + SPARE_STEPS;
	profile->plan.steps.items =
		arena_alloc(layout.arena, profile->plan.steps.capacity * sizeof(struct step));
	VEC_EACH(node, &layout.nodes)
		write_node(&layout, *node, &to_seal);
	if (places->tier == TIER_NAMESPACES && !text_equal(profile->plan.steps.items->target, "/"))
		VEC_PUSH(layout.arena, &to_seal, "/");
	VEC_EACH(path, &to_seal)
		VEC_PUSH(layout.arena, &profile->plan.steps,
			 { STEP_REMOUNT_READ_ONLY, *path, .exact = true,
			   .reason = "its mount points are made" });
	return 0;
}
