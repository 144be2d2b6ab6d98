/* Reads binary messages. Reading past the end yields zeros and marks the cursor as failed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
	const char *at;
	size_t left;
	bool failed;
};

/* What a parser makes of the bytes that have arrived so far. */
enum parsed { PARSED_PARTLY, PARSED_WHOLE, PARSED_MALFORMED };

/* The next `length` bytes, as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *cursor, size_t length)
{
	struct cursor part = { cursor->at, length };

	if (cursor->failed || length > cursor->left) {
		cursor->failed = true;
		cursor->left = 0;
		return *cursor;
	}
	cursor->at += length;
	cursor->left -= length;
	return part;
}

/* A big-endian number of up to four bytes. */
static inline uint32_t cursor_number(struct cursor *cursor, size_t bytes)
{
	struct cursor part = cursor_take(cursor, bytes);
	uint32_t number = 0;

	for (size_t i = 0; i < part.left; i++)
		number = number << 8 | (uint8_t)part.at[i];
	return number;
}

/* A field that its length, in so many bytes, precedes. */
static inline struct cursor cursor_field(struct cursor *cursor, size_t length_bytes)
{
	return cursor_take(cursor, cursor_number(cursor, length_bytes));
}
