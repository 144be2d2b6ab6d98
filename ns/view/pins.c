#include "ns/view/pins.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "ns/mountinfo.h"
#include "ns/view/mount.h"

static int by_text(const void *path, const void *item)
{
	return strcmp(path, *(const char *const *)item);
}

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

int pins_renew(const struct view *view, const struct strings *guarded, struct error *err)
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
		if (pin->kind == STEP_PIN &&
		    !bsearch(pin->target, mounted.items, mounted.count, sizeof *mounted.items,
			     by_text) &&
		    leads_to_any(pin->target, guarded) && bind_onto_itself(pin->target, err) < 0)
			return -1;
	}
	return 0;
}
