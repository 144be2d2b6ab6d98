#include "store/seal_line.h"

#include <sodium.h>
#include <string.h>

#include "base/array.h"
#include "base/json_read.h"

/* The signature covers the line up to this. */
#define SIGNATURE_START ",\"signature\":\""

enum {
	SEAL_VERSION = 1,
	SIGNATURE_DIGITS = 2 * crypto_sign_BYTES,
	UNSIGNED_BYTES = sizeof SIGNATURE_START - 1 + SIGNATURE_DIGITS + sizeof "\"}" - 1,
	BASE64 = sodium_base64_VARIANT_ORIGINAL,
};

static const struct text_member {
	char key[12];
	size_t field;
} text_members[] = {
	{ "previous", offsetof(struct seal, previous) },
	{ "timestamp", offsetof(struct seal, timestamp) },
	{ "key", offsetof(struct seal, fingerprint) },
	{ "file", offsetof(struct seal, file) },
	{ "after", offsetof(struct seal, after) },
	{ "sha256", offsetof(struct seal, sha256) },
};

void seal_format(const struct seal *seal, const struct key *key, struct buf *out)
{
	char marks[sodium_base64_ENCODED_LEN(sizeof seal->marks, BASE64)];
	unsigned char signature[crypto_sign_BYTES];
	char digits[SIGNATURE_DIGITS + 1];
	struct json_writer json = { .out = out };
	size_t start = out->length;

	json_open_object(&json, NULL);
	json_put_integer(&json, "seal_version", SEAL_VERSION);
	ARRAY_EACH(member, text_members)
		json_put_string(&json, member->key,
				*(const char *const *)((const char *)seal + member->field));
	json_put_integer(&json, "first_line", (int64_t)seal->first_line);
	json_put_string(&json, "marks",
			sodium_bin2base64(marks, sizeof marks, (const unsigned char *)seal->marks,
					  seal->records * SEAL_MARK_BYTES, BASE64));
	crypto_sign_detached(signature, NULL, (const unsigned char *)out->data + start,
			     out->length - start, key->secret);
	buf_printf(out, SIGNATURE_START "%s\"}\n",
		   sodium_bin2hex(digits, sizeof digits, signature, sizeof signature));
}

int seal_parse(struct arena *arena, const char *line, size_t length, struct seal *seal,
	       struct error *err)
{
	AUTO_JSON cJSON *object = json_parse(line, length, err);
	const char *marks = json_member_string(object, "marks");
	double first_line = cJSON_GetNumberValue(json_member(object, "first_line"));
	size_t mark_bytes = 0;

	error_clear(err);
	if (cJSON_GetNumberValue(json_member(object, "seal_version")) > SEAL_VERSION)
		return fail(err, 0, "a newer version made this seal");
	bool sound = marks && first_line >= 1 && first_line < 0x1p53 && length > UNSIGNED_BYTES &&
		     memcmp(line + length - UNSIGNED_BYTES, SIGNATURE_START,
			    sizeof SIGNATURE_START - 1) == 0 &&
		     sodium_base642bin((unsigned char *)seal->marks, sizeof seal->marks, marks,
				       strlen(marks), NULL, &mark_bytes, NULL, BASE64) == 0;
	ARRAY_EACH(member, text_members) {
		const char *text = json_member_string(object, member->key);
		sound = sound && text;
		*(const char **)((char *)seal + member->field) =
			arena_strdup(arena, text ? text : "");
	}
	if (!sound)
		return fail(err, 0, "this seal is damaged");
	seal->first_line = (uint64_t)first_line;
	seal->records = mark_bytes / SEAL_MARK_BYTES;
	return 0;
}

bool seal_is_signed_by(const char *line, size_t length, const struct key *key)
{
	unsigned char signature[crypto_sign_BYTES];
	size_t signed_length = length - UNSIGNED_BYTES;

	return sodium_hex2bin(signature, sizeof signature,
			      line + signed_length + sizeof SIGNATURE_START - 1, SIGNATURE_DIGITS,
			      NULL, NULL, NULL) == 0 &&
	       crypto_sign_verify_detached(signature, (const unsigned char *)line, signed_length,
					   key->public) == 0;
}
