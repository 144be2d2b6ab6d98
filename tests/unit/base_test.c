#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/directory.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/json_read.h"
#include "base/path.h"
#include "base/quantity.h"
#include "base/text.h"

Test(path, normalizes)
{
	static const char *const cases[][3] = {
		{ "/a", "b/./c//", "/a/b/c" },	   { "/a/b", "../../..", "/" },
		{ "/a", "/x/../y", "/y" },	   { "/", "", "/" },
		{ "/a", "..b/...", "/a/..b/..." },
	};
	AUTO_ARENA struct arena arena = { 0 };

	ARRAY_EACH(row, cases)
		cr_expect_str_eq(path_normalize(&arena, (*row)[0], (*row)[1]), (*row)[2]);
}

Test(path, nests_on_component_boundaries)
{
	cr_expect(path_within("/a/b", "/a") && path_within("/a", "/a") && path_within("/a", "/"));
	cr_expect(!path_within("/ab", "/a") && !path_within("/", "/a"));
	cr_expect(path_compare("/a/b", "/a-b") < 0 && path_compare("/a", "/a/b") < 0);
}

Test(text, escapes_what_a_terminal_would_obey)
{
	AUTO_ARENA struct arena arena = { 0 };

	cr_expect_str_eq(text_printable(&arena, "é\x1b[2J\n\xff\xc2\x9b"),
			 "é\\x1b[2J\\n\\xff\\u009b");
}

Test(text, quotes_for_a_shell)
{
	AUTO_BUF struct buf out = { 0 };

	text_add_shell_words(&out, (const char *[]){ "a=b", "--c=d", "", "it's", "~", NULL });
	cr_expect_str_eq(out.data, "'a=b' --c=d '' 'it'\\''s' '~'");
}

Test(error, keeps_the_cause_of_a_long_message)
{
	struct error err = { 0 };

	error_add(&err, ENOENT, "open %5000s", "x");
	cr_expect(text_after(err.text, "open") && text_ends_with(err.text, strerror(ENOENT)));
}

Test(quantity, reads_units_and_refuses_the_rest)
{
	struct error err = { 0 };
	uint64_t value = 0;

	cr_expect(quantity_duration_ms("1.5m", &value, &err) == 0 && value == 90000);
	cr_expect(quantity_bytes("2g", &value, &err) == 0 && value == 2ULL << 30);
	cr_expect(quantity_bytes("-1", &value, &err) < 0 &&
		  quantity_bytes("1e9", &value, &err) < 0);
	cr_expect(quantity_count("99999999999999999999", 0, UINT64_MAX, &value, &err) < 0);
}

Test(json, round_trips_and_repairs_invalid_text)
{
	static const char text[] = "{\"a\":[1,0.1,true,null,{}],\"b\":\"\\\\u0000\\n\xff\"}";
	struct error err = { 0 };
	AUTO_BUF struct buf out = { 0 };
	AUTO_JSON cJSON *value = json_parse(text, sizeof text - 1, &err);

	json_put_value(&(struct json_writer){ .out = &out }, NULL, value);
	cr_expect_str_eq(out.data,
			 "{\"a\":[1,0.1,true,null,{}],\"b\":\"\\\\u0000\\n\xef\xbf\xbd\"}");
}

Test(json, refuses_a_nul_and_trailing_text)
{
	struct error err = { 0 };

	cr_expect_null(json_parse("\"a\\u0000\"", 9, &err));
	cr_expect_null(json_parse("{} x", 4, &err));
}

Test(directory, lists_by_type_beyond_one_buffer)
{
	char top[] = "/tmp/linux-sandbox-test-XXXXXX";
	AUTO_FD int fd = open(mkdtemp(top), O_RDONLY);
	AUTO_ARENA struct arena arena = { 0 };
	struct strings all = { 0 }, directories = { 0 };

	cr_expect(!directory_has_entries(top));
	for (int i = 0; i < 500; i++)
		cr_assert_eq(symlinkat(".", fd, arena_printf(&arena, "link-%d", i)), 0);
	cr_expect(directory_has_entries(top));
	cr_assert_eq(mkdirat(fd, "...", 0700), 0);
	cr_expect_eq(directory_read(&arena, fd, DT_ANY, &all), 0);
	cr_expect_eq(all.count, 501);
	cr_expect_eq(directory_list(&arena, fd, ".", DT_DIR, &directories), 0);
	cr_expect(directories.count == 1 && text_equal(directories.items[0], "..."));
	cr_expect(directory_list(&arena, fd, "missing", DT_ANY, &all) < 0 && errno == ENOENT);
	cr_expect_eq(file_remove_tree(AT_FDCWD, top, &(struct error){ 0 }), 0);
}

Test(file, removes_a_deep_locked_tree_without_following_links)
{
	char top[] = "/tmp/linux-sandbox-test-XXXXXX";
	struct error err = { 0 };
	AUTO_FD int top_fd = open(mkdtemp(top), O_RDONLY);
	AUTO_FD int fd = dup(top_fd);

	cr_assert_eq(file_make_directories(top_fd, "kept/inner", 0700, &err), 0);
	for (int depth = 0; depth < 1500; depth++) {
		AUTO_FD int parent = fd_take(&fd);
		cr_assert_eq(mkdirat(parent, "d", 0700), 0);
		fd = openat(parent, "d", O_RDONLY);
		cr_assert_eq(symlinkat(top, fd, "link"), 0);
		if (depth)
			fchmod(parent, 0);
	}
	cr_expect_eq(file_remove_tree(top_fd, "d", &err), 0, "%s", err.text);
	cr_expect(faccessat(top_fd, "d", F_OK, 0) < 0 &&
		  faccessat(top_fd, "kept/inner", F_OK, 0) == 0);
	cr_expect_eq(file_remove_tree(AT_FDCWD, top, &err), 0);
}
