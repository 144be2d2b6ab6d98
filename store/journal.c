#include "store/journal.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>

#include "base/directory.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "base/utc.h"
#include "store/lock.h"

enum { LOCK_PATIENCE_MS = 250, DAY_S = 86400 };

static const int file_flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;

/* The time in a rotated file's suffix, or -1 if `suffix` is not one. */
static int64_t suffix_time_ms(const char *suffix)
{
	static const char shape[] = ".00000000-000000.000";
	size_t length = strlen(suffix);
	struct tm tm = { 0 };
	int ms = 0;

	if (length != sizeof shape - 1 && length != sizeof shape - sizeof ".000")
		return -1;
	for (size_t i = 0; i < length; i++)
		if (shape[i] == '0' ? suffix[i] < '0' || suffix[i] > '9' : suffix[i] != shape[i])
			return -1;
	/* NOLINTNEXTLINE(cert-err34-c): the shape has been checked. */
	sscanf(suffix, ".%4d%2d%2d-%2d%2d%2d.%3d", &tm.tm_year, &tm.tm_mon, &tm.tm_mday,
	       &tm.tm_hour, &tm.tm_min, &tm.tm_sec, &ms);
	tm.tm_year -= 1900;
	tm.tm_mon -= 1;
	return (int64_t)timegm(&tm) * 1000 + ms;
}

static int open_directory(const struct journal *journal)
{
	AUTO_BUF struct buf path = { 0 };

	buf_add(&path, journal->path, (size_t)(path_base(journal->path) - journal->path));
	buf_add_char(&path, '.');
	return openat(journal->dir_fd, path.data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

int journal_list_rotated(const struct journal *journal, struct arena *arena, struct strings *paths,
			 struct error *err)
{
	AUTO_FD int fd = open_directory(journal);
	struct strings names = { 0 };

	if (fd < 0 || directory_read(arena, fd, DT_ANY, &names) < 0)
		return errno == ENOENT ? 0 : fail(err, errno, "cannot list %s.*", journal->path);
	VEC_EACH(name, &names) {
		const char *suffix = text_after(*name, path_base(journal->path));
		if (suffix && suffix_time_ms(suffix) >= 0)
			VEC_PUSH(arena, paths, arena_printf(arena, "%s%s", journal->path, suffix));
	}
	text_sort_unique(paths);
	return 0;
}

static int64_t rotated_at_ms(const struct journal *journal, const char *path)
{
	return suffix_time_ms(path + strlen(journal->path));
}

/* Later than every other name, even within one tick or after the clock was set back. */
static const char *next_name(const struct journal *journal, struct arena *arena,
			     const struct strings *rotated, int64_t now_ms)
{
	int64_t tick_ms = journal->suffix == JOURNAL_SECONDS ? 1000 : 1, at_ms = now_ms;

	if (rotated->count)
		at_ms = MAX(at_ms,
			    rotated_at_ms(journal, rotated->items[rotated->count - 1]) + tick_ms);
	struct utc_time at = utc_split(at_ms * 1000);
	char *name = arena_printf(arena, "%s.%04d%02d%02d-%02d%02d%02d.%03d", journal->path,
				  at.year, at.month, at.day, at.hour, at.minute, at.second,
				  at.microsecond / 1000);
	if (journal->suffix == JOURNAL_SECONDS)
		*strrchr(name, '.') = '\0';
	return name;
}

/* How many of the oldest files exceed a limit. The newest always stays. */
static size_t count_expired(const struct journal *journal, const struct strings *rotated,
			    int64_t now_ms)
{
	uint64_t files = 0, bytes = 0;

	for (size_t left = rotated->count; left > 0; left--) {
		const char *path = rotated->items[left - 1];
		struct stat st;
		if (fstatat(journal->dir_fd, path, &st, AT_SYMLINK_NOFOLLOW) == 0)
			bytes += (uint64_t)st.st_size;
		if (++files == 1)
			continue;
		if ((journal->keep_files && files > journal->keep_files) ||
		    (journal->keep_bytes && bytes > journal->keep_bytes) ||
		    (journal->keep_ms &&
		     now_ms - rotated_at_ms(journal, path) > (int64_t)journal->keep_ms))
			return left;
	}
	return 0;
}

/* A failure leaves the file to grow, which loses nothing. */
static bool rotate(const struct journal *journal)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct strings rotated = { 0 };
	struct error ignored = { 0 };
	int64_t now_ms = utc_now_us() / 1000;

	if (journal_list_rotated(journal, &arena, &rotated, &ignored) < 0)
		return false;
	const char *name = next_name(journal, &arena, &rotated, now_ms);
	if (renameat(journal->dir_fd, journal->path, journal->dir_fd, name) < 0)
		return false;
	VEC_PUSH(&arena, &rotated, name);
	for (size_t i = 0, expired = count_expired(journal, &rotated, now_ms); i < expired; i++) {
		if (journal->before_removal)
			journal->before_removal(journal, rotated.items[i]);
		unlinkat(journal->dir_fd, rotated.items[i], 0);
	}
	return true;
}

static bool is_due(const struct journal *journal, const struct stat *st, size_t length)
{
	if (!st->st_size)
		return false;
	if (journal->rotate_bytes && (uint64_t)st->st_size + length >= journal->rotate_bytes)
		return true;
	/* File times come from the coarse clock, as time(2) does. */
	return journal->rotate_daily && st->st_mtime / DAY_S < time(NULL) / DAY_S;
}

static int open_lock(const struct journal *journal)
{
	AUTO_BUF struct buf path = { 0 };
	struct stat st;

	buf_add_text(&path, journal->path);
	buf_add_text(&path, ".lock");
	int fd = openat(journal->dir_fd, path.data, O_RDWR | file_flags);
	if (fd >= 0 || errno != ENOENT)
		return fd;
	if (fstatat(journal->dir_fd, journal->path, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	    !S_ISREG(st.st_mode))
		return -1; /* Leave nothing beside /dev/null. */
	return openat(journal->dir_fd, path.data, O_RDWR | O_CREAT | file_flags, 0600);
}

static int open_live(const struct journal *journal, struct stat *st, struct error *err)
{
	AUTO_FD int fd = openat(journal->dir_fd, journal->path,
				O_RDWR | O_APPEND | O_CREAT | file_flags, 0600);

	if (fd < 0 && errno == ELOOP)
		return fail(err, 0, "%s is a symbolic link; name the file itself", journal->path);
	if (fd < 0 || fstat(fd, st) < 0)
		return fail(err, errno, "cannot write %s", journal->path);
	if (!S_ISREG(st->st_mode) && !S_ISCHR(st->st_mode))
		return fail(err, 0, "%s is not a regular file", journal->path);
	if (S_ISREG(st->st_mode) && (st->st_mode & 0777) != 0600 && fchmod(fd, 0600) < 0)
		return fail(err, errno, "cannot make %s private", journal->path);
	return fd_take(&fd);
}

bool journal_size_allowed(uint64_t bytes)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) < 0 || bytes < limit.rlim_cur;
}

