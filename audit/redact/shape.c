/* Secrets that show by their form, whatever stands before them. */
#include "audit/redact/text.h"
#include "base/text.h"

/* Bounds each look ahead that may find nothing, which keeps the whole scan linear. */
enum { URL_PART_MAX = 1024, TOKEN_MIN = 16 };

static const struct vendor {
	char prefix[19];
	unsigned char least; /* How many bytes follow. */
} vendors[] = {
	{ "ghp_", 20 },	     { "gho_", 20 },	    { "ghu_", 20 },
	{ "ghs_", 20 },	     { "ghr_", 20 },	    { "github_pat_", 20 },
	{ "glpat-", 16 },    { "gldt-", 16 },	    { "glrt-", 16 },
	{ "glptt-", 16 },    { "glsa_", 20 },	    { "glc_", 20 },
	{ "sk-", 20 },	     { "sk_live_", 10 },    { "sk_test_", 10 },
	{ "rk_live_", 10 },  { "rk_test_", 10 },    { "whsec_", 20 },
	{ "xoxb-", 12 },     { "xoxp-", 12 },	    { "xoxa-", 12 },
	{ "xoxr-", 12 },     { "xoxs-", 12 },	    { "xoxe-", 12 },
	{ "xoxc-", 12 },     { "xapp-", 12 },	    { "AKIA", 16 },
	{ "ASIA", 16 },	     { "AIza", 30 },	    { "ya29.", 20 },
	{ "GOCSPX-", 20 },   { "npm_", 30 },	    { "pypi-", 40 },
	{ "rubygems_", 40 }, { "hf_", 30 },	    { "gsk_", 30 },
	{ "xai-", 40 },	     { "pplx-", 30 },	    { "r8_", 30 },
	{ "nvapi-", 30 },    { "SG.", 40 },	    { "dop_v1_", 40 },
	{ "doo_v1_", 40 },   { "dckr_pat_", 20 },   { "shpat_", 30 },
	{ "shpss_", 30 },    { "sq0atp-", 20 },	    { "sq0csp-", 20 },
	{ "hvs.", 20 },	     { "hvb.", 20 },	    { "dapi", 32 },
	{ "lin_api_", 30 },  { "ntn_", 30 },	    { "sbp_", 30 },
	{ "sntrys_", 30 },   { "sntryu_", 30 },	    { "tskey-", 20 },
	{ "PMAK-", 40 },     { "ATATT", 40 },	    { "dp.pt.", 30 },
	{ "dp.st.", 30 },    { "pul-", 40 },	    { "figd_", 30 },
	{ "LTAI", 12 },	     { "pscale_tkn_", 20 }, { "AGE-SECRET-KEY-1", 40 },
};

static const char webhooks[][32] = {
	"hooks.slack.com/services/", "hooks.slack.com/workflows/",   "hooks.slack.com/triggers/",
	"discord.com/api/webhooks/", "discordapp.com/api/webhooks/", "api.telegram.org/bot",
	"hooks.zapier.com/hooks/",
};

bool redact_looks_random(struct range value, size_t least_length)
{
	bool letter = false, digit = false;

	for (const char *at = value.start; at < value.end; at++) {
		if (*at == ' ' || (*at == '.' && value.end - at <= 5))
			return false;
		letter = letter || is_lower(*at) || is_upper(*at);
		digit = digit || is_digit(*at);
	}
	return letter && digit && range_length(value) >= least_length;
}

static bool is_path(struct range value)
{
	const char *at = value.start;

	if (text_after(at, "~/") || text_after(at, "./") || text_after(at, "../"))
		return true;
	return *at == '/' &&
	       redact_listed(" etc home root run tmp var dev usr opt srv mnt proc path work"
			     " workspace app data secrets ",
			     (struct range){ at + 1, skip_name(at + 1) });
}

bool redact_is_placeholder(struct range value)
{
	size_t length = range_length(value);

	return !length || (length == 1 && is_digit(*value.start)) || is_path(value) ||
	       redact_listed(" true false yes no on off none null nil undefined str string - "
			     "<redacted> ",
			     value);
}

/* Generated, and not words joined by dashes: sk-learn-compatible-estimators. */
static bool is_token_body(struct range body, size_t least_length)
{
	size_t run = 0;

	if (range_length(body) < least_length)
		return false;
	for (const char *at = body.start; at < body.end && at < body.start + 64 && run < 20; at++) {
		run = is_alnum(*at) ? run + 1 : 0;
		if (run >= 8 && (is_digit(*at) || is_upper(*at) || is_digit(at[-1])))
			return true;
	}
	return run == 20;
}

