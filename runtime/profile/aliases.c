#include "runtime/profile/aliases.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/path.h"
#include "base/text.h"
#include "ns/mountinfo.h"

/* By the table, the same file is at both paths. Either may be covered by another mount. */
struct twin {
	const char *here, *there;
	enum { TWIN_UNCHECKED, TWIN_REAL, TWIN_COVERED } state;
};

struct mount {
	const char *device, *path;
	const char *root; /* The directory of its file system that it shows. */
	bool has_twins_listed;
	VEC(struct twin) twins;
};

struct aliases {
	struct places *places;
	struct strings other_procs; /* Mounts of the process table, beside /proc. */
	VEC(struct mount) mounts; /* Those that share their device, sorted by it. */
};

static int by_device(const void *a, const void *b)
{
	return strcmp(((const struct mount *)a)->device, ((const struct mount *)b)->device);
}

static void add_mount(struct aliases *aliases, const struct mountinfo_line *line)
{
	struct arena *arena = aliases->places->arena;

	if (*line->root != '/' || (place_is_kernels(line->path) && !text_equal(line->path, "/dev")))
		return;
	if (line->is_proc)
		VEC_PUSH(arena, &aliases->other_procs, line->path);
	else
		VEC_PUSH(arena, &aliases->mounts, { line->device, line->path, line->root });
}

static char *read_table(struct places *places)
{
	AUTO_BUF struct buf table = { 0 };

	place_read(places, "/proc/self/mountinfo", &table);
	return arena_strdup(places->arena, buf_text(&table));
}

struct aliases *aliases_read(struct places *places, char *mountinfo)
{
	struct aliases *aliases = arena_alloc(places->arena, sizeof *aliases);
	char *table = mountinfo ? mountinfo : read_table(places);
	size_t kept = 0;

	aliases->places = places;
	for (struct mountinfo_line line; mountinfo_next(&table, &line);)
		add_mount(aliases, &line);
	struct mount *all = aliases->mounts.items;
	size_t count = aliases->mounts.count;
	if (count)
		qsort(all, count, sizeof *all, by_device);
	for (size_t i = 0; i < count; i++)
		if ((kept && by_device(&all[kept - 1], &all[i]) == 0) ||
		    (i + 1 < count && by_device(&all[i], &all[i + 1]) == 0))
			all[kept++] = all[i];
	aliases->mounts.count = kept;
	return aliases;
}

/* Where `path`, which is within `from`, would be if that were `to`. */
static const char *rebase(struct arena *arena, const char *path, const char *from, const char *to)
{
	const char *below = path + strlen(from);

	below += *below == '/';
	return *below ? path_join(arena, to, below) : to;
}

static void list_twins(struct aliases *aliases, struct mount *own)
{
	struct arena *arena = aliases->places->arena;

	own->has_twins_listed = true;
	VEC_EACH(other, &aliases->mounts) {
		struct twin twin = { own->path, other->path };
		if (by_device(own, other) != 0)
			continue;
		if (path_within(own->root, other->root))
			twin.there = rebase(arena, own->root, other->root, other->path);
		else if (path_within(other->root, own->root))
			twin.here = rebase(arena, other->root, own->root, own->path);
		else
			continue;
		if (!text_equal(twin.here, twin.there))
			VEC_PUSH(arena, &own->twins, twin);
	}
}

static bool identify(struct places *places, const char *path, struct stat *st)
{
	int code = lstat(path, st) < 0 ? errno : 0;

	place_check(places, code, path);
	return !code;
}

static bool is_real(struct places *places, struct twin *twin)
{
	struct stat here, there;

	if (twin->state == TWIN_UNCHECKED) {
		bool same = identify(places, twin->there, &there) &&
			    identify(places, twin->here, &here) && here.st_dev == there.st_dev &&
			    here.st_ino == there.st_ino;
		twin->state = same ? TWIN_REAL : TWIN_COVERED;
	}
	return twin->state == TWIN_REAL;
}

/* With `parts`, also the other paths of what lies below it. */
static struct strings find(struct aliases *aliases, const char *path, bool parts)
{
	struct places *places = aliases->places;
	struct strings found = { 0 };

	VEC_EACH(mount, &aliases->mounts) {
		if (!path_within(path, mount->path) && !(parts && path_within(mount->path, path)))
			continue;
		if (!mount->has_twins_listed)
			list_twins(aliases, mount);
		VEC_EACH(twin, &mount->twins) {
			bool whole = path_within(path, twin->here);
			if ((whole || (parts && path_within(twin->here, path))) &&
			    is_real(places, twin))
				VEC_PUSH(
					places->arena, &found,
					whole ? rebase(places->arena, path, twin->here, twin->there)
					      : twin->there);
		}
	}
	return found;
}

struct strings aliases_list(struct aliases *aliases, const char *path)
{
	return find(aliases, path, false);
}

/* Hiding a second mount of these must not take away the first. */
static bool is_needed(const struct places *places, const char *path)
{
	return !path[1] || place_is_kernels(path) ||
	       text_equal(path, places->settings->workspace) ||
	       (places->home && path_within(places->home, path));
}

static void repeat(struct places *places, const struct place *place, const char *path)
{
	struct found found = place_look(places, path);
	struct step step = place->step;

	if (found.error == EACCES || is_needed(places, found.path))
		return;
	step.target = found.path;
	step.dormant = step.kind == STEP_HIDE && step.lasting && !found.mode;
	/* So that a grant for this path wins. */
	place_add(places, place->rank < RANK_SECRET ? place->rank : RANK_SECRET, step)->loose =
		place->loose || place->rank == RANK_BACKGROUND;
}

/* As a chroot has one. Another mount may cover it by now. */
static void hide_proc(struct places *places, const char *path)
{
	struct statfs st;

	if (statfs(path, &st) < 0)
		place_check(places, errno, path);
	else if (st.f_type == PROC_SUPER_MAGIC)
		place_add(places, RANK_SECRET,
			  (struct step){ STEP_HIDE, path, .mode = 0555, .optional = true,
					 .reason = "the host's processes" })
			->loose = true;
}

void aliases_add_places(struct aliases *aliases)
{
	struct places *places = aliases->places;

	for (size_t i = 0, end = aliases->mounts.count ? places->list.count : 0; i < end; i++) {
		const struct place *place = places->list.items[i];
		bool hides = place->step.kind == STEP_HIDE;
		bool guards = place->step.kind == STEP_GUARD && place->absence == ABSENCE_IGNORE;
		if ((!hides && !guards) || place->step.link)
			continue;
		/* The system may be made of parts of what the user hides, such as /sysroot. */
		struct strings paths =
			find(aliases, place->step.target, place->rank == RANK_SECRET);
		VEC_EACH(path, &paths)
			repeat(places, place, *path);
	}
	VEC_EACH(path, &aliases->other_procs)
		if (places->tier == TIER_NAMESPACES && !places->settings->no_proc)
			hide_proc(places, *path);
}
