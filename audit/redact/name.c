/* Which names announce a secret, going by their parts: DB_PASSWORD, x-api-key, authToken. */
#include "audit/redact/text.h"

enum { WORD_MAX = 32, NAME_MAX_BYTES = 128 };

/* A part that ends in one of these names a secret: PGPASSWORD, authtoken. */
static const char secret_endings[] =
	" password passwd passphrase passcode secret token apikey accesskey secretkey privatekey"
	" privkey authkey masterkey credential credentials ";
static const char secret_parts[] = " creds authorization bearer mnemonic psk passwords ";
/* These name a secret only as the last part. */
static const char secret_last_parts[] = " pass pwd pw pin pat jwt cookie otp totp sshpass storepass"
					" keypass srcstorepass deststorepass requirepass masterauth"
					" dbpass rootpw bindpw ";
static const char doubtful_last_parts[] = " key keys auth sig signature session sessionid sid"
					  " phpsessid jsessionid code salt pepper seed secrets"
					  " tokens hmac sas ";
static const char secret_keys[] =
	" api access secret private priv auth master encryption encrypt signing license licence app"
	" application account client admin service subscription session deploy shared storage"
	" consumer crypto aes hmac jwt webhook role unseal preshared functions ";
static const char open_keys[] = " public pub publishable sort primary foreign partition cache hash"
				" range row object config idempotency gpg host prefix meta hot s3"
				" project issue ";
/* A last part that makes the name say something about a secret. */
static const char descriptions[] =
	" file files filename path dir directory folder name names id ids arn ref url uri endpoint"
	" host port user username type kind format method mode provider helper backend store source"
	" command cmd program stdin fd env var length len size limit count max min budget usage ttl"
	" timeout expiry expires expiration lifetime age days policy prompt field label prefix"
	" enabled disabled required authentication sock socket scope audience issuer algorithm"
	" version index pattern regex list py js ts go rs c h rb java sh md txt json yaml yml toml ";
/* A first part that makes the name a switch or a quantity. */
static const char switches[] =
	" no ask with without use skip show hide prompt is has enable disable"
	" allow require max min num eos bos pad unk ";

/* Writes " word ". */
static bool lower(char out[static WORD_MAX + 3], struct range word)
{
	size_t length = range_length(word);

	if (!length || length > WORD_MAX)
		return false;
	for (size_t i = 0; i < length; i++)
		out[i + 1] = (char)(word.start[i] + (is_upper(word.start[i]) ? 'a' - 'A' : 0));
	out[0] = out[length + 1] = ' ';
	out[length + 2] = '\0';
	return true;
}

bool redact_listed(const char *list, struct range word)
{
	char lowered[WORD_MAX + 3];

	return lower(lowered, word) && strstr(list, lowered + 1) && strstr(list, lowered);
}

static bool has_secret_ending(struct range part)
{
	enum { SHORTEST = sizeof "token" - 1, LONGEST = sizeof "credentials" - 1 };

	/* Most parts differ from every ending within their last letters. */
	for (size_t length = SHORTEST; length <= LONGEST && length <= range_length(part);
	     length++) {
		char lowered[WORD_MAX + 3];
		if (!lower(lowered, (struct range){ part.end - length, part.end }) ||
		    !strstr(secret_endings, lowered + 1))
			return false;
		if (strstr(secret_endings, lowered))
			return true;
	}
	return false;
}

/* The next run of letters, cut where camelCase starts a word. Empty at the end. */
static struct range next_part(const char *at, const char *end)
{
	while (at < end && !is_lower(*at) && !is_upper(*at))
		at++;
	struct range part = { at, at };
	while (part.end < end && is_upper(*part.end))
		part.end++;
	if (range_length(part) > 1 && part.end < end && is_lower(*part.end)) {
		part.end--; /* APIKey */
		return part;
	}
	while (part.end < end && is_lower(*part.end))
		part.end++;
	return part;
}

static enum secrecy rate_ending(struct range name, struct range before, struct range last)
{
	/* In capitals, as variables are written, any STRIPE_KEY or REGISTRY_AUTH is one. */
	bool variable = is_upper(last.end[-1]) && is_upper(*name.start);
	bool auth = redact_listed(" auth --auth _auth npm_config__auth sonar.login -dsonar.login ",
				  name);

	if (auth || redact_listed(secret_last_parts, last))
		return SECRET;
	if (!redact_listed(doubtful_last_parts, last) || redact_listed(open_keys, before))
		return NOT_SECRET;
	if (variable && redact_listed(" key auth salt pepper ", last))
		return SECRET;
	return SECRET_IF_RANDOM;
}

enum secrecy redact_rate_name(struct range name)
{
	struct range before = { 0 }, last = { 0 };
	bool secret = false;

	if (range_length(name) > NAME_MAX_BYTES)
		name.start = name.end - NAME_MAX_BYTES;
	struct range first = next_part(name.start, name.end);
	for (struct range part = first; range_length(part); part = next_part(part.end, name.end)) {
		before = last;
		last = part;
		secret = secret || has_secret_ending(part) || redact_listed(secret_parts, part) ||
			 (redact_listed(" key keys ", part) && redact_listed(secret_keys, before));
	}
	if (!last.start)
		return NOT_SECRET;
	enum secrecy secrecy = secret ? SECRET : rate_ending(name, before, last);
	if (secrecy == NOT_SECRET)
		return NOT_SECRET;
	if (redact_listed(descriptions, last)) /* Vault's secret_id is the secret itself. */
		return redact_listed(" id ", last) ? SECRET_IF_RANDOM : NOT_SECRET;
	return redact_listed(switches, first) ? SECRET_IF_RANDOM : secrecy;
}
