#include "ns/snapshot.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"

enum { BYTES_MAX = 256 << 20, DEPTH_MAX = 64, ENTRY_BYTES = 1024 };

struct reader {
	struct arena *arena;
	size_t room;
	unsigned depth;
};

static int read_entry(struct reader *reader, int dir_fd, struct snapshot *entry);

static int spend(struct reader *reader, size_t bytes)
{
	if (bytes > reader->room || reader->depth > DEPTH_MAX) {
		errno = EFBIG;
		return -1;
	}
	reader->room -= bytes;
	return 0;
}

static int read_directory(struct reader *reader, int dir_fd, struct snapshot *entry)
{
	AUTO_FD int fd =
		openat(dir_fd, entry->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct strings names = { 0 };

	if (fd < 0 || directory_read(reader->arena, fd, DT_ANY, &names) < 0)
		return -1;
	text_sort_unique(&names);
	reader->depth++;
	VEC_EACH(name, &names) {
		struct snapshot child = { *name, .deep = true };
		if (read_entry(reader, fd, &child) < 0)
			return -1;
		VEC_PUSH(reader->arena, &entry->entries, child);
	}
	reader->depth--;
	return 0;
}

static int read_entry(struct reader *reader, int dir_fd, struct snapshot *entry)
{
	AUTO_BUF struct buf bytes = { 0 };
	struct stat st;

	if (fstatat(dir_fd, entry->path, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;
	entry->mode = st.st_mode;
	entry->uid = st.st_uid;
	entry->gid = st.st_gid;
	if (spend(reader, ENTRY_BYTES + (S_ISREG(st.st_mode) ? (size_t)st.st_size : 0)) < 0)
		return -1;
	if (S_ISDIR(st.st_mode))
		return entry->deep ? read_directory(reader, dir_fd, entry) : 0;
	if (S_ISLNK(st.st_mode)) {
		ssize_t length =
			readlinkat(dir_fd, entry->path, buf_reserve(&bytes, PATH_MAX), PATH_MAX);
		if (length < 0)
			return -1;
		buf_set_length(&bytes, (size_t)length);
	} else if (S_ISREG(st.st_mode)) {
		AUTO_FD int fd =
			openat(dir_fd, entry->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
		if (fd < 0 || fd_read_all(fd, BYTES_MAX, &bytes) < 0)
			return -1;
	}
	entry->length = bytes.length;
	entry->bytes = arena_strndup(reader->arena, buf_text(&bytes), bytes.length);
	return 0;
}

int snapshot_take(struct arena *arena, struct snapshot *snapshot, struct error *err)
{
	if (read_entry(&(struct reader){ arena, BYTES_MAX }, AT_FDCWD, snapshot) < 0)
		return fail(err, errno,
			    "cannot keep a copy of the guarded %s (--write lifts the guard)",
			    snapshot->path);
	return 0;
}

static bool equal(const struct snapshot *a, const struct snapshot *b)
{
	/* A directory that is only pinned need only still be one. */
	if (S_ISDIR(a->mode) && !a->deep)
		return S_ISDIR(b->mode);
	if (a->mode != b->mode || a->length != b->length || a->entries.count != b->entries.count ||
	    !text_equal(path_base(a->path), b->path) ||
	    (a->length && memcmp(a->bytes, b->bytes, a->length) != 0))
		return false;
	for (size_t i = 0; i < a->entries.count; i++)
		if (!equal(&a->entries.items[i], &b->entries.items[i]))
			return false;
	return true;
}

bool snapshot_matches(const struct snapshot *snapshot, int parent_fd)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct snapshot now = { path_base(snapshot->path), .deep = snapshot->deep };

	if (read_entry(&(struct reader){ &arena, BYTES_MAX }, parent_fd, &now) < 0 ||
	    !equal(snapshot, &now))
		return false;
	if (S_ISDIR(now.mode) && now.mode != snapshot->mode)
		(void)!fchmodat(parent_fd, now.path, snapshot->mode & 07777, AT_SYMLINK_NOFOLLOW);
	return true;
}

int snapshot_restore(const struct snapshot *snapshot, int parent_fd)
{
	const char *name = path_base(snapshot->path);
	AUTO_FD int fd = -1;

	if (S_ISLNK(snapshot->mode))
		return symlinkat(snapshot->bytes, parent_fd, name);
	if (S_ISREG(snapshot->mode)) {
		fd = openat(parent_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (fd < 0 || fd_write_all(fd, snapshot->bytes, snapshot->length) < 0)
			return -1;
	} else if (S_ISDIR(snapshot->mode)) {
		if (mkdirat(parent_fd, name, 0700) < 0 ||
		    (fd = openat(parent_fd, name,
				 O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
			return -1;
		VEC_EACH(entry, &snapshot->entries)
			if (snapshot_restore(entry, fd) < 0)
				return -1;
	}
	if (fd < 0)
		return 0;
	/* Root often works in a user's tree. Anyone else can only give the file to themselves. */
	(void)!fchown(fd, snapshot->uid, snapshot->gid);
	return fchmod(fd, snapshot->mode & 07777);
}

/* Then come the path and the bytes, each with a NUL, and then the entries. */
struct header {
	size_t path_length, length, mode, uid, gid, deep;
};

void snapshots_encode(const struct snapshots *list, struct buf *out)
{
	buf_add(out, &list->count, sizeof list->count);
	VEC_EACH(each, list) {
		const struct header header = { strlen(each->path), each->length, each->mode,
					       each->uid,	   each->gid,	 each->deep };
		buf_add(out, &header, sizeof header);
		buf_add(out, each->path, header.path_length + 1);
		buf_add(out, each->bytes, each->length);
		buf_add_char(out, '\0');
		snapshots_encode(&each->entries, out);
	}
}

struct input {
	const char *next; /* NULL once it has run out. */
	size_t left;
};

static const char *take(struct input *input, size_t length)
{
	const char *taken = length <= input->left ? input->next : NULL;

	*input = taken ? (struct input){ taken + length, input->left - length }
		       : (struct input){ 0 };
	return taken;
}

static void take_copy(struct input *input, void *copy, size_t length)
{
	const char *taken = take(input, length);

	if (taken)
		memcpy(copy, taken, length);
}

static struct snapshots decode(struct arena *arena, struct input *input)
{
	struct snapshots list = { 0 };
	size_t count = 0;

	take_copy(input, &count, sizeof count);
	while (input->next && list.count < count) {
		struct header header = { 0 };
		take_copy(input, &header, sizeof header);
		struct snapshot each = { .deep = header.deep,
					 .mode = (mode_t)header.mode,
					 .uid = (uid_t)header.uid,
					 .gid = (gid_t)header.gid,
					 .length = header.length };
		each.path = take(input, header.path_length + 1);
		each.bytes = take(input, header.length + 1);
		each.entries = decode(arena, input);
		VEC_PUSH(arena, &list, each);
	}
	return list;
}

struct snapshots snapshots_decode(struct arena *arena, const char *bytes, size_t length)
{
	struct input input = { bytes, length };
	struct snapshots list = decode(arena, &input);

	return input.next ? list : (struct snapshots){ 0 };
}
