/* Secrets that are given a name: in assignments, headers, JSON, YAML and XML. */
#include "audit/redact/rules.h"

static bool starts_line(const struct scan *scan, const char *at)
{
	while (at > scan->start && is_one_of(at[-1], " \t"))
		at--;
	return at > scan->start && at[-1] == '\n';
}

/* Keeps the scheme of "Authorization: Bearer X". */
static const char *hide_header(struct scan *scan, const char *at)
{
	struct value value = scan_read_value(scan, &scan->quoting, at, VALUE_LINE);
	struct range scheme = { value.text.start, skip_name(value.text.start) };

	if (*scheme.end == ' ' && scheme.end < value.text.end &&
	    redact_listed(" bearer basic token digest negotiate ntlm apikey bot ", scheme)) {
		value.text.start = scheme.end + 1;
		if (!value.quoted && !redact_listed(" digest ", scheme))
			value = scan_read_value(scan, &scan->quoting, scheme.end + 1, VALUE_WORD);
	}
	return scan_hide_value(scan, value, SECRET);
}

struct assignment {
	const char *value; /* NULL if the word is not assigned to. */
	bool colon, spaced;
	struct range closing_mark; /* Of a quoted name. */
};

/* NAME=, NAME = , NAME: , "NAME": , ["NAME"] = , NAME := , NAME => */
static struct assignment read_assignment(struct range name)
{
	struct assignment found = { .closing_mark = { name.end,
						      name.end + redact_quote_length(name.end) } };
	const char *before = found.closing_mark.end + is_one_of(*found.closing_mark.end, "]+");
	const char *sign = skip_blanks(before);

	if ((*sign != '=' && *sign != ':') || (*sign == ':' && is_one_of(sign[1], ":/")))
		return found;
	const char *after = sign + 1;
	found.colon = *sign == ':';
	if (found.colon ? *after == '=' : sign > before && is_one_of(*after, "=>"))
		after++;
	/* The shell's "NAME= command" assigns nothing. */
	found.value = found.colon || sign > before ? skip_blanks(after) : after;
	found.spaced = found.value > after;
	if (*found.value == '=')
		found.value = NULL;
	return found;
}

/* With spaces around the sign and no quotes, this may be a program or prose, and not a setting. */
static bool is_code_or_prose(struct value value, bool own_line)
{
	const char *name_end = skip_name(value.text.start);

	if (is_one_of(*name_end, "([") || strncmp(value.text.start, "self.", 5) == 0)
		return true;
	return *value.next == ' ' && is_lower(value.next[1]) && !own_line &&
	       !redact_looks_random(value.text, 1);
}

static const char *first_item(const char *at)
{
	if (!is_one_of(*at, "[("))
		return NULL;
	at += 1 + strspn(at + 1, " \t\r\n");
	return redact_quote_length(at) ? at : NULL;
}

/* ["X", "Y"] or ('X' 'Y'), from its first item. */
static const char *hide_items(struct scan *scan, const char *at, enum secrecy secrecy)
{
	const char *next = NULL;

	while (redact_quote_length(at)) {
		struct value item = scan_read_value(scan, &scan->quoting, at, VALUE_WORD);
		if (item.next == at)
			break;
		if (scan_hide_value(scan, item, secrecy))
			next = item.next;
		at = item.next + strspn(item.next, ", \t\r\n");
	}
	return next;
}

static const char *hide_setting(struct scan *scan, struct range name, struct assignment assignment,
				enum secrecy secrecy)
{
	struct quoting quoting = scan->quoting;
	bool own_line = starts_line(scan, name.start);
	const char *item = first_item(assignment.value);

	if (item)
		return hide_items(scan, item, secrecy);
	if (own_line && scan->in_document) /* A line of a file, where ";" and "&" are plain. */
		quoting.levels[quoting.depth].script = false;
	struct value value = scan_read_value(scan, &quoting, assignment.value, VALUE_WORD);
	if (value.quoted)
		return scan_hide_value(scan, value, secrecy);
	if (assignment.spaced && !own_line && redact_listed(" pass ", name)) /* A test's verdict. */
		return NULL;
	if (assignment.spaced && is_code_or_prose(value, own_line))
		return NULL;
	if (scan_opens_data(scan, name) || (assignment.spaced && own_line))
		value = scan_read_value(scan, &quoting, assignment.value, VALUE_PHRASE);
	return scan_hide_value(scan, value, secrecy);
}

const char *scan_hide_assigned(struct scan *scan, struct range name)
{
	static const char headers[] = " authorization proxy-authorization cookie set-cookie ";
	struct assignment assignment = read_assignment(name);
	enum secrecy secrecy = assignment.value ? scan_rate_name(scan, name) : NOT_SECRET;

	if (secrecy == NOT_SECRET || redact_listed(" alias ", scan->previous))
		return NULL;
	/* Not in an image's name or an ARN: vault/token:1.2 */
	if (assignment.colon && !assignment.spaced && name.start > scan->start &&
	    is_one_of(name.start[-1], "/:") && !scan_is_slash_option(scan, name))
		return NULL;
	bool quoted_name = range_length(assignment.closing_mark);
	if (quoted_name)
		redact_pass_quote(&scan->quoting, assignment.closing_mark, false);
	const char *next = assignment.colon && redact_listed(headers, name)
				   ? hide_header(scan, assignment.value)
				   : hide_setting(scan, name, assignment, secrecy);
	return next || !quoted_name ? next : assignment.closing_mark.end;
}

/* <password>X</password>, PASSWORD('X') */
const char *scan_hide_element(struct scan *scan, struct range word)
{
	const char *item = *word.end == '(' ? first_item(word.end) : NULL;

	if (item && redact_listed(" password setpassword set_password ", word))
		return hide_items(scan, item, SECRET);
	if (*word.end != '>' || word.start == scan->start || word.start[-1] != '<')
		return NULL;
	const char *end = word.end + strcspn(word.end, "<\n");
	enum secrecy secrecy = redact_rate_name(word);
	if (secrecy == NOT_SECRET || strncmp(end, "</", 2) != 0)
		return NULL;
	return scan_hide_value(scan, (struct value){ { word.end + 1, end }, end }, secrecy);
}
