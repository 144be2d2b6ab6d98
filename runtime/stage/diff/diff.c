#include "runtime/stage/diff/diff.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "runtime/cli/say.h"
#include "runtime/profile/git_config.h"
#include "runtime/stage/diff/pairs.h"
#include "runtime/stage/diff/patch.h"
#include "runtime/stage/git.h"

enum { FLUSH_BYTES = 64 * 1024, NAME_COLUMNS = 50, BAR_COLUMNS = 20 };

/* One line of the summary. */
struct stat_row {
	const char *name;
	const char *sizes; /* In place of the counts, for a binary file. */
	size_t insertions, deletions;
};

struct printer {
	const struct stage *stage;
	enum diff_form form;
	struct patch_style style;
	const char *prefix; /* From the top of the repository to the workspace. */
	struct buf *out;
	VEC(struct stat_row) rows;
};

static bool is_repository_top(struct arena *arena, const char *path)
{
	/* ENOTDIR means that .git is a file, which points to the repository. */
	return access(path_join(arena, path, ".git/HEAD"), F_OK) == 0 || errno == ENOTDIR;
}

static const char *read_pointer(struct arena *arena, const char *file, const char *prefix)
{
	return git_pointer_parse(arena, file, file_text(arena, AT_FDCWD, file), prefix);
}

static enum object_format format_of(struct arena *arena, const char *top)
{
	const char *dot_git = path_join(arena, top, ".git");
	const char *own = read_pointer(arena, dot_git, "gitdir: ") ?: dot_git;
	const char *common = read_pointer(arena, path_join(arena, own, "commondir"), "") ?: own;
	const char *config = file_text(arena, AT_FDCWD, path_join(arena, common, "config"));
	struct git_settings settings = { 0 };

	git_config_parse(arena, config, strlen(config), &settings);
	VEC_EACH(setting, &settings)
		if (text_equal(setting->section, "extensions") &&
		    text_equal(setting->key, "objectformat") &&
		    text_equal(setting->value, "sha256"))
			return OBJECT_SHA256;
	return OBJECT_SHA1;
}

/*
 * In a repository, `git apply` reads paths from the top, silently skipping those outside its
 * directory, and checks binary files against ids in that repository's format.
 */
static void fit_repository(struct printer *printer)
{
	struct arena *arena = printer->stage->arena;
	const char *workspace = printer->stage->workspace, *top = workspace;

	while (!is_repository_top(arena, top)) {
		if (text_equal(top, "/"))
			return;
		top = path_parent(arena, top);
	}
	printer->prefix = workspace + strlen(top);
	printer->prefix += strspn(printer->prefix, "/");
	printer->style.format = format_of(arena, top);
}

static uint64_t size_of(const struct version *version)
{
	return version->path ? version->node->size : 0;
}

static void add_row(struct printer *printer, const struct pair *pair, const struct patch *patch)
{
	struct arena *arena = printer->stage->arena;
	AUTO_BUF struct buf name = { 0 };
	struct stat_row row = { .insertions = patch->insertions, .deletions = patch->deletions };

	if (pair->old.path && pair->fresh.path && !text_equal(pair->old.path, pair->fresh.path)) {
		text_add_printable(&name, pair->old.path);
		buf_add_text(&name, " => ");
	}
	text_add_printable(&name, pair->fresh.path ? pair->fresh.path : pair->old.path);
	row.name = arena_strdup(arena, buf_text(&name));
	if (patch->binary)
		row.sizes = arena_printf(arena, "Bin %" PRIu64 " -> %" PRIu64 " bytes",
					 size_of(&pair->old), size_of(&pair->fresh));
	VEC_PUSH(arena, &printer->rows, row);
}

static void add_bar(struct buf *out, char sign, size_t count, size_t largest)
{
	if (largest > BAR_COLUMNS)
		count = (size_t)(((uint64_t)count * BAR_COLUMNS + largest - 1) / largest);
	while (count--)
		buf_add_char(out, sign);
}

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static void add_summary(struct printer *printer)
{
	struct buf *out = printer->out;
	size_t name_width = 0, largest = 0, insertions = 0, deletions = 0;
	int count_width = 1;

	VEC_EACH(row, &printer->rows) {
		name_width = MAX(name_width, MIN(strlen(row->name), NAME_COLUMNS));
		largest = MAX(largest, row->insertions + row->deletions);
		insertions += row->insertions;
		deletions += row->deletions;
	}
	for (size_t rest = largest; rest >= 10; rest /= 10)
		count_width++;
	VEC_EACH(row, &printer->rows) {
		size_t lines = row->insertions + row->deletions;
		buf_printf(out, " %-*s | ", (int)name_width, row->name);
		if (row->sizes)
			buf_add_text(out, row->sizes);
		else
			buf_printf(out, "%*zu%s", count_width, lines, lines ? " " : "");
		add_bar(out, '+', row->insertions, largest);
		add_bar(out, '-', row->deletions, largest);
		buf_add_char(out, '\n');
	}
	buf_printf(out, " %zu file%s changed, %zu insertion%s(+), %zu deletion%s(-)\n",
		   printer->rows.count, plural(printer->rows.count), insertions, plural(insertions),
		   deletions, plural(deletions));
}

