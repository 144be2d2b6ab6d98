/* One seal: a signed line that vouches for a run of lines in one file of the journal. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "store/keys.h"

enum { SEAL_RECORDS_MAX = 4096, SEAL_MARK_BYTES = 4 };

struct seal {
	const char *previous; /* The digest of the seal before, or "". */
	const char *timestamp, *fingerprint;
	/* The file's name then, and the name of the one before it, or "". */
	const char *file, *after;
	uint64_t first_line, records;
	const char *sha256; /* Of those lines. */
	/* A short hash of each, which tells the place of a change. */
	unsigned char marks[SEAL_RECORDS_MAX][SEAL_MARK_BYTES];
};

/* Appends the signed line, with its newline. */
void seal_format(const struct seal *seal, const struct key *key, struct buf *out);
/* Fails unless the line has a seal's form. The strings are copied to the arena. */
int seal_parse(struct arena *arena, const char *line, size_t length, struct seal *seal,
	       struct error *err);
/* For a line that seal_parse() has accepted. */
bool seal_is_signed_by(const char *line, size_t length, const struct key *key);
