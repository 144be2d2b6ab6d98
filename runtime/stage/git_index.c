#include "runtime/stage/git_index.h"

#include "base/cursor.h"
#include "base/words.h"

enum {
	SIGNATURE = 0x44495243, /* "DIRC" */
	STAT_BYTES = 40,
	MODE_OFFSET = 24,
	EXTENDED_FLAG = 0x4000,
};

static void add_entry(struct cursor *cursor, uint32_t version, size_t id_bytes, struct buf *out)
{
	const char *entry = cursor->at;

	cursor_take(cursor, STAT_BYTES + id_bytes);
	if (cursor_number(cursor, 2) & EXTENDED_FLAG)
		cursor_take(cursor, 2);
	/* Version 4 starts a name with a number: how much of the previous one to drop. */
	while (version == 4 && (cursor_number(cursor, 1) & 0x80))
		;
	while (cursor_number(cursor, 1))
		;
	if (cursor->failed)
		return;
	size_t length = (size_t)(cursor->at - entry);
	buf_add(out, entry + MODE_OFFSET, 4);
	buf_add(out, entry + STAT_BYTES, length - STAT_BYTES);
	cursor_take(cursor, version == 4 ? 0 : -length % 8);
}

static void add_extension(struct cursor *cursor, struct buf *out)
{
	struct cursor name = cursor_take(cursor, 4);

	cursor_field(cursor, 4);
	if (words_index("TREE UNTR FSMN EOIE IEOT", (struct span){ name.at, name.left }) < 0)
		buf_add(out, name.at, (size_t)(cursor->at - name.at));
}

static bool add_index(const char *bytes, size_t length, size_t id_bytes, struct buf *out)
{
	/* It ends in a checksum. */
	struct cursor cursor = { bytes, length > id_bytes ? length - id_bytes : 0 };
	uint32_t signature = cursor_number(&cursor, 4), version = cursor_number(&cursor, 4);
	uint32_t entries = cursor_number(&cursor, 4);

	if (signature != SIGNATURE || version < 2 || version > 4)
		return false;
	buf_set_length(out, 0);
	buf_add(out, bytes, (size_t)(cursor.at - bytes));
	for (; entries && !cursor.failed; entries--)
		add_entry(&cursor, version, id_bytes, out);
	while (cursor.left)
		add_extension(&cursor, out);
	return !cursor.failed;
}

bool git_index_meaning(const void *bytes, size_t length, struct buf *out)
{
	/* The file does not say whether its ids are SHA-1 or SHA-256, but only one will fit. */
	return add_index(bytes, length, 20, out) || add_index(bytes, length, 32, out);
}
