#include "runtime/config/glob.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/text.h"

/* Comparisons of a name with a pattern: this bounds many patterns as GLOB_MAX_NAMES bounds few. */
enum { MAX_COMPARISONS = 32 * GLOB_MAX_NAMES };

/* One name of a pattern. All patterns lie in one array, each closed by a PART_END. */
struct part {
	enum { PART_NAME, PART_WILD, PART_ANY_DEPTH, PART_END } kind;
	const char *text;
	const struct glob *glob;
	size_t last_visit; /* Keeps it from entering one visit twice. */
};

/* A path, and the parts that the names in it are compared with. */
struct visit {
	const char *path;
	VEC(struct part *) parts;
};

struct walk {
	struct arena *arena, *scratch;
	VEC(struct part) parts;
	VEC(struct visit) pending;
	struct visit next; /* Being put together. */
	struct globs *matches;
	size_t patterns, visits, names, comparisons;
	struct error *err;
};

static void add_parts(struct walk *walk, const struct glob *glob, const char *path)
{
	char *copy = arena_strdup(walk->scratch, path), *rest = copy;

	for (const char *name; (name = strsep(&rest, "/"));) {
		struct part part = { PART_NAME, name, glob };
		if ((size_t)(name - copy) > glob->plain_length && strpbrk(name, "*?[\\"))
			part.kind = text_equal(name, "**") ? PART_ANY_DEPTH : PART_WILD;
		/* Whoever writes "**.pem" means every depth. */
		if (part.kind == PART_WILD && text_after(name, "**"))
			VEC_PUSH(walk->scratch, &walk->parts, { PART_ANY_DEPTH, "**", glob });
		if (*name)
			VEC_PUSH(walk->scratch, &walk->parts, part);
	}
	VEC_PUSH(walk->scratch, &walk->parts, { PART_END, .glob = glob });
}

/* Adds `path` once for each choice in its first innermost {a,b}, and so on for the others. */
static int add_choices(struct walk *walk, const struct glob *glob, const char *path)
{
	const char *open = path + glob->plain_length, *close = NULL;

	if (++walk->patterns > GLOB_MAX_PATTERNS || strlen(path) >= PATH_MAX)
		return fail(walk->err, 0, "%s: globs are limited to %d patterns of %d bytes",
			    glob->origin, GLOB_MAX_PATTERNS, PATH_MAX);
	for (; (open = strchr(open, '{')); open++) {
		close = open + 1 + strcspn(open + 1, "{}");
		if (*close == '}' && memchr(open, ',', (size_t)(close - open)))
			break;
	}
	if (!open || path == glob->path)
		add_parts(walk, glob, path);
	for (const char *choice = open; open && choice < close;) {
		int length = (int)strcspn(++choice, ",}");
		if (add_choices(walk, glob,
				arena_printf(walk->scratch, "%.*s%.*s%s", (int)(open - path), path,
					     length, choice, close + 1)) < 0)
			return -1;
		choice += length;
	}
	return 0;
}

static void begin_visit(struct walk *walk)
{
	walk->visits++;
	walk->next.parts.count = 0;
}

/* `**` may stand for no directory at all, so the part after it comes along. */
static void reach(struct walk *walk, struct part *part)
{
	for (; part->last_visit != walk->visits; part++) {
		part->last_visit = walk->visits;
		walk->comparisons++;
		VEC_PUSH(walk->scratch, &walk->next.parts, part);
		if (part->kind != PART_ANY_DEPTH)
			break;
	}
}

static int add_match(struct walk *walk, const char *path, const struct glob *glob)
{
	if (walk->matches->count == GLOB_MAX_MATCHES)
		return fail(walk->err, 0,
			    "%s: %s matches more than %d paths; hide their directories instead",
			    glob->origin, glob->path, GLOB_MAX_MATCHES);
	VEC_PUSH(walk->arena, walk->matches,
		 { arena_strdup(walk->arena, path), .origin = glob->origin });
	return 0;
}

static int end_visit(struct walk *walk, const char *directory, const char *name, bool may_enter)
{
	const struct part *end = NULL;

	VEC_EACH(part, &walk->next.parts)
		if ((*part)->kind == PART_END)
			end = *part;
	if (!end && !(may_enter && walk->next.parts.count))
		return 0;
	struct visit visit = { path_join(walk->scratch, directory, name) };
	if (end)
		return add_match(walk, visit.path, end->glob);
	VEC_EACH(part, &walk->next.parts)
		VEC_PUSH(walk->scratch, &visit.parts, *part);
	VEC_PUSH(walk->scratch, &walk->pending, visit);
	return 0;
}

