#include "runtime/stage/tree.h"

#include <fcntl.h>
#include <limits.h>
#include <sodium.h>

#include "base/directory.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "runtime/stage/git.h"
#include "runtime/stage/git_index.h"

enum { CHUNK_BYTES = 64 * 1024, INDEX_LIMIT_BYTES = 512 << 20 };

static uint64_t nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

bool node_looks_same(const struct node *a, const struct node *b)
{
	return a->mode == b->mode && a->inode == b->inode && a->size == b->size &&
	       a->mtime_ns == b->mtime_ns;
}

bool tree_is_within(const char *path, const char *directory)
{
	const char *rest = text_after(path, directory);

	return rest && (!*rest || *rest == '/');
}

bool tree_starts_with(const char *path, const char *directory)
{
	size_t length = strlen(directory);

	return !length || (strncasecmp(path, directory, length) == 0 &&
			   (!path[length] || path[length] == '/'));
}

int tree_node(int dir_fd, const char *name, struct node *node)
{
	struct stat st;

	*node = (struct node){ 0 };
	if (fstatat(dir_fd, name, &st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
		return errno == ENOENT ? 0 : -1;
	*node = (struct node){ .inode = st.st_ino,
			       .size = (uint64_t)st.st_size,
			       .mtime_ns = nanoseconds(st.st_mtim),
			       .ctime_ns = nanoseconds(st.st_ctim),
			       .mode = st.st_mode,
			       .links = (uint32_t)st.st_nlink,
			       .uid = st.st_uid,
			       .gid = st.st_gid };
	return 0;
}

int tree_open(int root_fd, const char *path, int flags)
{
	return fd_open_resolved(root_fd, *path ? path : ".", flags, 0,
				RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
}

int tree_open_parent(int root_fd, const char *path)
{
	AUTO_BUF struct buf parent = { 0 };

	buf_add(&parent, path, (size_t)(path_base(path) - path));
	return tree_open(root_fd, buf_text(&parent), O_RDONLY | O_DIRECTORY);
}

int tree_open_file(int root_fd, const char *path)
{
	AUTO_FD int fd = tree_open(root_fd, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return -1;
	errno = EINVAL;
	return S_ISREG(st.st_mode) ? fd_take(&fd) : -1;
}

int tree_add_names(struct arena *arena, int dir_fd, struct strings *names)
{
	if (directory_read(arena, dir_fd, DT_ANY, names) < 0)
		return -1;
	text_sort_unique(names);
	return 0;
}

int tree_read(int root_fd, const char *path, const struct node *node, size_t limit, struct buf *out)
{
	AUTO_FD int fd = S_ISLNK(node->mode) ? tree_open(root_fd, path, O_PATH | O_NOFOLLOW)
					     : tree_open_file(root_fd, path);

	if (fd < 0)
		return -1;
	if (node->size > limit) {
		errno = EFBIG;
		return -1;
	}
	if (!S_ISLNK(node->mode)) {
		buf_reserve(out, (size_t)node->size + 1024);
		return fd_read_all(fd, limit, out);
	}
	ssize_t length = readlinkat(fd, "", buf_reserve(out, PATH_MAX), PATH_MAX);
	if (length < 0)
		return -1;
	buf_set_length(out, out->length + (size_t)length);
	return 0;
}

static bool hash_file(crypto_generichash_state *state, int root_fd, const char *path)
{
	AUTO_FD int fd = tree_open_file(root_fd, path);
	unsigned char chunk[CHUNK_BYTES];
	ssize_t length = -1;

	while (fd >= 0 && (length = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk))) > 0)
		crypto_generichash_update(state, chunk, (size_t)length);
	return length == 0;
}

static bool hash_content(crypto_generichash_state *state, int root_fd, const char *path,
			 const struct node *node)
{
	AUTO_BUF struct buf content = { 0 };
	AUTO_BUF struct buf meaning = { 0 };

	if (!S_ISLNK(node->mode) && !git_is_index(path))
		return hash_file(state, root_fd, path);
	if (tree_read(root_fd, path, node, INDEX_LIMIT_BYTES, &content) < 0)
		return false;
	const struct buf *hashed =
		git_index_meaning(content.data, content.length, &meaning) ? &meaning : &content;
	crypto_generichash_update(state, (const void *)buf_text(hashed), hashed->length);
	return true;
}

bool tree_digest(int root_fd, const char *path, const struct node *node,
		 unsigned char digest[TREE_DIGEST_BYTES])
{
	crypto_generichash_state state;
	struct node after;

	crypto_generichash_init(&state, NULL, 0, TREE_DIGEST_BYTES);
	if (!node_has_content(node) || !hash_content(&state, root_fd, path, node))
		return false;
	crypto_generichash_final(&state, digest, TREE_DIGEST_BYTES);

	AUTO_FD int fd = tree_open(root_fd, path, O_PATH | O_NOFOLLOW);
	return fd >= 0 && tree_node(fd, "", &after) == 0 && node_looks_same(node, &after) &&
	       node->ctime_ns == after.ctime_ns;
}
