#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && text_equal(text + length - tail, suffix);
}

static int by_bytes(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void text_sort_unique(struct strings *strings)
{
	size_t kept = 0;

	if (strings->count)
		qsort(strings->items, strings->count, sizeof *strings->items, by_bytes);
	VEC_EACH(text, strings)
		if (!kept || !text_equal(*text, strings->items[kept - 1]))
			strings->items[kept++] = *text;
	strings->count = kept;
}

bool text_is_among(const char *text, const struct strings *sorted)
{
	return sorted->count &&
	       bsearch(&text, sorted->items, sorted->count, sizeof *sorted->items, by_bytes);
}

uint64_t text_number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

size_t text_decode(const char *text, size_t length, uint32_t *code_point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	if (!length)
		return 0;
	uint32_t value = bytes[0];
	size_t size = value < 0x80 ? 1 : value < 0xc0 ? 0 : value < 0xe0 ? 2 : value < 0xf0 ? 3 : 4;
	if (!size || size > length || value > 0xf4)
		return 0;
	if (size > 1)
		value &= 0xffU >> (size + 1);
	for (size_t i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3fU);
	}
	if (value < smallest[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*code_point = value;
	return size;
}

const char *text_truncate(struct arena *arena, const char *text, size_t characters_max)
{
	static const char marker[] = "...[truncated]";
	size_t length = strlen(text), kept = 0, characters = 0;

	for (size_t at = 0; length > characters_max && at < length; characters++) {
		if (characters == characters_max - (sizeof marker - 1))
			kept = at;
		if (characters == characters_max)
			return arena_printf(arena, "%.*s%s", (int)kept, text, marker);
		uint32_t code_point = 0;
		size_t size = text_decode(text + at, length - at, &code_point);
		at += size ? size : 1;
	}
	return text;
}

/* Controls, and the invisible characters that break or reorder a line. */
static bool misleads(uint32_t code_point)
{
	static const struct {
		uint32_t first, last;
	} ranges[] = { { 0, 0x1f },	   { 0x7f, 0x9f },     { 0x61c, 0x61c },
		       { 0x200b, 0x200f }, { 0x2028, 0x202e }, { 0x2066, 0x2069 },
		       { 0xfeff, 0xfeff } };

	ARRAY_EACH(range, ranges)
		if (code_point <= range->last)
			return code_point >= range->first;
	return false;
}

void text_add_printable(struct buf *out, const char *text)
{
	for (const char *end = text + strlen(text); text < end;) {
		uint32_t code_point = 0;
		size_t size = text_decode(text, (size_t)(end - text), &code_point);
		if (size && !misleads(code_point))
			buf_add(out, text, size);
		else if (size > 1)
			buf_printf(out, "\\u%04x", code_point);
		else if (*text == '\n' || *text == '\t' || *text == '\r')
			buf_add_text(out, *text == '\n' ? "\\n" : *text == '\t' ? "\\t" : "\\r");
		else
			buf_printf(out, "\\x%02x", (unsigned char)*text);
		text += size ? size : 1;
	}
}

const char *text_printable(struct arena *arena, const char *text)
{
	AUTO_BUF struct buf out = { 0 };

	text_add_printable(&out, text);
	return arena_strdup(arena, buf_text(&out));
}

void text_add_shell_word(struct buf *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+%@:,./";
	size_t length = strspn(word, plain);

	/* "--name=value" is no assignment, so it can stay bare. */
	while (word[0] == '-' && word[length] == '=')
		length += 1 + strspn(word + length + 1, plain);
	if (length && !word[length]) {
		buf_add(out, word, length);
		return;
	}
	buf_add_char(out, '\'');
	for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
		buf_add(out, word, (size_t)(quote - word));
		buf_add_text(out, "'\\''");
	}
	buf_add_text(out, word);
	buf_add_char(out, '\'');
}

void text_add_shell_words(struct buf *out, const char *const *words)
{
	for (size_t i = 0; words[i]; i++) {
		if (i)
			buf_add_char(out, ' ');
		text_add_shell_word(out, words[i]);
	}
}

enum { COMPARED_MAX = 64 };

static size_t edit_distance(const char *a, const char *b)
{
	size_t row[COMPARED_MAX + 1], b_length = strnlen(b, COMPARED_MAX);

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < COMPARED_MAX; i++) {
		size_t diagonal = row[0]++;
		for (size_t j = 1; j <= b_length; j++) {
			bool same =
				tolower((unsigned char)a[i]) == tolower((unsigned char)b[j - 1]);
			size_t replaced = diagonal + !same, shifted = MIN(row[j], row[j - 1]) + 1;
			diagonal = row[j];
			row[j] = MIN(replaced, shifted);
		}
	}
	return row[b_length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	size_t distance = edit_distance(nearest->word, candidate);

	if (!nearest->best || distance < nearest->distance) {
		nearest->best = candidate;
		nearest->distance = distance;
	}
}
