#include "runtime/cli/options.h"

#include "base/text.h"

/* Abbreviations would break as options are added, so there are none. */
static bool is_named(const char *word, const char *name)
{
	const char *rest = name ? text_after(word, name) : NULL;

	return rest && (!*rest || *rest == '=');
}

const struct option_spec *option_find(const struct option_spec *table, const char *word)
{
	for (const struct option_spec *spec = table; spec && spec->name; spec++)
		if (is_named(word, spec->name) || is_named(word, spec->alias))
			return spec;
	return NULL;
}

bool option_takes_next_word(const struct option_spec *spec, const char *word)
{
	return (spec->kind == OPTION_TEXT || spec->kind == OPTION_LIST) && !strchr(word, '=');
}

static int store(struct arena *arena, const struct option_spec *spec, const char *value,
		 void *target, struct error *err)
{
	void *field = (char *)target + spec->field;

	switch (spec->kind) {
	case OPTION_FLAG:
		if (value)
			return fail(err, 0, "%s takes no value", spec->name);
		*(bool *)field = true;
		return 0;
	case OPTION_OPTIONAL:
		*(const char **)field = value ? value : "";
		return 0;
	case OPTION_TEXT:
	case OPTION_LIST:
		break;
	}
	if (!value)
		return fail(err, 0, "%s needs a value: %s", spec->name, spec->value_name);
	if (spec->kind == OPTION_TEXT)
		*(const char **)field = value;
	else
		VEC_PUSH(arena, (struct strings *)field, value);
	return 0;
}

int option_take(struct arena *arena, const struct option_spec *table, char *const *args,
		void *target, struct error *err)
{
	const struct option_spec *spec = option_find(table, args[0]);
	const char *equals = strchr(args[0], '=');

	if (!spec)
		return 0;
	bool apart = option_takes_next_word(spec, args[0]);
	const char *joined = equals ? equals + 1 : NULL;
	if (store(arena, spec, apart ? args[1] : joined, target, err) < 0)
		return -1;
	return 1 + apart;
}

int option_unknown(const struct option_spec *table, const char *word, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct nearest nearest = { .word = arena_strndup(&arena, word, strcspn(word, "=")) };

	for (const struct option_spec *spec = table; spec && spec->name; spec++)
		if (spec->help)
			nearest_offer(&nearest, spec->name);
	if (nearest.best && nearest.distance <= strlen(nearest.word) / 3)
		return fail(err, 0, "unknown option %s; did you mean %s?", nearest.word,
			    nearest.best);
	return fail(err, 0, "unknown option %s; see --help", nearest.word);
}

int options_parse(struct arena *arena, const struct option_spec *table, char *const *args,
		  void *target, struct strings *operands, struct error *err)
{
	for (bool ended = false; *args;) {
		const char *word = *args;
		int taken = 1;
		if (!ended && text_equal(word, "--"))
			ended = true;
		else if (!ended && word[0] == '-' && word[1])
			taken = option_take(arena, table, args, target, err);
		else if (operands)
			VEC_PUSH(arena, operands, word);
		else
			return fail(err, 0, "unexpected argument '%s'; see --help", word);
		if (taken <= 0)
			return taken ? -1 : option_unknown(table, word, err);
		args += taken;
	}
	return 0;
}

void options_describe(const struct option_spec *table, struct buf *out)
{
	enum { HELP_COLUMN = 28 };

	for (const struct option_spec *spec = table; spec && spec->name; spec++) {
		if (spec->heading || spec == table)
			buf_printf(out, "\n%s:\n", spec->heading ? spec->heading : "Options");
		if (!spec->help)
			continue;
		size_t start = out->length;
		buf_printf(out, "  %s", spec->name);
		if (spec->alias)
			buf_printf(out, ", %s", spec->alias);
		if (spec->value_name)
			buf_printf(out, spec->kind == OPTION_OPTIONAL ? "[=%s]" : " %s",
				   spec->value_name);
		int width = (int)(out->length - start);
		if (width + 2 > HELP_COLUMN) {
			buf_add_char(out, '\n');
			width = 0;
		}
		buf_printf(out, "%*s%s\n", HELP_COLUMN - width, "", spec->help);
	}
}
