#include "runtime/hook/install.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"

enum { SETTINGS_MAX_BYTES = 4 * 1024 * 1024 };

struct settings_file {
	const char *path; /* Past any symlink, so that a link into a dotfiles folder stays one. */
	bool exists;
	struct stat st;
	mode_t new_mode;
};

static const char *name_settings(struct arena *arena, const struct installation *wanted,
				 struct error *err)
{
	const struct agent *agent = wanted->agent;
	const char *folder = wanted->project ? agent->folder : agent_user_folder(arena, agent);

	if (!folder)
		error_add(err, 0, "there is no home directory; set HOME, or use --project");
	else if (!(folder = user_absolute_path(arena, folder)))
		error_add(err, errno, "cannot find the working directory");
	else
		return path_join(arena, folder, agent->file);
	return NULL;
}

static int find_settings(struct arena *arena, const char *name, struct settings_file *file,
			 struct error *err)
{
	char canonical[PATH_MAX];

	file->path = name;
	file->exists = lstat(name, &file->st) == 0;
	if (!file->exists)
		return errno == ENOENT ? 0 : fail(err, errno, "cannot read %s", name);
	if (!realpath(name, canonical) || stat(canonical, &file->st) < 0)
		return fail(err, errno, "cannot follow the link %s", name);
	file->path = arena_strdup(arena, canonical);
	return 0;
}

static int write_settings(const struct settings_file *file, const struct buf *text,
			  struct error *err)
{
	/* Replacing a file needs no permission on it, so honour a read-only one here. */
	if (file->exists && access(file->path, W_OK) < 0)
		return fail(err, errno, "cannot write %s", file->path);
	if (file_replace(AT_FDCWD, file->path, text->data, text->length,
			 file->exists ? file->st.st_mode & 0777 : file->new_mode, err) < 0)
		return -1;
	/* Root keeps a file its owner's. Others can at best keep its group. */
	if (file->exists && lchown(file->path, file->st.st_uid, file->st.st_gid) < 0 &&
	    errno != EPERM)
		return fail(err, errno, "cannot keep the owner of %s", file->path);
	return 0;
}

static int edit(const struct installation *wanted, struct json_document *settings,
		struct error *err)
{
	if (wanted->hook.program)
		return registration_add(wanted->agent, settings, &wanted->hook, err);
	return registration_remove(wanted->agent, settings, err);
}

static void describe(const struct installation *wanted, bool changed, const char *path,
		     const struct json_document *settings, struct buf *report)
{
	const struct agent *agent = wanted->agent;
	const char *obstacle = registration_obstacle(settings);

	if (wanted->hook.program)
		buf_printf(report,
			   changed ? "Added the hook for %s to " : "The hook for %s is already in ",
			   agent->title);
	else
		buf_printf(report,
			   changed ? "Removed the hook for %s from "
				   : "There is no hook for %s in ",
			   agent->title);
	text_add_printable(report, path);
	buf_add_char(report, '\n');
	if (changed)
		buf_printf(report, "Restart %s to apply it.\n", agent->title);
	if (wanted->hook.program && obstacle)
		buf_printf(report, "It will not run while %s in that file turns hooks off.\n",
			   obstacle);
	if (wanted->hook.program)
		buf_add_text(report, agent->advice);
}

int install_apply(struct arena *arena, const struct installation *wanted, struct buf *report,
		  struct error *err)
{
	AUTO_DOCUMENT struct json_document settings = { 0 };
	const char *name = name_settings(arena, wanted, err);
	struct settings_file file = { .new_mode = wanted->project ? 0644 : 0600 };

	if (!name)
		return -1;
	const char *folder = path_parent(arena, name);
	if (wanted->hook.program &&
	    file_make_directories(AT_FDCWD, folder, wanted->project ? 0777 : 0700, err) < 0)
		return -1;
	if (find_settings(arena, name, &file, err) < 0 ||
	    (file.exists &&
	     file_read(AT_FDCWD, file.path, SETTINGS_MAX_BYTES, &settings.text, err) < 0))
		return -1;
	if (registration_parse(wanted->agent, &settings, err) < 0)
		return fail(err, 0, "%s is left as it is", name);
	const char *before = arena_strdup(arena, settings.text.data);
	if (edit(wanted, &settings, err) < 0)
		return fail(err, 0, "%s is left as it is", name);
	bool changed = !text_equal(before, settings.text.data);
	if (changed && write_settings(&file, &settings.text, err) < 0)
		return -1;
	describe(wanted, changed, name, &settings, report);
	return 0;
}
