#include "runtime/stage/diff/patch.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "base/text.h"

enum {
	CONTEXT_LINES = 3,
	LINE_LIMIT = 5 * 1000 * 1000, /* A longer text goes as binary, which bounds the memory. */
};

void patch_free(struct patch *patch)
{
	buf_free(&patch->old.content);
	buf_free(&patch->fresh.content);
}

static bool is_binary(const struct buf *content)
{
	return strlen(buf_text(content)) < content->length ||
	       lines_count(buf_text(content), content->length) > LINE_LIMIT;
}

void patch_compare(struct arena *arena, struct patch *patch)
{
	struct patch_side *old = &patch->old, *fresh = &patch->fresh;

	patch->same_content = old->content.length == fresh->content.length &&
			      memcmp(buf_text(&old->content), buf_text(&fresh->content),
				     fresh->content.length) == 0;
	if (patch->same_content)
		return;
	patch->binary = is_binary(&old->content) || is_binary(&fresh->content);
	if (patch->binary)
		return;
	old->lines = lines_split(arena, buf_text(&old->content), old->content.length);
	fresh->lines = lines_split(arena, buf_text(&fresh->content), fresh->content.length);
	lines_compare(&old->lines, &fresh->lines);
	VEC_EACH(line, &old->lines)
		patch->deletions += line->changed;
	VEC_EACH(line, &fresh->lines)
		patch->insertions += line->changed;
}

static unsigned git_mode(const struct patch_side *side)
{
	return S_ISLNK(side->mode) ? 0120000 : side->mode & S_IXUSR ? 0100755 : 0100644;
}

bool patch_is_empty(const struct patch *patch)
{
	return patch->same_content && patch->old.path && patch->fresh.path &&
	       text_equal(patch->old.path, patch->fresh.path) &&
	       git_mode(&patch->old) == git_mode(&patch->fresh);
}

static bool needs_escape(char byte)
{
	return (unsigned char)byte < ' ' || (unsigned char)byte > '~' || byte == '"' ||
	       byte == '\\';
}

void patch_add_path(struct buf *out, const char *prefix, const char *path)
{
	static const char special[] = "\a\b\t\n\v\f\r\"\\", letters[] = "abtnvfr\"\\";
	bool quoted = false;

	for (const char *at = path; *at; at++)
		quoted |= needs_escape(*at);
	buf_printf(out, "%s%s", quoted ? "\"" : "", prefix);
	for (const char *at = path; *at; at++) {
		const char *known = strchr(special, *at);
		if (known)
			buf_printf(out, "\\%c", letters[known - special]);
		else if (needs_escape(*at))
			buf_printf(out, "\\%03o", (unsigned char)*at);
		else
			buf_add_char(out, *at);
	}
	buf_add_text(out, quoted ? "\"" : "");
}

static void add_path_line(struct buf *out, const char *start, const char *path)
{
	buf_add_text(out, start);
	patch_add_path(out, "", path);
	buf_add_char(out, '\n');
}

static size_t similarity_percent(const struct patch *patch)
{
	uint64_t kept_bytes = 0;

	if (patch->same_content)
		return 100;
	VEC_EACH(line, &patch->old.lines)
		kept_bytes += line->changed ? 0 : line->length;
	return (size_t)(100 * kept_bytes /
			MAX(patch->old.content.length, patch->fresh.content.length));
}

static void add_header(struct buf *out, const struct patch *patch, enum object_format format)
{
	const struct patch_side *old = &patch->old, *fresh = &patch->fresh;
	bool both = old->path && fresh->path;

	buf_add_text(out, "diff --git ");
	patch_add_path(out, "a/", old->path ? old->path : fresh->path);
	buf_add_char(out, ' ');
	patch_add_path(out, "b/", fresh->path ? fresh->path : old->path);
	buf_add_char(out, '\n');
	if (!old->path)
		buf_printf(out, "new file mode %o\n", git_mode(fresh));
	else if (!fresh->path)
		buf_printf(out, "deleted file mode %o\n", git_mode(old));
	else if (git_mode(old) != git_mode(fresh))
		buf_printf(out, "old mode %o\nnew mode %o\n", git_mode(old), git_mode(fresh));
	if (both && !text_equal(old->path, fresh->path)) {
		buf_printf(out, "similarity index %zu%%\n", similarity_percent(patch));
		add_path_line(out, "rename from ", old->path);
		add_path_line(out, "rename to ", fresh->path);
	}
	if (both && patch->same_content)
		return;
	buf_add_text(out, "index ");
	blob_add_id(out, format, old->path ? &old->content : NULL);
	buf_add_text(out, "..");
	blob_add_id(out, format, fresh->path ? &fresh->content : NULL);
	if (both && git_mode(old) == git_mode(fresh))
		buf_printf(out, " %o", git_mode(fresh));
	buf_add_char(out, '\n');
}

