#include "runtime/profile/find.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

static bool same(const struct found *a, const struct found *b)
{
	bool equal = text_equal(a->path, b->path) && a->mode == b->mode && a->error == b->error &&
		     a->links.count == b->links.count;

	for (size_t i = 0; equal && i < a->links.count; i++)
		equal = text_equal(a->links.items[i], b->links.items[i]);
	return equal;
}

Test(find, known_directories_change_no_answer)
{
	static const char *const names[] = { "",     ".",    "..",   "dir",	 "file", "absent",
					     "near", "root", "loop", "dangling", "etc",	 "closed" };
	char top[] = "/tmp/find-XXXXXX";
	AUTO_ARENA struct arena arena = { 0 };
	struct known_directories known = { 0 };
	unsigned seed = 1;

	cr_assert(mkdtemp(top) && chdir(top) == 0 && mkdir("dir", 0700) == 0 &&
		  mkdir("closed", 0) == 0 && mknod("file", S_IFREG, 0) == 0 &&
		  mknod("dir/file", S_IFREG, 0) == 0 && symlink("dir", "near") == 0 &&
		  symlink("..", "dir/near") == 0 && symlink("/", "root") == 0 &&
		  symlink("loop", "loop") == 0 && symlink("absent/dir", "dangling") == 0);
	for (int round = 0; round < 20000; round++) {
		const char *path = round % 4 ? top : "";
		for (int depth = rand_r(&seed) % 4; depth >= 0; depth--)
			path = arena_printf(&arena, "%s/%s", path,
					    names[(size_t)rand_r(&seed) % ARRAY_COUNT(names)]);
		struct found alone = place_find(&arena, path);
		struct found among = place_find_among(&arena, &known, path);
		if (!same(&alone, &among))
			cr_assert_fail("%s: %s alone, %s among others", path, alone.path,
				       among.path);
	}
	cr_assert_eq(file_remove_tree(AT_FDCWD, top, &(struct error){ 0 }), 0);
}
