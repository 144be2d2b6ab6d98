#include "store/store.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "base/utc.h"
#include "store/index_file.h"
#include "store/settings.h"

#define OVERRIDE "AGENT_SEC_DATA_DIR"

enum { DAY_S = 86400, FAILURE_SHOWN_S = DAY_S, INDEX_IDLE_S = 7 * DAY_S };
enum place { PLACE_SYSTEM, PLACE_HOME, PLACE_TEMPORARY, PLACE_COUNT };

static const char *override_path(struct arena *arena)
{
	const char *path = user_variable(OVERRIDE);

	if (!path || *path == '/')
		return path;
	path = user_absolute_path(arena, path);
	return path ? path_normalize(arena, "/", path) : NULL;
}

static const char *place_path(struct arena *arena, enum place place)
{
	if (place == PLACE_SYSTEM)
		return "/var/log/agent-sec";
	if (place == PLACE_HOME)
		return user_home_path(arena, ".agent-sec-core");
	return arena_printf(arena, "/tmp/agent-sec-%u", geteuid());
}

static bool may_write(const char *path)
{
	return access(path, W_OK | X_OK) == 0;
}

/* Anyone can plant a name in /tmp, so a link counts everywhere but there. */
static bool is_usable(struct arena *arena, const char *path, enum place place)
{
	struct stat st;

	if (fstatat(AT_FDCWD, path, &st, place == PLACE_TEMPORARY ? AT_SYMLINK_NOFOLLOW : 0) < 0)
		return errno == ENOENT && may_write(path_parent(arena, path));
	return S_ISDIR(st.st_mode) && st.st_uid == geteuid() && may_write(path);
}

static const char *choose_directory(struct arena *arena, enum place *place, struct error *err)
{
	const char *path = override_path(arena);

	for (*place = 0; !path && *place < PLACE_COUNT; ++*place) {
		const char *candidate = place_path(arena, *place);
		if (candidate && is_usable(arena, candidate, *place))
			return candidate;
	}
	if (!path)
		error_add(err, 0, "no directory for events is writable; set " OVERRIDE);
	return path;
}

static int open_directory(const char *path, struct error *err)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
	AUTO_FD int fd = open(path, flags);
	struct stat st;

	if (fd < 0 && errno == ENOENT) {
		if (file_make_directories(AT_FDCWD, path, 0700, err) < 0)
			return -1;
		fd = open(path, flags);
	}
	if (fd < 0 || fstat(fd, &st) < 0)
		return fail(err, errno, "cannot open %s", path);
	/* A volume or a shared directory keeps its mode. The files are private in any case. */
	if (st.st_uid == geteuid() && (st.st_mode & 077) && !(st.st_mode & S_ISVTX))
		fchmod(fd, st.st_mode & 0700);
	return fd_take(&fd);
}

/* An index that nobody updates would keep what the journal has let go. */
static void note_expiry(const struct journal *journal, const char *name)
{
	struct error ignored = { 0 };
	struct stat st;

	file_replace(journal->dir_fd, STORE_EXPIRED, name, strlen(name), 0600, &ignored);
	if (fstatat(journal->dir_fd, STORE_INDEX, &st, 0) == 0 &&
	    time(NULL) - st.st_mtime > INDEX_IDLE_S && index_file_is_ours(journal->dir_fd))
		index_file_discard(journal->dir_fd);
}

int store_open(struct arena *arena, struct store *store, struct error *err)
{
	enum place place = 0;
	const char *path = choose_directory(arena, &place, err);

	if (!path)
		return -1;
	int fd = place == PLACE_TEMPORARY ? file_open_private_directory(AT_FDCWD, path, err)
					  : open_directory(path, err);
	if (fd < 0)
		return -1;
	store->path = path;
	store->journal = (struct journal){ .dir_fd = fd,
					   .path = STORE_JOURNAL,
					   .suffix = JOURNAL_MILLISECONDS,
					   .before_removal = note_expiry };
	store->bad_settings = settings_apply(arena, path, &store->journal);
	return 0;
}

void store_close(struct store *store)
{
	if (store->path)
		fd_release(&store->journal.dir_fd);
	store->path = NULL;
}

/* On a full disk the text is lost, but an empty file still tells the time. */
static void note_failure(const struct store *store, const struct error *err)
{
	AUTO_FD int fd =
		openat(store->journal.dir_fd, STORE_FAILED,
		       O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);

	if (fd >= 0 && journal_size_allowed(sizeof err->text))
		fd_write_all(fd, err->text, strlen(err->text));
}

int store_append(const struct store *store, const struct buf *lines, struct error *err)
{
	if (journal_append(&store->journal, lines->data, lines->length, err) == 0)
		return 0;
	note_failure(store, err);
	return fail(err, 0, "in %s", store->path);
}

void store_list_directories(struct arena *arena, struct strings *directories)
{
	const char *override = override_path(arena);

	if (override)
		VEC_PUSH(arena, directories, override);
	for (enum place place = 0; place < PLACE_COUNT; place++) {
		const char *path = place_path(arena, place);
		/* The system's is root's, and closed to others already. */
		if (path && (place != PLACE_SYSTEM || access(path, X_OK) == 0))
			VEC_PUSH(arena, directories, path);
	}
}

static const char *find_problem(struct arena *arena, const char *directory)
{
	return journal_find_problem(arena, path_join(arena, directory, STORE_JOURNAL))
		       ?: settings_apply(arena, directory, &(struct journal){ 0 });
}

static const char *find_last_failure(struct arena *arena, const char *directory)
{
	const char *path = path_join(arena, directory, STORE_FAILED);
	AUTO_BUF struct buf cause = { 0 };
	struct error ignored = { 0 };
	struct stat st;

	if (stat(path, &st) < 0 || st.st_mtime < time(NULL) - FAILURE_SHOWN_S)
		return NULL;
	file_read(AT_FDCWD, path, sizeof ignored.text, &cause, &ignored);
	struct utc_text at = utc_format((int64_t)st.st_mtime * 1000000);
	return arena_printf(arena, "an event was lost at %.19sZ: %s", at.text,
			    cause.length ? cause.data : "there was no room for it");
}

struct store_health store_check(struct arena *arena)
{
	struct error err = { 0 };
	enum place place = 0;
	const char *directory = choose_directory(arena, &place, &err);

	if (!directory)
		return (struct store_health){ .problem = arena_strdup(arena, err.text) };
	return (struct store_health){ directory, find_problem(arena, directory),
				      find_last_failure(arena, directory) };
}
