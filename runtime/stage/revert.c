#include "runtime/stage/revert.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/xattr.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "runtime/stage/walk.h"

static int hide_host_entry(int dir_fd, const struct stage_entry *entry)
{
	const char *name = path_base(entry->path);

	if (!entry->staged.mode)
		return mknodat(dir_fd, name, S_IFCHR, 0) < 0 && errno != EEXIST ? -1 : 0;
	if (!S_ISDIR(entry->staged.mode))
		return 0;
	AUTO_FD int fd = tree_open(dir_fd, name, O_RDONLY | O_DIRECTORY);
	return fd < 0 ? -1 : fsetxattr(fd, OVERLAY_OPAQUE, "y", 1, 0);
}

/* Makes a directory that hides all of the host's entries hide them one by one. */
static int merge(int dir_fd, const struct stage_entries *children)
{
	VEC_EACH(child, children)
		if (child->host.mode && hide_host_entry(dir_fd, child) < 0)
			return -1;
	return fremovexattr(dir_fd, OVERLAY_OPAQUE) < 0 && errno != ENODATA ? -1 : 0;
}

static int revert_below(const struct stage *stage, const struct stage_entry *parent,
			const char *path, struct error *err)
{
	struct stage_entries children = { 0 };
	const struct stage_entry *next = NULL;

	if (stage_children(stage, parent, &children, err) < 0)
		return -1;
	VEC_EACH(child, &children)
		if (tree_is_within(path, child->path))
			next = child;
	if (!next)
		return fail(err, 0, "stage %s has no change to %s/%s", stage->name,
			    stage->workspace, path);
	if (!S_ISDIR(parent->staged.mode))
		return fail(err, 0, "stage %s removes all of %s; discard that instead", stage->name,
			    parent->path);

	AUTO_FD int fd = tree_open(stage->upper_fd, parent->path, O_RDONLY | O_DIRECTORY);
	if (fd < 0 || (!parent->merged && next->host.mode && merge(fd, &children) < 0))
		return fail(err, errno, "cannot discard %s", path);
	if (!text_equal(next->path, path))
		return revert_below(stage, next, path, err);
	/* It leaves the layer in one step, since half of a directory would be another change. */
	if (file_remove_tree(stage->fd, "discarded", err) < 0)
		return -1;
	if (renameat(fd, path_base(path), stage->fd, "discarded") < 0)
		return fail(err, errno, "cannot discard %s", path);
	return file_remove_tree(stage->fd, "discarded", err);
}

int stage_revert(const struct stage *stage, const char *path, struct error *err)
{
	struct stage_entry root;

	return stage_root(stage, &root, err) < 0 ? -1 : revert_below(stage, &root, path, err);
}
