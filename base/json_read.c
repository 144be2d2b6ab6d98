#include "base/json_read.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json_library.h"
#include "base/text.h"

static const char *find_nul(const char *text, size_t length)
{
	const char *end = text + length;

	for (const char *at = text; end - at > 5 && (at = memchr(at, '\\', (size_t)(end - at - 5)));
	     at += 2)
		if (memcmp(at, "\\u0000", 6) == 0)
			return at;
	return memchr(text, '\0', length);
}

static size_t line_of(const char *text, const char *at)
{
	size_t line = 1;

	for (; text < at; text++)
		line += *text == '\n';
	return line;
}

cJSON *json_parse(const char *text, size_t length, struct error *err)
{
	const char *end = length ? find_nul(text, length) : NULL;

	if (end) {
		error_add(err, 0, "the JSON has a NUL character on line %zu", line_of(text, end));
		return NULL;
	}
	json_library_load();
	end = text;
	cJSON *value = cJSON_ParseWithLengthOpts(text, length, &end, false);
	while (value && end < text + length && strchr(" \t\r\n", *end))
		end++;
	if (value && end == text + length)
		return value;
	cJSON_Delete(value);
	error_add(err, 0, "invalid JSON on line %zu, at byte %zu", line_of(text, end),
		  (size_t)(end - text) + 1);
	return NULL;
}

/* The UTF-16 unit that the escape at `at` spells, or -1. */
static long escaped_unit(const char *at)
{
	char digits[5] = "";

	if (!text_after(at, "\\u"))
		return -1;
	memcpy(digits, at + 2, strnlen(at + 2, 4));
	return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

cJSON *json_parse_lossy(const char *text, size_t length, struct error *err)
{
	enum { ESCAPE = sizeof "\\u0000" - 1, HALF_MASK = 0xfc00, HIGH = 0xd800, LOW = 0xdc00 };
	AUTO_BUF struct buf copy = { 0 };
	cJSON *value = json_parse(text, length, err);

	if (value)
		return value;
	error_clear(err);
	buf_add(&copy, text, length);
	for (char *at = copy.data; (at = strchr(at, '\\')) && at[1]; at += 2) {
		long unit = escaped_unit(at), half = unit & HALF_MASK;
		if (half == HIGH && (escaped_unit(at + ESCAPE) & HALF_MASK) == LOW)
			at += ESCAPE;
		else if (unit == 0 || half == HIGH || half == LOW)
			memcpy(at, (char[ESCAPE]){ "\\ufffd" }, ESCAPE);
	}
	return json_parse(copy.data, copy.length, err);
}

cJSON *json_member(const cJSON *object, const char *key)
{
	cJSON *found = NULL;

	for (cJSON *member = cJSON_IsObject(object) ? object->child : NULL; member;
	     member = member->next)
		if (member->string[0] == key[0] && text_equal(member->string, key))
			found = member;
	return found;
}

const char *json_member_string(const cJSON *object, const char *key)
{
	return cJSON_GetStringValue(json_member(object, key));
}

/* The shortest spelling that reads back as the same number. */
static void put_number(struct json_writer *json, const char *key, double number)
{
	char text[32] = "null";

	for (int digits = 15; isfinite(number) && digits <= 17; digits++) {
		snprintf(text, sizeof text, "%.*g", digits, number);
		if (strtod(text, NULL) == number)
			break;
	}
	json_put_raw(json, key, text);
}

void json_put_value(struct json_writer *json, const char *key, const cJSON *value)
{
	bool object = cJSON_IsObject(value);

	if (object || cJSON_IsArray(value)) {
		(object ? json_open_object : json_open_array)(json, key);
		for (const cJSON *item = value->child; item; item = item->next)
			json_put_value(json, object ? item->string : NULL, item);
		(object ? json_close_object : json_close_array)(json);
	} else if (cJSON_IsNumber(value)) {
		put_number(json, key, value->valuedouble);
	} else if (cJSON_IsBool(value)) {
		json_put_bool(json, key, cJSON_IsTrue(value));
	} else {
		json_put_string(json, key, cJSON_GetStringValue(value));
	}
}
