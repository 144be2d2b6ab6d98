/* Secrets that show by their place in a command: after an option or keyword, or on its input. */
#include "audit/redact/rules.h"

#include "audit/redact.h"
#include "base/text.h"

enum { PIPE_LOOK_MAX = 512, LOGIN_MAX = 128 };

static bool consists_of(struct range value, const char *bytes)
{
	return value.start + strspn(value.start, bytes) >= value.end;
}

/* Whether the word that stands apart from an option is something other than its value. */
static bool is_other_operand(const struct secret_operand *operand, struct range word)
{
	if (*word.start == '-')
		return true;
	if (operand->guess == SECRET_IF_RANDOM)
		return memchr(word.start, '/', range_length(word)) ||
		       (!redact_looks_random(word, PASSWORD_MIN) &&
			redact_rate_name(word) != SECRET);
	if (operand->prompts && consists_of(word, "abcdefghijklmnopqrstuvwxyz_-"))
		return redact_rate_name(word) == NOT_SECRET;
	return !operand->separator && consists_of(word, "0123456789:.") && /* A port. */
	       (operand->guess || memchr(word.start, ':', range_length(word)));
}

const char *scan_hide_program_operand(struct scan *scan, struct range word)
{
	struct secret_operand operand = redact_program_operand(&scan->program, word);
	const char *at = operand.after;

	if (!at)
		return NULL;
	bool attached = *at && !is_one_of(*at, " \t\n") &&
			!(redact_quote_length(at) && scan_opens_data(scan, word));
	struct value value = scan_next_argument(scan, at);
	if (attached)
		value = scan_read_value(scan, &scan->quoting,
					at + (*at == (*word.start == '/' ? ':' : '=')),
					scan_opens_data(scan, word) ? VALUE_LINE : VALUE_WORD);
	for (unsigned i = 0; i < operand.words_between; i++)
		value = scan_next_argument(scan, value.next);
	if (operand.words_between && text_after(value.text.start, REDACTED))
		return at; /* No other rule is to take the words between for the secret. */
	if (!attached && is_other_operand(&operand, value.text))
		return NULL;
	if (operand.separator) {
		const char *separator =
			memchr(value.text.start, operand.separator, range_length(value.text));
		if (!separator)
			return NULL;
		/* With an empty password, the user's name is the key. */
		if (separator + 1 < value.text.end)
			value.text.start = separator + 1;
		else if (!redact_looks_random(value.text, RANDOM_MIN))
			return NULL;
	}
	return scan_hide_value(scan, value, SECRET);
}

/* --password X */
const char *scan_hide_option_value(struct scan *scan, struct range word)
{
	enum secrecy secrecy = *word.start == '-' ? scan_rate_name(scan, word) : NOT_SECRET;

	if (secrecy == NOT_SECRET)
		return NULL;
	struct value value = scan_next_argument(scan, word.end);
	if (strncmp(value.text.start, "id=", 3) == 0 ||
	    (*value.text.start == '-' && !value.quoted &&
	     (value.text.start[1] == '-' || range_length(value.text) <= 3)))
		return NULL;
	return scan_hide_value(scan, value, secrecy);
}

/* Bearer X, IDENTIFIED BY 'X', config set api_key X, login NAME password X */
const char *scan_hide_after_keyword(struct scan *scan, struct range word)
{
	bool sql = redact_listed(" by ", word) && scan->sets_something;
	bool bearer = redact_listed(" bearer ", word);

	if (!sql && !bearer && !(scan->sets_something && redact_rate_name(word) == SECRET))
		return NULL;
	struct value value = scan_next_argument(scan, word.end);
	bool certain = scan->names_machine || memchr(word.start, '_', range_length(word)) ||
		       memchr(word.start, '.', range_length(word));
	if (*value.text.start == '-' ||
	    (!value.quoted && !redact_looks_random(value.text, PASSWORD_MIN) &&
	     (!certain || *value.text.start == '=')))
		return NULL;
	return scan_hide_value(scan, value, SECRET);
}

