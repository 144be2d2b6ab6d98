/* A chain of signed digests over the journal, which shows later changes to what it covers. */
#pragma once

#include "base/digest.h"
#include "store/seal_line.h"
#include "store/store.h"

struct seal_report {
	uint64_t intact, expired; /* Sealed records: checked, and removed by retention. */
	uint64_t recent; /* Records that no seal covered. */
	struct digest last; /* Of the newest seal, and so of the chain; "" if there is none. */
};

/*
 * Fails, naming the place, unless all that was sealed is as it was. With `expected`, the chain must
 * also have a seal with that digest.
 */
int seal_verify(const struct store *store, const char *keys_directory, const char *expected,
		struct seal_report *report, struct error *err);

/* Verifies, and then seals the recent records. */
int seal_journal(const struct store *store, const char *keys_directory, const struct key *key,
		 struct seal_report *report, struct error *err);
