#include "runtime/profile/places.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/directory.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

enum { FILE_BYTES_MAX = 16 << 20 };

bool place_is_kernels(const char *path)
{
	return path_within(path, "/proc") || path_within(path, "/sys") ||
	       (path_within(path, "/dev") && !path_within(path, "/dev/shm"));
}

/* Landlock lets a command change modes: one could blind us, and the next open the way again. */
static void check_not_closed_by_owner(struct places *places, const char *path)
{
	const char *closed = place_find(places->arena, path).path;
	struct statvfs mount;
	struct stat st;

	if (stat(closed, &st) < 0 || st.st_uid != geteuid() ||
	    (statvfs(closed, &mount) == 0 && (mount.f_flag & ST_RDONLY)))
		return;
	mode_t needed = S_IRUSR | (S_ISDIR(st.st_mode) ? S_IXUSR : 0);
	if ((st.st_mode & needed) == needed)
		return;
	error_add(
		&places->failure, 0,
		"cannot tell what to protect, since %s is closed to its owner; give it chmod u+rX",
		closed);
	places->failure.code = EACCES;
}

void place_check(struct places *places, int code, const char *path)
{
	/* ENOTCONN is a FUSE mount whose server has gone, and ENXIO a socket. */
	static const int unreachable[] = { 0,	  ENOENT,	ENOTDIR,  EACCES,
					   ELOOP, ENAMETOOLONG, ENOTCONN, ENXIO };

	if (code == EACCES && places->tier == TIER_LANDLOCK && !places->failure.code)
		check_not_closed_by_owner(places, path);
	ARRAY_EACH(known, unreachable)
		if (code == *known)
			return;
	if (!places->failure.code)
		error_add(&places->failure, code, "cannot tell what to protect at %s", path);
}

struct found place_look(struct places *places, const char *path)
{
	struct found found = place_find_among(places->arena, &places->known, path);

	place_check(places, found.error, path);
	return found;
}

bool place_exists(struct places *places, const char *path)
{
	struct stat st;
	int code = lstat(path, &st) < 0 ? errno : 0;

	place_check(places, code, path);
	return !code;
}

void place_read(struct places *places, const char *path, struct buf *out)
{
	struct error err = { 0 };

	if (file_read(AT_FDCWD, path, FILE_BYTES_MAX, out, &err) == 0)
		return;
	bool too_large = !err.code && S_ISREG(place_look(places, path).mode);
	place_check(places, too_large ? EFBIG : err.code, path);
}

struct place *place_add(struct places *places, enum rank rank, struct step step)
{
	struct place *place = arena_alloc(places->arena, sizeof *place);

	place->step = step;
	place->step.exact = true;
	place->rank = rank;
	VEC_PUSH(places->arena, &places->list, place);
	return place;
}

/* A guard, unlike a pin, can be seen to have lapsed. Without mounts, a pin restores the link. */
static void pin_link(struct places *places, const char *link, const char *reason)
{
	struct step guard = { STEP_GUARD,	link,
			      .optional = true, .link = true,
			      .lasting = true,	.reason = reason };

	place_add(places, RANK_GUARD,
		  places->tier == TIER_NAMESPACES
			  ? guard
			  : (struct step){ STEP_PIN, link, .reason = reason });
}

static struct found find_and_pin(struct places *places, const char *path, const char *reason)
{
	struct found found = place_look(places, path);

	VEC_EACH(link, &found.links)
		pin_link(places, *link, reason);
	/* We cannot see what it holds, and the command must not be able to open it up. */
	if (found.error == EACCES)
		place_add(places, RANK_GUARD,
			  (struct step){ STEP_GUARD, found.path, .optional = true, .lasting = true,
					 .reason = reason });
	return found;
}

static void note_ban(struct places *places, size_t first, struct ban ban)
{
	struct ban *shared = arena_alloc(places->arena, sizeof *shared);

	*shared = ban;
	for (size_t i = first; i < places->list.count; i++)
		places->list.items[i]->ban = shared;
}

struct found place_guard(struct places *places, const char *path, enum absence absence,
			 const char *reason)
{
	size_t first = places->list.count;
	struct found found = find_and_pin(places, path, reason);
	struct step step = { STEP_GUARD, found.path, .optional = true, .lasting = true,
			     .reason = reason };

	/* Another run's placeholder may go at any moment, unless we hold it too. */
	if (absence != ABSENCE_IGNORE && places->tier == TIER_NAMESPACES && S_ISDIR(found.mode) &&
	    (found.mode & S_ISVTX) && !directory_has_entries(found.path)) {
		place_add(places, RANK_GUARD, step)->absence = ABSENCE_OCCUPY;
		return found;
	}
	if (found.error == EACCES)
		return found;
	if (found.mode)
		place_add(places, RANK_GUARD, step);
	else if (absence != ABSENCE_IGNORE)
		place_add(places, RANK_GUARD, step)->absence = absence;
	if (absence == ABSENCE_FORBID || (absence == ABSENCE_OCCUPY && found.mode))
		note_ban(places, first, (struct ban){ path, found.mode });
	return found;
}

struct found place_hide(struct places *places, const char *path, enum rank rank, struct step step)
{
	struct found found = find_and_pin(places, path, step.reason);

	step.kind = STEP_HIDE;
	step.target = found.path;
	step.optional = step.lasting = true;
	step.dormant = !found.mode;
	if (found.error != EACCES)
		place_add(places, rank, step);
	return found;
}

struct place *place_show(struct places *places, const struct found *found, enum rank rank,
			 struct step step)
{
	VEC_EACH(link, &found->links) {
		const char *target = file_link(places->arena, AT_FDCWD, *link);
		if (target)
			place_add(places, RANK_BACKGROUND,
				  (struct step){ STEP_SYMLINK, *link, target, .reason = step.reason,
						 .origin = step.origin });
	}
	step.kind = STEP_BIND;
	step.target = step.source = found->path;
	return place_add(places, rank, step);
}
