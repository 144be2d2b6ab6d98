#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "base/toml.h"
#include "base/words.h"

const struct toml_value *toml_read(struct arena *arena, const char *file, struct error *err)
{
	AUTO_BUF struct buf text = { 0 };

	if (file_read(AT_FDCWD, file, TOML_MAX_BYTES, &text, err) < 0)
		return NULL;
	return toml_parse(arena, file, buf_text(&text), text.length, err);
}

const struct toml_value *toml_get(const struct toml_value *table, const char *key)
{
	TOML_EACH(member, table) {
		if (text_equal(member->key, key))
			return member;
	}
	return NULL;
}

int toml_expect(const struct toml_value *value, enum toml_type type, struct error *err)
{
	static const char names[][16] = {
		[TOML_TABLE] = "a table",	  [TOML_ARRAY] = "an array",
		[TOML_STRING] = "a string",	  [TOML_INTEGER] = "an integer",
		[TOML_BOOLEAN] = "true or false", [TOML_FLOAT] = "a fraction",
		[TOML_TIME] = "a date or time",
	};

	if (value->type == type)
		return 0;
	return toml_fail(err, value, "'%s' must be %s, not %s", value->key, names[type],
			 names[value->type]);
}

/* Returns the position of `word` in `words`, or fails with advice on what to write instead. */
static int find_word(const char *word, const char *words, struct error *err)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct nearest nearest = { .word = word };
	int position = words_index(words, span_of(word));

	if (position >= 0)
		return position;
	for (char *rest = arena_strdup(&scratch, words); rest;)
		nearest_offer(&nearest, strsep(&rest, " "));
	if (nearest.distance <= 2 + strlen(word) / 6)
		return fail(err, 0, "did you mean '%s'?", nearest.best);
	return fail(err, 0, "the nearest is '%s', of: %s", nearest.best, words);
}

int toml_expect_keys(const struct toml_value *value, const char *words, struct error *err)
{
	if (toml_expect(value, TOML_TABLE, err) < 0)
		return -1;
	TOML_EACH(member, value) {
		if (find_word(member->key, words, err) < 0)
			return toml_fail(err, member, "unknown key '%s'", member->key);
	}
	return 0;
}

int toml_choose(const struct toml_value *value, const char *words, struct error *err)
{
	if (toml_expect(value, TOML_STRING, err) < 0)
		return -1;
	int position = find_word(value->string, words, err);
	if (position < 0)
		return toml_fail(err, value, "unknown value '%s' for '%s'", value->string,
				 value->key);
	return position;
}
