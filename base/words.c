#include "base/words.h"

#include <string.h>

struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

bool span_is(struct span span, const char *text)
{
	return strncmp(text, span.text, span.length) == 0 && !text[span.length];
}

bool span_next(const char **rest, const char *separators, struct span *span)
{
	span->text = *rest + strspn(*rest, separators);
	span->length = strcspn(span->text, separators);
	*rest = span->text + span->length;
	return span->length;
}

/* span_next() for the one separator of our lists, without its cost for each short word. */
static bool next_word(const char **rest, struct span *word)
{
	const char *end = word->text = *rest;

	while (*end && *end != ' ')
		end++;
	word->length = (size_t)(end - word->text);
	*rest = end + (*end == ' ');
	return word->length;
}

int words_index(const char *list, struct span word)
{
	struct span item;

	for (int index = 0; next_word(&list, &item); index++)
		if (item.length == word.length && memcmp(item.text, word.text, word.length) == 0)
			return index;
	return -1;
}

bool words_have(const char *list, const char *word)
{
	return words_index(list, span_of(word)) >= 0;
}

struct span words_at(const char *list, unsigned index)
{
	struct span item;

	while (next_word(&list, &item) && index--)
		;
	return item;
}

bool words_match(const char *patterns, struct span text)
{
	for (struct span pattern; next_word(&patterns, &pattern);)
		if (pattern_match(pattern, text))
			return true;
	return false;
}

bool pattern_match(struct span pattern, struct span text)
{
	/* Only the latest star is ever tried again, which bounds the work by the two lengths. */
	size_t p = 0, t = 0, after_star = 0, star_end = 0;

	while (t < text.length) {
		char wanted = (char)(p < pattern.length ? pattern.text[p] : 0);
		if (wanted == '*') {
			after_star = ++p;
			star_end = t;
		} else if (wanted == '?') {
			p++;
			while (++t < text.length && (text.text[t] & 0xc0) == 0x80)
				;
		} else if (wanted == text.text[t]) {
			p++;
			t++;
		} else if (after_star) {
			p = after_star;
			t = ++star_end;
		} else {
			return false;
		}
	}
	while (p < pattern.length && pattern.text[p] == '*')
		p++;
	return p == pattern.length;
}
