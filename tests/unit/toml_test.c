#include <criterion/criterion.h>
#include <glob.h>

#include "base/array.h"
#include "base/text.h"
#include "base/toml.h"

#define TOML_TEST "/usr/share/gocode/src/github.com/BurntSushi/toml/internal/toml-test/tests"

static struct arena arena;
static struct error err;

static const struct toml_value *parse(const char *text)
{
	error_clear(&err);
	return toml_parse(&arena, "f", text, strlen(text), &err);
}

Test(toml, keeps_values_lines_and_order)
{
	const struct toml_value *root =
		parse("\xef\xbb\xbfz = 'one'\r\na = [7, true]\r\n\r\n[[m]]\r\nk = 1.5\r\n");

	cr_assert(root && root->count == 3);
	cr_expect_str_eq(root->items[0].string, "one");
	cr_expect_str_eq(root->items[1].items[0].key, "a");
	cr_expect(root->items[1].items[0].integer == 7 && root->items[1].items[1].boolean);
	const struct toml_value *k = toml_get(&toml_get(root, "m")->items[0], "k");
	cr_expect(k->line == 5 && k->type == TOML_FLOAT);
	cr_expect_null(toml_get(root, "absent"));
}

Test(toml, curly_quotes_are_named_as_the_cause)
{
	cr_expect(!parse("a = 1\nmode = \u201cfull\u201d\n") && text_after(err.text, "f:2: ") &&
			  strstr(err.text, "curly quotes"),
		  "%s", err.text);
	cr_expect(!parse("# It\u2019s\nmode = full\n") && !strstr(err.text, "curly"), "%s",
		  err.text);
	cr_expect(parse("reason = \"\u201cfine\u201d\""));
}

Test(toml, errors_name_the_place_and_the_fix)
{
	const struct toml_value *root = parse("\nmdoe = 'ful'");

	cr_expect(toml_expect_keys(root, "host mode", &err) < 0);
	cr_expect_str_eq(err.text, "f:2: unknown key 'mdoe': did you mean 'mode'?");
	error_clear(&err);
	cr_expect(toml_choose(root->items, "denied full", &err) < 0);
	cr_expect_str_eq(err.text, "f:2: unknown value 'ful' for 'mdoe': did you mean 'full'?");
	error_clear(&err);
	cr_expect(toml_expect(root->items, TOML_ARRAY, &err) < 0);
	cr_expect_str_eq(err.text, "f:2: 'mdoe' must be an array, not a string");
	cr_expect_eq(toml_choose(root->items, "empty ful", &err), 1);
}

Test(toml, survives_the_defects_of_the_library)
{
	static const char *const invalid[] = { "[=]", "[[[a]]]", "a=[}]", "é = 1",
					       "a=\"\\u0000\"" };
	AUTO_BUF struct buf dotted = { 0 };

	ARRAY_EACH(text, invalid)
		cr_expect(!parse(*text) && text_after(err.text, "f:1: "), "%s", *text);
	cr_expect_str_eq(parse("a = \"\"\"\\\né\"\"\"")->items[0].string, "é");
	while (dotted.length < 400000)
		buf_add_text(&dotted, "a.");
	cr_expect(!parse(dotted.data) && strstr(err.text, "limit"));
	buf_set_length(&dotted, 200);
	buf_add_text(&dotted, "a = 1");
	cr_expect(!parse(dotted.data) && strstr(err.text, "nested"));
}

Test(toml, agrees_with_toml_test)
{
	glob_t files;

	if (glob(TOML_TEST "/{valid,invalid}/{,*/}*.toml", GLOB_BRACE, NULL, &files) != 0)
		cr_skip_test("golang-github-burntsushi-toml-dev is not installed");
	for (char **file = files.gl_pathv; *file; file++) {
		error_clear(&err);
		bool read = toml_read(&arena, *file, &err);
		if (strstr(*file, "/invalid/"))
			cr_expect(!read, "%s", *file);
		else /* Later copies of the suite include TOML 1.1. */
			cr_expect(read || strstr(err.text, "TOML 1.0.0") || strstr(err.text, "NUL"),
				  "%s", err.text);
	}
	globfree(&files);
}