/* wpa_passphrase NETWORK X, poetry config http-basic.NAME USER X */
const char *scan_hide_second_operand(struct scan *scan, struct range word)
{
	if (!redact_listed(" wpa_passphrase ", word) && !text_after(word.start, "http-basic."))
		return NULL;
	struct value first = scan_next_argument(scan, word.end);
	return scan_hide_value(scan, scan_next_argument(scan, first.next), SECRET);
}

/* The last "@" of a login that goes on at `at`, or NULL. */
static const char *find_at_sign(const char *at)
{
	const char *found = NULL, *limit = at + LOGIN_MAX;

	for (; at < limit && *at && !is_one_of(*at, " \t\r\n'\"/;|"); at++)
		found = *at == '@' ? at : found;
	return found;
}

/* user:X@host, but not image:tag@sha256:digest or npm:package@1. */
static const char *hide_before_host(struct scan *scan, struct range user)
{
	const char *start = user.end + 1, *at_sign = find_at_sign(start);

	if (!at_sign || redact_listed(" mailto sip npm jsr from to cc author email ", user))
		return NULL;
	struct range host = { at_sign + 1, skip_name(at_sign + 1) };
	struct value password = { { start, at_sign }, at_sign };
	if (!range_length(host) || redact_listed(" sha256 sha512 ", host) ||
	    !(is_one_of(*host.end, ":/(") || redact_looks_random(password.text, PASSWORD_MIN)))
		return NULL;
	return scan_hide_value(scan, password, SECRET);
}

/* A login that is no URL: user:X@host, or Oracle's user/X@database. */
const char *scan_hide_login(struct scan *scan, struct range word)
{
	if (word.start > scan->start && is_one_of(word.start[-1], "/:@$"))
		return NULL;
	if (*word.end == ':')
		return hide_before_host(scan, word);
	if (*word.end != '/' || !scan->awaits_login ||
	    (word.start[-1] == '=' && !redact_listed(" userid ", scan->previous)))
		return NULL;
	struct value password = scan_read_value(scan, &scan->quoting, word.end + 1, VALUE_WORD);
	const char *at_sign = memrchr(password.text.start, '@', range_length(password.text));
	if (at_sign && !password.quoted)
		password.text.end = password.next = at_sign;
	scan->awaits_login = at_sign; /* rman takes several, each with its database. */
	return scan_hide_value(scan, password, SECRET);
}

/* echo X | sudo -S */
const char *scan_hide_piped(struct scan *scan, struct range word)
{
	if (*word.end != ' ' || !redact_listed(" echo printf ", word))
		return NULL;
	const char *limit = word.end + strnlen(word.end, PIPE_LOOK_MAX);
	const char *pipe = memchr(word.end, '|', (size_t)(limit - word.end));
	if (!pipe)
		return NULL;
	struct range reader = { pipe + 1, pipe + 1 };
	while (reader.end < limit && !is_one_of(*reader.end, "|;&\n"))
		reader.end++;
	if (!redact_program_reads_secret(reader))
		return NULL;
	struct value value = scan_next_argument(scan, word.end);
	while (range_length(value.text) && skip_blanks(value.next) < pipe)
		value = scan_next_argument(scan, value.next);
	return scan_hide_value(scan, value, SECRET);
}

/* sudo -S true <<< X */
const char *scan_hide_here_string(struct scan *scan, const char *at)
{
	struct range command = { at - scan->command > PIPE_LOOK_MAX ? at - PIPE_LOOK_MAX
								    : scan->command,
				 at };

	if (!redact_program_reads_secret(command))
		return NULL;
	return scan_hide_value(
		scan, scan_read_value(scan, &scan->quoting, skip_blanks(at + 3), VALUE_WORD),
		SECRET);
}