static bool is_jwt(struct range word)
{
	const char *dot =
		text_after(word.start, "eyJ") ? memchr(word.start, '.', range_length(word)) : 0;

	return dot && dot - word.start >= 10 && memchr(dot + 1, '.', (size_t)(word.end - dot - 1));
}

static bool starts_token(struct range word)
{
	if (range_length(word) > URL_PART_MAX && text_after(word.start, "eyJ"))
		return true;
	if (range_length(word) > URL_PART_MAX)
		word.end = word.start + URL_PART_MAX;
	ARRAY_EACH(vendor, vendors) {
		const char *body = *word.start == *vendor->prefix
					   ? text_after(word.start, vendor->prefix)
					   : NULL;
		if (body && is_token_body((struct range){ body, word.end }, vendor->least))
			return true;
	}
	return is_jwt(word);
}

struct range redact_find_token(struct range word)
{
	for (const char *at = word.start; word.end - at >= TOKEN_MIN; at++) {
		/* It may follow an option's letter, an escape's or a joint: -tX, %3DX, v-X. */
		bool boundary = at - word.start <= 2 || !is_alnum(at[-1]);
		bool within_word = at > word.start && is_alnum(at[-1]) && text_after(at, "sk-");
		if (boundary && !within_word && starts_token((struct range){ at, word.end }))
			return (struct range){ at, word.end };
	}
	return (struct range){ 0 };
}

struct range redact_find_private_key(struct range word, const char *end)
{
	static const char begin[] = "-----BEGIN";
	enum { LABEL_MAX = 48 };

	if (range_length(word) < sizeof begin - 1 ||
	    !text_after(word.end - (sizeof begin - 1), begin))
		return (struct range){ 0 };
	const char *label_end = memmem(word.end, strnlen(word.end, LABEL_MAX), "-----", 5);
	if (!label_end || !memmem(word.end, (size_t)(label_end - word.end), "PRIVATE KEY", 11))
		return (struct range){ 0 };

	/* Without its last line, a key ends with the last thing that could be part of it. */
	struct range key = { word.end - (sizeof begin - 1), label_end + 5 };
	size_t run = 0;
	bool has_body = false;
	for (const char *at = key.end; at < end; at++) {
		if (text_after(at, "-----END")) {
			label_end = memmem(at + 5, strnlen(at + 5, LABEL_MAX), "-----", 5);
			return (struct range){ key.start, label_end ? label_end + 5 : at };
		}
		bool base64 = is_alnum(*at) || is_one_of(*at, "+/=");
		run = base64 ? run + 1 : 0;
		has_body = has_body || run >= TOKEN_MIN;
		if (run >= TOKEN_MIN)
			key.end = at + 1;
		if (text_after(at, begin) ||
		    (!base64 && *at && !is_one_of(*at, " \t\r\n\\:,.-'\"()")))
			break;
	}
	return has_body ? key : (struct range){ 0 };
}

static const char *url_end(const char *at)
{
	const char *limit = at + strnlen(at, URL_PART_MAX);

	while (at < limit && !is_one_of(*at, " \t\r\n'\"`<>") && !text_after(at, "://"))
		at++;
	return at;
}

struct range redact_find_in_url(const char *authority)
{
	const char *end = url_end(authority), *colon = NULL, *at_sign = NULL;

	ARRAY_EACH(webhook, webhooks)
		if (text_after(authority, *webhook))
			return (struct range){ text_after(authority, *webhook), end };
	for (const char *at = authority; at < end; at++) {
		if (*at == ':' && !colon)
			colon = at;
		if (*at == '@')
			at_sign = at;
		if (!is_one_of(*at, "/?#,"))
			continue;
		/* People leave these unescaped in passwords. A port tells that there is none. */
		if (!colon || at_sign || *authority == '[' || colon[1] == '$' ||
		    colon + 1 + strspn(colon + 1, "0123456789") == at)
			break;
	}
	if (!at_sign)
		return (struct range){ 0 };
	struct range user = { authority, colon && colon < at_sign ? colon : at_sign };
	bool alone = user.end == at_sign; /* Such a name is often the token itself. */
	if (redact_looks_random(user, alone ? RANDOM_MIN : 20) ||
	    range_length(redact_find_token(user)))
		return (struct range){ authority, at_sign };
	return (struct range){ user.end + (user.end < at_sign), at_sign };
}
