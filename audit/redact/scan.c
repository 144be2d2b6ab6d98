/* One pass over the text. Each word is offered to the rules, which hide what follows it. */
#include "audit/redact.h"

#include "audit/redact/rules.h"
#include "base/array.h"
#include "base/text.h"

enum { PASSES_MAX = 16 };

static const char *hide_shapes(struct scan *scan, struct range word)
{
	struct range secret = redact_find_private_key(word, scan->end);

	if (!range_length(secret))
		secret = redact_find_token(word);
	if (!range_length(secret) && strncmp(word.end, "://", 3) == 0) {
		secret = redact_find_in_url(word.end + 3);
		if (range_length(secret) && redact_is_reference(secret.start))
			return NULL;
	}
	return scan_hide(scan, secret, secret.end);
}

static const char *scan_word(struct scan *scan, struct range word)
{
	const char *next = hide_shapes(scan, word);
	bool separate = word.start == scan->start || !is_one_of(word.start[-1], "/$");
	bool slashed = scan_is_slash_option(scan, word);

	if (!next && (separate || slashed))
		next = scan_hide_program_operand(scan,
						 (struct range){ word.start - slashed, word.end });
	next = next ? next : scan_hide_assigned(scan, word);
	next = next ? next : scan_hide_login(scan, word);
	next = next ? next : scan_hide_option_value(scan, word);
	next = next ? next : scan_hide_after_keyword(scan, word);
	next = next ? next : scan_hide_second_operand(scan, word);
	next = next ? next : scan_hide_element(scan, word);
	next = next ? next : scan_hide_piped(scan, word);

	if (redact_listed(" set config setenv env login user role identified ", word))
		scan->sets_something = true;
	if (redact_listed(" machine ", word))
		scan->names_machine = true;
	if (redact_listed(" sqlplus sqlldr expdp impdp rman dgmgrl ", word))
		scan->awaits_login = true;
	if (redact_listed(" ssh eval watch ", word))
		scan->runs_script = true;
	scan->previous = word;
	return next ? next : word.end;
}

static void start_command(struct scan *scan, const char *at)
{
	scan->program = (struct program_state){ .unread = at };
	scan->command = at;
	scan->command_depth = scan->quoting.depth;
	scan->sets_something = scan->names_machine = scan->runs_script = scan->awaits_login = false;
}

static bool script_follows(const struct scan *scan)
{
	return scan->runs_script ||
	       redact_listed(" -c -lc -ec -xc -ic -euc -exc --command ", scan->previous);
}

static const char *scan_punctuation(struct scan *scan, const char *at)
{
	struct quoting *quoting = &scan->quoting;
	struct range mark = { at, at + redact_quote_length(at) };

	if (range_length(mark)) {
		redact_pass_quote(quoting, mark, script_follows(scan));
		return mark.end;
	}
	if (!*at) {
		*quoting = (struct quoting){ { { { at + 1, at + 1 }, script_follows(scan) } } };
	} else if (*at == '\\' && is_one_of(at[1], "\\\nnrt")) {
		return at + 2;
	} else if (strncmp(at, "<<<", 3) == 0) {
		const char *next = scan_hide_here_string(scan, at);
		return next ? next : at + 3;
	} else if (strncmp(at, "<<", 2) == 0) {
		scan->in_document = true;
	} else if (is_one_of(*at, ";&|\n") && quoting->levels[quoting->depth].script) {
		start_command(scan, at + 1);
	}
	return at + 1;
}

/* Returns the result, or NULL if nothing was hidden. */
static const char *scan_all(struct arena *arena, const char *text, size_t length)
{
	struct scan scan = { .start = text, .end = text + length, .copied = text };

	scan.quoting.levels[0] = (struct quote_level){ { text, text }, .script = true };
	start_command(&scan, text);
	for (const char *at = text; at < scan.end;) {
		/* Only contrived text nests values this much. Losing its rest leaks nothing. */
		if (scan.looked_at / PASSES_MAX > length) {
			scan_hide(&scan, (struct range){ at, scan.end }, NULL);
			break;
		}
		at = is_name_byte(*at) ? scan_word(&scan, (struct range){ at, skip_name(at) })
				       : scan_punctuation(&scan, at);
	}
	if (!scan.out.length)
		return NULL;
	buf_add(&scan.out, scan.copied, (size_t)(scan.end - scan.copied));
	const char *result = arena_strndup(arena, scan.out.data, scan.out.length);
	buf_free(&scan.out);
	return result;
}

const char *redact_text(struct arena *arena, const char *text)
{
	const char *result = text ? scan_all(arena, text, strlen(text)) : NULL;

	return result ? result : text;
}

const char *const *redact_argv(struct arena *arena, const char *const *argv)
{
	AUTO_BUF struct buf joined = { 0 };
	size_t count = 0;

	for (; argv[count]; count++)
		buf_add(&joined, argv[count], strlen(argv[count]) + 1);
	const char *word = count ? scan_all(arena, joined.data, joined.length - 1) : NULL;
	if (!word)
		return argv;
	const char **words = arena_alloc(arena, (count + 1) * sizeof *words);
	for (size_t i = 0; i < count; i++, word += strlen(word) + 1)
		words[i] = word;
	return words;
}

bool redact_is_secret_name(const char *name)
{
	return redact_rate_name((struct range){ name, name + strlen(name) }) == SECRET;
}

/* Most values are a word or a path, in which only a token could hide, and need no whole scan. */
static bool is_plain_value(const char *value)
{
	for (const char *at = value; *at != '-'; at++) {
		struct range word = { at, skip_name(at) };
		if (range_length(redact_find_token(word)))
			return false;
		if (*(at = word.end) != '/')
			return !*at;
	}
	return false;
}

bool redact_is_secret_variable(const char *name, const char *value)
{
	/* Long or always there, and never secret. */
	static const char ordinary[] = " path pwd oldpwd home ls_colors term shell lang user ";
	struct range name_range = { name, name + strlen(name) };

	if (redact_listed(ordinary, name_range))
		return false;
	struct range value_range = { value, value + strlen(value) };
	enum secrecy secrecy = redact_rate_name(name_range);
	if (!redact_is_placeholder(value_range) &&
	    (secrecy == SECRET ||
	     (secrecy == SECRET_IF_RANDOM && redact_looks_random(value_range, RANDOM_MIN))))
		return true;
	AUTO_ARENA struct arena arena = { 0 };
	return !is_plain_value(value) && redact_text(&arena, value) != value;
}
