#include "runtime/profile/find.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

enum { SYMLINKS_MAX = 40, RECENT_DIRECTORIES = 48 };

/* One name at a time, as the kernel does it. */
static struct found walk(struct arena *arena, const char *rest)
{
	struct found found = { "/", S_IFDIR };
	struct stat st;

	while (*(rest += strspn(rest, "/"))) {
		size_t length = strcspn(rest, "/");
		const char *next =
			path_normalize(arena, found.path, arena_strndup(arena, rest, length));
		const char *target = NULL;
		if (lstat(next, &st) < 0 || found.links.count > SYMLINKS_MAX ||
		    (S_ISLNK(st.st_mode) && !(target = file_link(arena, AT_FDCWD, next)))) {
			found.error = found.links.count > SYMLINKS_MAX ? ELOOP : errno;
			found.mode = 0;
			if (found.error != EACCES)
				found.path = path_normalize(arena, found.path, rest);
			break;
		}
		rest += length;
		if (!target) {
			found.path = next;
			found.mode = st.st_mode;
			continue;
		}
		VEC_PUSH(arena, &found.links, next);
		rest = arena_printf(arena, "%s%s", target, rest);
		if (*rest == '/')
			found.path = "/";
	}
	return found;
}

/* Whether no name in it is empty, "." or "..". */
static bool is_plain(const char *path)
{
	for (const char *name = path; (name = strchr(name, '/'));) {
		name += 1 + (name[1] == '.') + (name[1] == '.' && name[2] == '.');
		if (!*name || *name == '/')
			return false;
	}
	return true;
}

/* Git's pointers climb and then descend. From a directory with no symlink, climbing is plain. */
static const char *climb(struct arena *arena, const char *path)
{
	const char *dots = strstr(path, "/../"), *rest = dots;

	if (!dots || dots == path)
		return path;
	const char *top = arena_strndup(arena, path, (size_t)(dots - path));
	AUTO_FD int fd = is_plain(top) ? fd_open_resolved(AT_FDCWD, top, O_PATH | O_DIRECTORY, 0,
							  RESOLVE_NO_SYMLINKS)
				       : -1;
	for (; fd >= 0 && text_after(rest, "/../"); rest += strlen("/.."))
		top = path_parent(arena, top);
	return fd < 0 ? path : path_join(arena, top, rest + strspn(rest, "/"));
}

struct found place_find(struct arena *arena, const char *path)
{
	/* Nearly every path has no symlink, and one call shows that. */
	bool plain = is_plain(path) || is_plain(path = climb(arena, path));
	AUTO_FD int fd =
		plain ? fd_open_resolved(AT_FDCWD, path, O_PATH, 0, RESOLVE_NO_SYMLINKS) : -1;
	struct stat st;

	if (fd >= 0 && fstat(fd, &st) == 0)
		return (struct found){ path, st.st_mode };
	if (plain && errno == ENOENT)
		return (struct found){ path, .error = ENOENT };
	return walk(arena, path);
}

static struct found find_directory(struct arena *arena, struct known_directories *known,
				   const char *path, size_t length)
{
	for (size_t age = 1; age <= known->count && age <= RECENT_DIRECTORIES; age++) {
		const struct known_directory *recent = &known->items[known->count - age];
		if (recent->length == length && memcmp(recent->path, path, length) == 0)
			return recent->found;
	}
	const char *directory = arena_strndup(arena, path, length);
	struct found found = place_find(arena, directory);
	VEC_PUSH(arena, known, { directory, length, found });
	return found;
}

struct found place_find_among(struct arena *arena, struct known_directories *known,
			      const char *path)
{
	const char *slash = strrchr(path, '/');
	struct stat st;

	if (!slash || slash == path || !is_plain(slash))
		return place_find(arena, path);
	struct found found = find_directory(arena, known, path, (size_t)(slash - path));
	bool resolved = found.path[1] && text_after(path, found.path) == slash;
	found.path = resolved ? path : path_join(arena, found.path, slash + 1);
	if (found.error == ENOENT)
		return found;
	if (!S_ISDIR(found.mode))
		return place_find(arena, path);
	found.error = lstat(found.path, &st) < 0 ? errno : 0;
	found.mode = found.error ? 0 : st.st_mode;
	bool settled = found.error ? found.error == ENOENT : !S_ISLNK(found.mode);
	return settled ? found : place_find(arena, path);
}