static int load(const struct printer *printer, const struct version *version,
		struct patch_side *side, struct error *err)
{
	if (!version->path)
		return 0;
	side->path = path_join(printer->stage->arena, printer->prefix, version->path);
	side->mode = version->node->mode;
	if (tree_read(version->root_fd, version->path, version->node, PAIR_LIMIT_BYTES,
		      &side->content) == 0)
		return 0;
	if (errno == EFBIG)
		return fail(err, 0, "the patch leaves out %s, which is over the limit of %d MiB",
			    version->path, PAIR_LIMIT_BYTES >> 20);
	return fail(err, errno, "cannot read %s", version->path);
}

static int add_pair(struct printer *printer, const struct pair *pair, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_PATCH struct patch patch = { 0 };

	if (printer->form == DIFF_STAT &&
	    MAX(size_of(&pair->old), size_of(&pair->fresh)) > PAIR_LIMIT_BYTES) {
		add_row(printer, pair, &(struct patch){ .binary = true });
		return 0;
	}
	if (load(printer, &pair->old, &patch.old, err) < 0 ||
	    load(printer, &pair->fresh, &patch.fresh, err) < 0)
		return -1;
	patch_compare(&arena, &patch);
	if (printer->form == DIFF_STAT)
		add_row(printer, pair, &patch);
	else if (!patch_is_empty(&patch))
		patch_add(printer->out, &patch, printer->style);
	return 0;
}

/* What a patch cannot show of a change, or NULL. `next` is the change that follows, if any. */
static const char *unshown_part(const struct stage_entry *entry, const struct stage_entry *next)
{
	mode_t old = entry->host.mode, fresh = entry->staged.mode, changed = old ^ fresh;

	if ((old && !S_ISDIR(old) && !node_has_content(&entry->host)) ||
	    (fresh && !S_ISDIR(fresh) && !node_has_content(&entry->staged)))
		return "the special file";
	if (!(changed & S_IFMT))
		return changed && !(S_ISREG(fresh) && (changed & S_IXUSR) && !(changed & ~0111U))
			       ? "the new mode of"
			       : NULL;
	if ((S_ISDIR(old) || S_ISDIR(fresh)) && !(next && tree_is_within(next->path, entry->path)))
		return "the empty directory";
	return NULL;
}

/* An apply makes the changes that these two name, so whoever reads the patch should know. */

static void say_repositories(struct arena *arena, const struct changes *changes)
{
	for (size_t i = 0; i < changes->count;) {
		const char *path = changes->items[i].entry.path;
		size_t length = git_directory_length(path), written = 0, removed = 0;
		if (!length) {
			i++;
			continue;
		}
		const char *repository = arena_strndup(arena, path, length);
		for (;
		     i < changes->count && tree_is_within(changes->items[i].entry.path, repository);
		     i++) {
			const struct stage_entry *entry = &changes->items[i].entry;
			written += node_has_content(&entry->staged);
			removed +=
				node_has_content(&entry->host) && !node_has_content(&entry->staged);
		}
		say("no patch can hold %s, where the stage writes %zu file%s and removes %zu; 'stage apply' includes that",
		    repository, written, plural(written), removed);
	}
}

static void say_unshown(struct arena *arena, const struct changes *changes)
{
	const char *first = NULL;
	size_t count = 0;

	for (size_t i = 0; i < changes->count; i++) {
		const struct stage_entry *entry = &changes->items[i].entry;
		const char *part = unshown_part(
			entry, i + 1 < changes->count ? &changes->items[i + 1].entry : NULL);
		if (part && !git_directory_length(entry->path) && !count++)
			first = arena_printf(arena, "%s %s", part,
					     *entry->path ? entry->path : ".");
	}
	if (count == 1)
		say("a patch cannot hold %s; 'stage apply' includes it", first);
	else if (count)
		say("a patch cannot hold %s, and %zu more such; 'stage apply' includes them", first,
		    count - 1);
}

int diff_print(const struct stage *stage, const struct changes *changes, enum diff_form form)
{
	AUTO_BUF struct buf out = { 0 };
	struct printer printer = { stage, form, { .printable = isatty(STDOUT_FILENO) }, "", &out };
	struct pairs pairs = pairs_find(stage, changes);
	int result = 0;

	fit_repository(&printer);
	VEC_EACH(pair, &pairs) {
		struct error err = { 0 };
		if (add_pair(&printer, pair, &err) < 0) {
			say("%s", err.text);
			result = -1;
		}
		if (out.length >= FLUSH_BYTES && say_output(&out) < 0)
			return -1;
	}
	if (printer.rows.count)
		add_summary(&printer);
	if (say_output(&out) < 0)
		return -1;
	say_repositories(stage->arena, changes);
	say_unshown(stage->arena, changes);
	return result;
}
