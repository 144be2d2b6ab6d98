/* What every rule needs: reading a value, and replacing it. */
#include "audit/redact/rules.h"

#include "audit/redact.h"

const char *scan_hide(struct scan *scan, struct range secret, const char *next)
{
	if (!range_length(secret) || secret.start < scan->copied)
		return NULL;
	buf_add(&scan->out, scan->copied, (size_t)(secret.start - scan->copied));
	buf_add_text(&scan->out, REDACTED);
	for (const char *at = secret.start; at < secret.end; at++)
		if (!*at) /* An argv keeps its number of words. */
			buf_add_char(&scan->out, '\0');
	scan->copied = secret.end;
	return next;
}

bool redact_is_reference(const char *at)
{
	if (*at == '`' || strncmp(at, "$(", 2) == 0 || strncmp(at, "${{", 3) == 0)
		return true;
	if (strncmp(at, "${", 2) == 0) /* A default may be the secret: ${NAME:-X}. */
		return *skip_name(at + 2) == '}';
	if (*at++ != '$')
		return false;
	const char *name = at;
	bool capitals = true, digits = false;
	for (; is_alnum(*at) || *at == '_'; at++) {
		capitals = capitals && !is_lower(*at);
		digits = digits || is_digit(*at);
	}
	return at > name && (capitals || !digits) && (!*at || is_one_of(*at, " \t\n\\\"';&|)@"));
}

const char *scan_hide_value(struct scan *scan, struct value value, enum secrecy secrecy)
{
	/* Nothing is expanded in single quotes, or in an argument that is no script. */
	bool literal = !scan->quoting.depth && (!scan->quoting.levels[0].script ||
						(value.quoted && value.text.start[-1] == '\''));

	if (redact_is_placeholder(value.text) ||
	    (!literal && redact_is_reference(value.text.start)) ||
	    strncmp(value.text.start, REDACTED, strlen(REDACTED)) == 0)
		return NULL;
	if (secrecy == SECRET_IF_RANDOM && !redact_looks_random(value.text, RANDOM_MIN))
		return NULL;
	return scan_hide(scan, value.text, value.next);
}

struct value scan_read_value(struct scan *scan, const struct quoting *quoting, const char *at,
			     enum value_extent extent)
{
	struct value value = redact_read_value(quoting, at, extent);

	scan->looked_at += (size_t)(value.next - at);
	return value;
}

static struct value rest_of_argument(const char *at)
{
	const char *end = at + strlen(at);

	return (struct value){ { at, end }, end };
}

struct value scan_next_argument(struct scan *scan, const char *at)
{
	if (!*at && at < scan->end)
		return rest_of_argument(at + 1);
	/* In a list: ["--password", "x"]. */
	size_t mark = redact_quote_length(at);
	const char *start = skip_blanks(mark ? at + mark + (at[mark] == ',') : at);
	struct quoting quoting = scan->quoting;
	if (start == at + mark)
		return (struct value){ { at, at }, at };
	if (mark)
		redact_pass_quote(&quoting, (struct range){ at, at + mark }, false);
	return scan_read_value(scan, &quoting, start, VALUE_WORD);
}

bool scan_opens_data(const struct scan *scan, struct range word)
{
	const struct quote_level *level = &scan->quoting.levels[scan->quoting.depth];

	return !level->script && level->mark.end == word.start;
}

bool scan_is_slash_option(const struct scan *scan, struct range word)
{
	return word.start - scan->start > 1 && word.start[-1] == '/' &&
	       strchr(" \t'\"", word.start[-2]) && strchr(": ", *word.end);
}

enum secrecy scan_rate_name(const struct scan *scan, struct range name)
{
	bool paired = scan->previous.start && redact_listed(" value --value parametervalue ", name);

	return redact_rate_name(paired ? scan->previous : name);
}