static void add_file_line(struct buf *out, const char *start, const char *prefix, const char *path)
{
	buf_add_text(out, start);
	patch_add_path(out, path ? prefix : "", path ? path : "/dev/null");
	/* The tab tells patch(1) where a name with spaces ends. */
	buf_add_text(out, path && strchr(path, ' ') ? "\t\n" : "\n");
}

static void add_printable(struct buf *out, const char *text, size_t length)
{
	AUTO_BUF struct buf copy = { 0 };

	buf_add(&copy, text, length);
	for (char *rest = copy.data; rest;) {
		text_add_printable(out, strsep(&rest, "\t"));
		if (rest)
			buf_add_char(out, '\t');
	}
}

static void add_line(struct buf *out, char sign, const struct line *line, bool printable)
{
	bool ended = line->text[line->length - 1] == '\n';

	buf_add_char(out, sign);
	if (printable)
		add_printable(out, line->text, line->length - ended);
	else
		buf_add(out, line->text, line->length - ended);
	buf_add_text(out, ended ? "\n" : "\n\\ No newline at end of file\n");
}

/* A place between lines, on both sides. */
struct position {
	size_t old, fresh;
};

static bool is_changed(const struct lines *lines, size_t index)
{
	return index < lines->count && lines->items[index].changed;
}

static bool is_at_change(const struct patch *patch, struct position at)
{
	return is_changed(&patch->old.lines, at.old) || is_changed(&patch->fresh.lines, at.fresh);
}

/* The number of unchanged lines that follow. */
static size_t count_common(const struct patch *patch, struct position at)
{
	size_t count = 0;

	for (; at.old < patch->old.lines.count && !is_at_change(patch, at); at.old++, at.fresh++)
		count++;
	return count;
}

static struct position advance(struct position at, size_t lines)
{
	return (struct position){ at.old + lines, at.fresh + lines };
}

/* A hunk goes on while the contexts of its changes touch. */
static struct position find_hunk_end(const struct patch *patch, struct position at)
{
	for (;;) {
		while (is_changed(&patch->old.lines, at.old))
			at.old++;
		while (is_changed(&patch->fresh.lines, at.fresh))
			at.fresh++;
		size_t common = count_common(patch, at);
		if (common > 2 * CONTEXT_LINES || !is_at_change(patch, advance(at, common)))
			return advance(at, MIN(common, CONTEXT_LINES));
		at = advance(at, common);
	}
}

static void add_range(struct buf *out, char sign, size_t start, size_t end)
{
	buf_printf(out, " %c%zu", sign, start + (end > start));
	if (end - start != 1)
		buf_printf(out, ",%zu", end - start);
}

static void add_hunk(struct buf *out, const struct patch *patch, struct position at,
		     struct position end, bool printable)
{
	const struct lines *old = &patch->old.lines, *fresh = &patch->fresh.lines;

	buf_add_text(out, "@@");
	add_range(out, '-', at.old, end.old);
	add_range(out, '+', at.fresh, end.fresh);
	buf_add_text(out, " @@\n");
	while (at.old < end.old || at.fresh < end.fresh) {
		if (is_changed(old, at.old)) {
			add_line(out, '-', &old->items[at.old++], printable);
		} else if (is_changed(fresh, at.fresh)) {
			add_line(out, '+', &fresh->items[at.fresh++], printable);
		} else {
			add_line(out, ' ', &old->items[at.old], printable);
			at = advance(at, 1);
		}
	}
}

static void add_hunks(struct buf *out, const struct patch *patch, bool printable)
{
	add_file_line(out, "--- ", "a/", patch->old.path);
	add_file_line(out, "+++ ", "b/", patch->fresh.path);
	for (struct position at = { 0 };;) {
		size_t common = count_common(patch, at);
		if (!is_at_change(patch, advance(at, common)))
			return;
		struct position end = find_hunk_end(patch, advance(at, common));
		add_hunk(out, patch, advance(at, common - MIN(common, CONTEXT_LINES)), end,
			 printable);
		at = end;
	}
}

void patch_add(struct buf *out, const struct patch *patch, struct patch_style style)
{
	add_header(out, patch, style.format);
	if (patch->same_content)
		return;
	if (!patch->binary) {
		add_hunks(out, patch, style.printable);
	} else if (style.printable) {
		buf_printf(out, "Binary files differ (%zu -> %zu bytes)\n",
			   patch->old.content.length, patch->fresh.content.length);
	} else {
		buf_add_text(out, "GIT binary patch\n");
		blob_add_literal(out, &patch->fresh.content);
		blob_add_literal(out, &patch->old.content);
	}
}