/* Most names fail on the pattern's last character, which is far cheaper to see than fnmatch(). */
static bool part_matches(const struct part *part, const char *name)
{
	if (text_equal(part->text, name))
		return true;
	if (part->kind != PART_WILD)
		return false;
	char last = part->text[strlen(part->text) - 1];
	return (strchr("*?]", last) || last == name[strlen(name) - 1]) &&
	       fnmatch(part->text, name, 0) == 0;
}

static int consider(struct walk *walk, const struct visit *visit, const char *name, mode_t type)
{
	const struct glob *glob = visit->parts.items[visit->parts.count - 1]->glob;

	walk->comparisons += visit->parts.count;
	if (++walk->names > GLOB_MAX_NAMES || walk->comparisons > MAX_COMPARISONS)
		return fail(
			walk->err, 0,
			"%s: the search for %s is past its limit of %d names, or fewer with many globs; start the glob in a deeper directory",
			glob->origin, glob->path, GLOB_MAX_NAMES);
	begin_visit(walk);
	VEC_EACH(each, &visit->parts) {
		struct part *part = *each;
		if (part->kind != PART_ANY_DEPTH) {
			if (part_matches(part, name))
				reach(walk, part + 1);
		} else if (S_ISDIR(type)) { /* Not a symlink, which could lead in a circle. */
			reach(walk, part);
		}
	}
	return end_visit(walk, visit->path, name, S_ISDIR(type) || S_ISLNK(type));
}

/* After a call on the visit's directory has failed. */
static int cannot_search(struct walk *walk, const struct visit *visit)
{
	const struct glob *glob = visit->parts.items[0]->glob;

	if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
		return 0;
	if (errno == EACCES)
		return add_match(walk, visit->path, glob);
	return fail(walk->err, errno, "%s: cannot search %.300s for %.300s", glob->origin,
		    visit->path, glob->path);
}

/* Plain names are looked up, so that the directories above a pattern are never listed. */
static int look_up_names(struct walk *walk, const struct visit *visit)
{
	struct strings names = { 0 };
	struct stat st;

	VEC_EACH(part, &visit->parts)
		VEC_PUSH(walk->scratch, &names, (*part)->text);
	text_sort_unique(&names);
	VEC_EACH(name, &names) {
		if (lstat(path_join(walk->scratch, visit->path, *name), &st) == 0) {
			if (consider(walk, visit, *name, st.st_mode) < 0)
				return -1;
		} else if (errno != ENOENT) {
			return cannot_search(walk, visit);
		}
	}
	return 0;
}

static int list_names(struct walk *walk, const struct visit *visit)
{
	DIR *dir = opendir(visit->path);
	int result = 0;
	struct stat st;

	if (!dir)
		return cannot_search(walk, visit);
	for (const struct dirent *entry; result == 0 && (errno = 0, entry = readdir(dir));) {
		mode_t type = (mode_t)DTTOIF(entry->d_type);
		if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
			continue;
		if (!type)
			type = fstatat(dirfd(dir), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0
				       ? st.st_mode
				       : S_IFDIR;
		result = consider(walk, visit, entry->d_name, type);
	}
	if (result == 0 && errno)
		result = cannot_search(walk, visit);
	closedir(dir);
	return result;
}

int glob_find(struct arena *arena, const struct globs *globs, struct globs *matches,
	      struct error *err)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct walk walk = { arena, &scratch, .matches = matches, .err = err };

	VEC_EACH(glob, globs)
		if (add_choices(&walk, glob, glob->path) < 0)
			return -1;
	begin_visit(&walk);
	VEC_EACH(part, &walk.parts)
		if (part == walk.parts.items || part[-1].kind == PART_END)
			reach(&walk, part);
	int result = end_visit(&walk, "/", "", true);
	while (result == 0 && walk.pending.count) {
		struct visit visit = walk.pending.items[--walk.pending.count];
		bool plain = true;
		VEC_EACH(part, &visit.parts)
			plain &= (*part)->kind == PART_NAME;
		result = plain ? look_up_names(&walk, &visit) : list_names(&walk, &visit);
	}
	return result;
}
