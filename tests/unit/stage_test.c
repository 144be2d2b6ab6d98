#include <criterion/criterion.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"
#include "runtime/stage/baseline.h"
#include "runtime/stage/diff/patch.h"
#include "runtime/stage/git.h"
#include "runtime/stage/git_index.h"

static void compare_texts(struct arena *arena, struct patch *patch, const char *old,
			  const char *fresh)
{
	patch->old.path = patch->fresh.path = "f";
	buf_add_text(&patch->old.content, old);
	buf_add_text(&patch->fresh.content, fresh);
	patch_compare(arena, patch);
}

static void expect_same_remainder(const struct patch *patch)
{
	AUTO_BUF struct buf old = { 0 };
	AUTO_BUF struct buf fresh = { 0 };

	VEC_EACH(line, &patch->old.lines)
		buf_add(&old, line->text, line->changed ? 0 : line->length);
	VEC_EACH(line, &patch->fresh.lines)
		buf_add(&fresh, line->text, line->changed ? 0 : line->length);
	cr_assert(text_equal(buf_text(&old), buf_text(&fresh)));
}

/* Lines of one letter each. */
static const char *random_text(struct arena *arena, unsigned *seed, int most_lines, int letters)
{
	size_t count = (size_t)(rand_r(seed) % most_lines);
	char *text = arena_alloc(arena, 2 * count + 1);

	for (size_t i = 0; i < count; i++) {
		text[2 * i] = (char)('a' + rand_r(seed) % letters);
		text[2 * i + 1] = '\n';
	}
	return text;
}

enum { SHORT_LINES = 40 };

static size_t longest_common(const char *old, const char *fresh)
{
	size_t best[SHORT_LINES][SHORT_LINES] = { 0 }, rows = strlen(old) / 2,
	       columns = strlen(fresh) / 2;

	for (size_t i = 0; i < rows; i++)
		for (size_t j = 0; j < columns; j++)
			best[i + 1][j + 1] = old[2 * i] == fresh[2 * j]
						     ? best[i][j] + 1
						     : MAX(best[i][j + 1], best[i + 1][j]);
	return best[rows][columns];
}

Test(stage_lines, short_texts_get_the_fewest_edits)
{
	for (unsigned round = 0, seed = 1; round < 2000; round++) {
		AUTO_ARENA struct arena arena = { 0 };
		AUTO_PATCH struct patch patch = { 0 };
		const char *old = random_text(&arena, &seed, SHORT_LINES, 1 + (int)round % 9);
		const char *fresh = random_text(&arena, &seed, SHORT_LINES, 1 + (int)round % 7);
		compare_texts(&arena, &patch, old, fresh);
		expect_same_remainder(&patch);
		cr_assert_eq(patch.deletions, strlen(old) / 2 - longest_common(old, fresh));
	}
}

Test(stage_lines, long_unrelated_texts_get_a_valid_edit)
{
	for (unsigned round = 0, seed = 2; round < 30; round++) {
		AUTO_ARENA struct arena arena = { 0 };
		AUTO_PATCH struct patch patch = { 0 };
		const char *old = random_text(&arena, &seed, round % 3 ? 5000 : 50, 20);
		compare_texts(&arena, &patch, old, random_text(&arena, &seed, 5000, 20));
		expect_same_remainder(&patch);
	}
}

Test(stage_lines, a_long_moved_block_is_the_only_edit)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_PATCH struct patch patch = { 0 };
	AUTO_BUF struct buf old = { 0 };
	AUTO_BUF struct buf fresh = { 0 };

	for (int i = 0; i < 20000; i++) {
		buf_printf(&old, "%d\n", i);
		buf_printf(&fresh, "%d\n", (i + 3000) % 20000);
	}
	compare_texts(&arena, &patch, old.data, fresh.data);
	expect_same_remainder(&patch);
	cr_expect(patch.insertions == 3000 && patch.deletions == 3000);
}

