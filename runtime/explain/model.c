#include "runtime/explain/model.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "ns/view/dev.h"

enum { SYMLINKS_MAX = 40 };

static bool is_skipped(const struct step *step)
{
	return step->kind == STEP_BIND && step->optional && step->source &&
	       access(step->source, F_OK) < 0;
}

struct model model_prepare(struct arena *arena, const struct plan *plan)
{
	struct steps expanded = expand_steps(&(struct view){ arena, plan, .proc_fd = -1 });
	struct model model = { plan };

	VEC_EACH(step, &expanded) {
		if (is_skipped(step))
			continue;
		if (!step->exact)
			step->target = path_normalize(arena, "/", step->target);
		VEC_PUSH(arena, &model.steps, *step);
		if (step->kind == STEP_DEV)
			dev_describe(arena, step, &model.steps);
	}
	return model;
}

/* For a step whose target is the entry or a directory above it. */
static void apply(struct entry *entry, const struct step *step, bool here)
{
	switch (step->kind) {
	case STEP_CHMOD:
		return;
	case STEP_SYMLINK:
	case STEP_DIRECTORY:
	case STEP_FILE:
		if (here && step->kind == STEP_SYMLINK)
			entry->link = step->source;
		if (here)
			entry->st.st_mode = step->kind == STEP_FILE ? S_IFREG : S_IFDIR;
		return;
	case STEP_REMOUNT_READ_ONLY:
		if (entry->rule ? text_equal(entry->rule->target, step->target) : !step->target[1])
			entry->writable = false;
		return;
	case STEP_PIN:
		break;
	case STEP_GUARD:
		entry->rule = step;
		entry->writable = false;
		break;
	case STEP_BIND:
	case STEP_HIDE:
	case STEP_PLACEHOLDER:
	case STEP_TMPFS:
	case STEP_OVERLAY:
	case STEP_PROC:
	case STEP_DEV:
	case STEP_DEVPTS:
	case STEP_MQUEUE:
	case STEP_DATA:
		entry->mount = entry->rule = step;
		entry->writable = step_is_writable(step) || step->kind == STEP_DEVPTS;
		entry->sockets |= step->socket && step->kind != STEP_HIDE;
		entry->link = NULL;
		entry->st.st_mode = !here ? 0 : step->kind == STEP_DATA ? S_IFREG : S_IFDIR;
		break;
	}
	if (here)
		entry->anchor = step;
}

static const char *below(struct arena *arena, const char *source, const struct entry *entry)
{
	const char *rest = entry->path + strlen(entry->mount->target);

	return *rest ? path_join(arena, source, rest + (*rest == '/')) : source;
}

/* The topmost layer that has the entry, or else the lowest. */
static const char *find_in_overlay(struct arena *arena, const struct entry *entry)
{
	const struct step *overlay = entry->mount;
	const char *path = overlay->source ? below(arena, overlay->source, entry) : NULL;
	struct stat st;

	for (size_t i = overlay->layers.count; i > 0 && (!path || lstat(path, &st) < 0); i--)
		path = below(arena, overlay->layers.items[i - 1], entry);
	return path;
}

static const char *find_on_host(struct arena *arena, const struct model *model,
				const struct entry *entry)
{
	const struct step *mount = entry->mount;

	if (model->plan->tier == TIER_LANDLOCK)
		return entry->path;
	if (mount && mount->kind == STEP_OVERLAY)
		return find_in_overlay(arena, entry);
	if (mount && mount->kind == STEP_PROC)
		return below(arena, "/proc", entry);
	if (mount && mount->kind == STEP_BIND && mount->source)
		return below(arena, mount->source, entry);
	return NULL;
}

/* Our own entry in /proc stands in for the command's. */
static bool names_own_process(const char *path)
{
	return text_equal(path, "/proc/self") || text_equal(path, "/proc/thread-self");
}

static void examine_host_file(struct arena *arena, struct entry *entry)
{
	bool overlay = entry->mount && entry->mount->kind == STEP_OVERLAY;
	bool follow = names_own_process(entry->host_path) ||
		      (entry->mount && text_equal(entry->mount->target, entry->path));
	struct stat st;

	if (fstatat(AT_FDCWD, entry->host_path, &st, follow ? 0 : AT_SYMLINK_NOFOLLOW) < 0)
		return;
	if (overlay && S_ISCHR(st.st_mode) && !st.st_rdev) /* Marks a deleted file. */
		return;
	entry->st = st;
	if (S_ISLNK(st.st_mode))
		entry->link = file_link(arena, AT_FDCWD, entry->host_path);
}