const char *journal_find_problem(struct arena *arena, const char *path)
{
	struct statvfs space;

	while (access(path, F_OK) < 0 && errno == ENOENT)
		path = path_parent(arena, path);
	if (access(path, W_OK) < 0)
		return arena_printf(arena, "cannot write %s: %s", path, strerror(errno));
	if (statvfs(path, &space) == 0 && space.f_blocks &&
	    !(geteuid() ? space.f_bavail : space.f_bfree))
		return arena_printf(arena, "the disk that holds %s is full", path);
	return NULL;
}

static int write_lines(int fd, const struct stat *st, const char *lines, size_t length)
{
	char last = '\n';

	if (!journal_size_allowed((uint64_t)st->st_size + length)) {
		errno = EFBIG;
		return -1;
	}
	if (st->st_size && pread(fd, &last, 1, st->st_size - 1) < 0)
		return -1;
	if (last != '\n' && fd_write_all(fd, "\n", 1) < 0)
		return -1;
	return fd_write_all(fd, lines, length);
}

static int sync_file(const struct journal *journal, int fd, const struct stat *before)
{
	if (fdatasync(fd) < 0)
		return -1;
	if (before->st_size)
		return 0;
	AUTO_FD int directory = open_directory(journal); /* The file is new, and so is its name. */
	return directory < 0 ? 0 : fsync(directory);
}

int journal_append(const struct journal *journal, const char *lines, size_t length,
		   struct error *err)
{
	if (length > JOURNAL_LINE_MAX)
		return fail(err, 0, "a record of %zu bytes is too long for %s", length,
			    journal->path);

	/* Without the lock one write to the end is still whole; only rotation has to wait. */
	AUTO_FD int lock = lock_take(open_lock(journal), LOCK_PATIENCE_MS);
	struct stat st;
	AUTO_FD int fd = open_live(journal, &st, err);

	if (fd >= 0 && lock >= 0 && is_due(journal, &st, length) && rotate(journal)) {
		fd_release(&fd);
		fd = open_live(journal, &st, err);
	}
	if (fd < 0)
		return -1;
	if (write_lines(fd, &st, lines, length) < 0)
		return fail(err, errno, "cannot write %s", journal->path);
	fd_release(&lock); /* Others need not wait for our disk. */
	if (journal->sync && S_ISREG(st.st_mode) && sync_file(journal, fd, &st) < 0)
		return fail(err, errno, "cannot write %s", journal->path);
	return 0;
}