Test(stage_patch, hunks_have_three_lines_of_context)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_PATCH struct patch patch = { 0 };
	AUTO_BUF struct buf out = { 0 };

	compare_texts(&arena, &patch, "1\n2\n3\n4\n5\n6\n7\n8\n9\n",
		      "2\n3\n4\n5\n6\n7\n8\n\033\t9");
	patch_add(&out, &patch, (struct patch_style){ .printable = true });
	cr_expect_str_eq(strstr(out.data, "---"), "--- a/f\n+++ b/f\n"
						  "@@ -1,4 +1,3 @@\n-1\n 2\n 3\n 4\n"
						  "@@ -6,4 +5,4 @@\n 6\n 7\n 8\n-9\n+\\x1b\t9\n"
						  "\\ No newline at end of file\n");
}

Test(stage_patch, quotes_paths_as_git_does)
{
	AUTO_BUF struct buf out = { 0 };

	patch_add_path(&out, "a/", "x y");
	patch_add_path(&out, "b/", "\n\"\\\xff\033");
	cr_expect_str_eq(out.data, "a/x y\"b/\\n\\\"\\\\\\377\\033\"");
}

Test(stage_patch, ids_are_those_of_git)
{
	AUTO_BUF struct buf content = { 0 };
	AUTO_BUF struct buf out = { 0 };

	blob_add_id(&out, OBJECT_SHA1, &content);
	cr_expect_str_eq(out.data, "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391");
	buf_set_length(&out, 0);
	blob_add_id(&out, OBJECT_SHA256, &content);
	cr_expect_str_eq(out.data,
			 "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813");
}

Test(stage_git, knows_what_decides_what_git_runs)
{
	static const struct {
		const char *path;
		mode_t mode;
		bool control;
	} cases[] = {
		{ ".git", S_IFDIR, false },
		{ "a/.git", S_IFREG, true },
		{ ".git", S_IFLNK, true },
		{ ".git/config", S_IFREG, true },
		{ "a/.GIT/Config", S_IFREG, true },
		{ ".git/hooks", S_IFDIR, true },
		{ ".git/modules", S_IFLNK, true },
		{ ".git/modules/a/b/hooks", S_IFDIR, true },
		{ ".git/worktrees/a/commondir", S_IFREG, true },
		{ ".git/x/.git/config", S_IFREG, true },
		{ ".git/modules/config", S_IFDIR, false },
		{ ".git/modules/hooks", S_IFDIR, false },
		{ ".git/refs/heads/config", S_IFREG, false },
		{ ".github/hooks", S_IFDIR, false },
		{ "config", S_IFLNK, false },
	};

	ARRAY_EACH(row, cases)
		cr_expect_eq(git_is_control(row->path, row->mode), row->control, "%s", row->path);
}

Test(stage_git, an_index_means_the_same_with_other_times)
{
	enum {
		ENTRY = 12,
		MODE = ENTRY + 27,
		ID = ENTRY + 40,
		NAME = ID + 22,
		END = ENTRY + 64 + 20
	};
	const unsigned char index[END] = { 'D', 'I', 'R', 'C', [7] = 2, [11] = 1, [NAME - 1] = 1,
					   'a' };
	AUTO_BUF struct buf first = { 0 };
	AUTO_BUF struct buf other = { 0 };

	cr_assert(git_index_meaning(index, END, &first));
	for (size_t at = ENTRY; at < ID + 20; at++) {
		unsigned char copy[END];
		memcpy(copy, index, END);
		copy[at] = 1;
		cr_assert(git_index_meaning(copy, END, &other));
		cr_expect_eq(memcmp(first.data, other.data, first.length) != 0,
			     at >= ID || (at > MODE - 4 && at <= MODE), "byte %zu", at);
	}
	for (size_t length = 0; length < END; length++)
		cr_expect_not(git_index_meaning(index, length, &other));
}

Test(stage_baseline, survives_a_round_trip_and_refuses_damage)
{
	struct baseline_record records[] = {
		{ "" }, { "a" }, { "a/\n", { .node.size = 7 } }, { "a-b" }
	};
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUF struct buf bytes = { 0 };
	struct baseline read = { 0 };

	baseline_encode(&(struct baseline){ records, ARRAY_COUNT(records) }, &bytes);
	cr_assert(baseline_decode(&arena, bytes.data, bytes.length, &read));
	cr_expect_eq(baseline_find(&read, "a/\n")->node.size, 7);
	cr_expect_eq(baseline_find(&read, "b")->node.mode, 0);
	cr_expect_not(
		baseline_decode(&arena, bytes.data, bytes.length - 1, &(struct baseline){ 0 }));
}