static void note_kernel_names(struct entry *entry)
{
	const struct step *mount = entry->mount;

	entry->descriptor = text_after(entry->path, "/proc/self/fd/") ||
			    text_after(entry->path, "/proc/thread-self/fd/");
	if (!mount || (mount->kind != STEP_PROC && mount->kind != STEP_DEVPTS))
		return;
	const char *rest = entry->path + strlen(mount->target);
	entry->renumbered = *rest && rest[1] >= '0' && rest[1] <= '9';
	if (mount->kind == STEP_DEVPTS && text_equal(rest, "/ptmx"))
		entry->st.st_mode = S_IFREG;
}

enum relation { APART, ABOVE, SAME, BELOW };

/* Where `target` lies, seen from `path`. One pass, since this runs for every step and name. */
static enum relation relate(const char *target, const char *path)
{
	size_t shared = 1;

	while (path[shared] && path[shared] == target[shared])
		shared++;
	if (!path[shared])
		return !target[shared]			      ? SAME
		       : shared == 1 || target[shared] == '/' ? BELOW
							      : APART;
	return !target[shared] && (shared == 1 || path[shared] == '/') ? ABOVE : APART;
}

static struct entry look_at(struct arena *arena, const struct model *model, const char *path)
{
	struct entry entry = { path, .writable = true, .st.st_mode = path[1] ? 0 : S_IFDIR };

	VEC_EACH(step, &model->steps) {
		enum relation relation = relate(step->target, path);
		if (relation == ABOVE || relation == SAME)
			apply(&entry, step, relation == SAME);
		else if (relation == BELOW && !entry.st.st_mode)
			entry.st.st_mode = S_IFDIR; /* Made on the way to that step. */
	}
	note_kernel_names(&entry);
	if (!entry.descriptor && !entry.renumbered &&
	    (entry.host_path = find_on_host(arena, model, &entry)))
		examine_host_file(arena, &entry);
	return entry;
}

bool model_permits(const struct entry *entry, int access)
{
	const struct stat *st = &entry->st;

	if (!entry->host_path || !st->st_nlink)
		return true;
	if (geteuid() != 0)
		return faccessat(AT_FDCWD, entry->host_path, access, AT_EACCESS) == 0;
	/* The kernel would count root's capabilities. */
	unsigned shift = st->st_uid == 0 ? 6 : group_member(st->st_gid) ? 3 : 0;
	return (st->st_mode >> shift & (unsigned)access) == (unsigned)access &&
	       faccessat(AT_FDCWD, entry->host_path, access, AT_EACCESS) == 0;
}

static bool may_search(const struct entry *directory)
{
	return (directory->st.st_mode & 0111) == 0111 || model_permits(directory, X_OK);
}

/* There are many of these masks and none has anything below it, so they are checked only once. */
static void apply_dormant_masks(const struct plan *plan, struct resolution *found)
{
	VEC_EACH(step, &plan->steps) {
		if (!step->dormant || step->kind != STEP_HIDE)
			continue;
		enum relation relation = relate(step->target, found->entry.path);
		if (relation == ABOVE || relation == SAME)
			found->entry = (struct entry){ found->entry.path, step, step };
	}
}

struct resolution model_resolve(struct arena *arena, const struct model *model, const char *path,
				enum last_link last_link)
{
	const struct entry root = look_at(arena, model, "/");
	struct resolution found = { root, root };
	unsigned links = 0;

	while (!found.error && !found.entry.descriptor && *(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");
		if (!S_ISDIR(found.entry.st.st_mode)) {
			found.error = ENOTDIR;
			break;
		}
		found.directory = found.entry;
		if (!may_search(&found.directory)) {
			found.error = EACCES;
			break;
		}
		const char *name = arena_strndup(arena, path, length);
		found.entry = look_at(arena, model, path_normalize(arena, found.entry.path, name));
		path += length;
		if (found.entry.link && (last_link == LINK_FOLLOW || path[strspn(path, "/")])) {
			found.error = ++links > SYMLINKS_MAX ? ELOOP : 0;
			path = arena_printf(arena, "%s%s", found.entry.link, path);
			found.entry = *path == '/' ? root : found.directory;
		} else if (!found.entry.st.st_mode && !found.entry.descriptor) {
			found.error = ENOENT;
		}
	}
	if (found.error && *(path += strspn(path, "/"))) {
		found.entry = look_at(arena, model, path_normalize(arena, found.entry.path, path));
		found.entry.st.st_mode = 0;
	}
	apply_dormant_masks(model->plan, &found);
	return found;
}
