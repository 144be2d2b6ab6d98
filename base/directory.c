#include "base/directory.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/fd.h"
#include "base/text.h"

static int open_directory(int dir_fd, const char *path)
{
	return openat(dir_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Some file systems leave the type out. Returns -1 if it cannot be had. */
static int has_type(int fd, const struct dirent64 *entry, unsigned char type)
{
	struct stat st;

	if (type == DT_ANY || entry->d_type != DT_UNKNOWN)
		return type == DT_ANY || entry->d_type == type;
	if (fstatat(fd, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;
	return IFTODT(st.st_mode) == type;
}

/* Not by readdir(3), whose 32 kB buffer would cost a launch several page faults. */
int directory_read(struct arena *arena, int fd, unsigned char type, struct strings *names)
{
	_Alignas(struct dirent64) char entries[4096];
	const struct dirent64 *entry;
	ssize_t got;

	while ((got = getdents64(fd, entries, sizeof entries)) > 0) {
		for (ssize_t at = 0; at < got; at += entry->d_reclen) {
			entry = (const struct dirent64 *)(entries + at);
			if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
				continue;
			int wanted = has_type(fd, entry, type);
			if (wanted < 0)
				return -1;
			if (wanted)
				VEC_PUSH(arena, names, arena_strdup(arena, entry->d_name));
		}
	}
	return (int)got;
}

int directory_list(struct arena *arena, int dir_fd, const char *path, unsigned char type,
		   struct strings *names)
{
	AUTO_FD int fd = open_directory(dir_fd, path);

	return fd < 0 ? -1 : directory_read(arena, fd, type, names);
}

bool directory_has_entries(const char *path)
{
	struct stat st;

	/* A subdirectory shows in the link count, and listing an indexed directory is slow. */
	if (stat(path, &st) == 0 && st.st_nlink > 2)
		return true;
	AUTO_FD int fd = open_directory(AT_FDCWD, path);
	_Alignas(struct dirent64) char entries[2 * sizeof(struct dirent64)];
	ssize_t got = fd < 0 ? -1 : getdents64(fd, entries, sizeof entries);
	size_t dots = 2 * ((offsetof(struct dirent64, d_name) + sizeof ".." + 7) / 8 * 8);

	if (got >= 0 && (size_t)got <= dots)
		got = getdents64(fd, entries, sizeof entries);
	return got < 0 ? errno != ENOENT : got > 0; /* It may be removed between any two calls. */
}
