#include "store/seal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sodium.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "store/event.h"
#include "store/lock.h"

enum { LOCK_PATIENCE_MS = 60000, NAME_MAX_BYTES = 255 };

/* The seals and the journal, read side by side. */
struct walk {
	const struct store *store;
	const char *keys_directory;
	struct seal_report *report;
	struct key key; /* The public key last used. */
	struct journal_reader reader;
	size_t files_entered;
	uint64_t lines_read; /* In the file being read. */
	struct buf expired_through;
	bool in_expired_file;
};

static void end_walk(struct walk *walk)
{
	journal_close(&walk->reader);
	buf_free(&walk->expired_through);
}
#define AUTO_WALK __attribute__((cleanup(end_walk)))

static struct journal seals_of(const struct store *store)
{
	return (struct journal){ .dir_fd = store->journal.dir_fd,
				 .path = STORE_SEALS,
				 .sync = true };
}

/* Digests up to `limit` lines into `seal`: a mark is the start of its line's SHA-256. */
static int digest_lines(struct walk *walk, uint64_t limit, struct seal *seal, struct digest *whole,
			struct error *err)
{
	AUTO_BUF struct buf hashes = { 0 };
	struct journal_line line;
	int more = 0;

	seal->first_line = walk->lines_read + 1;
	for (seal->records = 0;
	     seal->records < limit && (more = journal_next_line(&walk->reader, &line, err)) > 0;
	     seal->records++) {
		unsigned char hash[crypto_hash_sha256_BYTES];
		crypto_hash_sha256(hash, (const unsigned char *)line.text, line.length);
		memcpy(seal->marks[seal->records], hash, SEAL_MARK_BYTES);
		buf_add(&hashes, hash, sizeof hash);
	}
	walk->lines_read += seal->records;
	*whole = digest_of(buf_text(&hashes), hashes.length);
	return more < 0 ? -1 : 0;
}

static int enter_next_file(struct walk *walk, struct error *err)
{
	walk->lines_read = 0;
	walk->files_entered++;
	return journal_next_file(&walk->reader, err);
}

/* Rotated files sort by name, and the live one comes last. */
static bool is_later(const char *file, const char *rotated)
{
	return text_equal(file, STORE_JOURNAL) || strcmp(file, rotated) > 0;
}

/* A file that was live when it was sealed is now the first one after its predecessor. */
static bool has_expired(const struct walk *walk, const struct seal *seal, const char *next)
{
	const char *through = buf_text(&walk->expired_through);

	if (walk->files_entered || (next && !is_later(next, through)))
		return false;
	return text_equal(seal->file, STORE_JOURNAL) ? strcmp(through, seal->after) > 0
						     : !is_later(seal->file, through);
}

static int find_file(struct walk *walk, const struct seal *seal, struct error *err)
{
	const struct strings *paths = &walk->reader.paths;
	const char *next =
		walk->files_entered < paths->count ? paths->items[walk->files_entered] : NULL;
	struct journal_line extra;

	if (journal_next_line(&walk->reader, &extra, err) > 0)
		return fail(err, 0, "%s, line %" PRIu64 ": a record was put among sealed ones",
			    walk->reader.path, walk->lines_read + 1);
	if ((walk->in_expired_file = has_expired(walk, seal, next)))
		return 0;
	if (next && !is_later(next, seal->after))
		return fail(err, 0, "%s: this file was put among sealed ones", next);
	bool named = !text_equal(seal->file, STORE_JOURNAL);
	if (!next || (named && !text_equal(next, seal->file)))
		return fail(err, 0, "%s: this file was removed, with records sealed at %s",
			    seal->file, seal->timestamp);
	return enter_next_file(walk, err);
}

static int check_records(struct walk *walk, const struct seal *seal, struct error *err)
{
	struct digest whole;
	struct seal now;
	uint64_t same = 0;

	if (seal->first_line == 1 && find_file(walk, seal, err) < 0)
		return -1;
	if (walk->in_expired_file) {
		walk->report->expired += seal->records;
		return 0;
	}
	if (digest_lines(walk, seal->records, &now, &whole, err) < 0)
		return -1;
	if (text_equal(whole.hex, seal->sha256)) {
		walk->report->intact += seal->records;
		return 0;
	}
	while (same < now.records &&
	       memcmp(now.marks[same], seal->marks[same], SEAL_MARK_BYTES) == 0)
		same++;
	if (same == seal->records) /* Marks are short enough to be forged. */
		return fail(err, 0, "%s, lines %" PRIu64 " to %" PRIu64 ": a record was changed",
			    walk->reader.path, now.first_line, walk->lines_read);
	return fail(err, 0, "%s, line %" PRIu64 ": the record sealed at %s was %s",
		    walk->reader.path, now.first_line + same, seal->timestamp,
		    same == now.records ? "removed" : "changed or removed");
}

static int check_seal(struct walk *walk, const struct seal *seal, struct journal_line line,
		      struct error *err)
{
	if (!text_equal(walk->key.fingerprint, seal->fingerprint) &&
	    keys_find(walk->keys_directory, seal->fingerprint, &walk->key, err) < 0)
		return -1;
	if (!*walk->key.fingerprint || !seal_is_signed_by(line.text, line.length, &walk->key))
		return fail(err, 0, "this seal's signature is wrong");
	if (!text_equal(seal->previous, walk->report->last.hex))
		return fail(err, 0, "the seal before this one was changed or removed");
	walk->report->last = digest_of(line.text, line.length);
	return 0;
}

static int start_walk(struct walk *walk, struct error *err)
{
	const struct journal *journal = &walk->store->journal;
	struct error ignored = { 0 };

	*walk->report = (struct seal_report){ 0 };
	if (journal_open(journal, &walk->reader, err) < 0)
		return -1;
	file_read(journal->dir_fd, STORE_EXPIRED, NAME_MAX_BYTES, &walk->expired_through, &ignored);
	return 0;
}

/* Leaves the journal's reader just past the last sealed record. */
static int check_chain(struct walk *walk, const char *expected, struct error *err)
{
	const struct journal seals = seals_of(walk->store);
	AUTO_JOURNAL_READER struct journal_reader reader = { 0 };
	struct error torn = { 0 }; /* Harmless if the chain goes on past it. */
	uint64_t number = 0;
	int more = 0;

	if (journal_open(&seals, &reader, err) < 0 || start_walk(walk, err) < 0)
		return -1;
	for (struct journal_line line; (more = journal_read(&reader, &line, err)) > 0;) {
		AUTO_ARENA struct arena arena = { 0 };
		struct seal seal;
		number++;
		if (seal_parse(&arena, line.text, line.length, &seal, &torn) < 0)
			continue;
		if (check_seal(walk, &seal, line, err) < 0)
			return fail(err, 0, STORE_SEALS ", line %" PRIu64, number);
		if (check_records(walk, &seal, err) < 0)
			return -1;
		if (expected && text_equal(expected, walk->report->last.hex))
			expected = NULL;
	}
	if (more == 0 && *torn.text)
		return fail(err, 0, STORE_SEALS ", line %" PRIu64 ": %s", number, torn.text);
	if (more == 0 && expected)
		return fail(err, 0, STORE_SEALS ": the seal %s is not there", expected);
	return more;
}

int seal_verify(const struct store *store, const char *keys_directory, const char *expected,
		struct seal_report *report, struct error *err)
{
	AUTO_WALK struct walk walk = { store, keys_directory, report };
	int more = 0;

	if (check_chain(&walk, expected, err) < 0)
		return -1;
	for (struct journal_line line; (more = journal_read(&walk.reader, &line, err)) > 0;)
		report->recent++;
	return more;
}

/* Seals what is left of the file being read. */
static int seal_rest(struct walk *walk, const struct key *key, struct error *err)
{
	const struct journal seals = seals_of(walk->store);
	AUTO_ARENA struct arena arena = { 0 };
	struct digest whole;
	struct seal seal = { .previous = walk->report->last.hex,
			     .timestamp = event_timestamp(&arena, utc_now_us()),
			     .fingerprint = key->fingerprint,
			     .file = walk->reader.path,
			     .after = walk->files_entered > 1
					      ? walk->reader.paths.items[walk->files_entered - 2]
					      : buf_text(&walk->expired_through),
			     .sha256 = whole.hex };

	while (digest_lines(walk, SEAL_RECORDS_MAX, &seal, &whole, err) == 0) {
		AUTO_BUF struct buf line = { 0 };
		/* Every rotated file must be accounted for, even one with no whole line. */
		if (!seal.records && (walk->lines_read || text_equal(seal.file, STORE_JOURNAL)))
			return 0;
		/* Or a power cut would look like tampering. */
		if (fdatasync(walk->reader.fd) < 0)
			return fail(err, errno, "cannot write %s", seal.file);
		seal_format(&seal, key, &line);
		if (journal_append(&seals, line.data, line.length, err) < 0)
			return -1;
		walk->report->last = digest_of(line.data, line.length - 1);
		walk->report->recent += seal.records;
		if (seal.records < SEAL_RECORDS_MAX)
			return 0;
	}
	return -1;
}

int seal_journal(const struct store *store, const char *keys_directory, const struct key *key,
		 struct seal_report *report, struct error *err)
{
	AUTO_WALK struct walk walk = { store, keys_directory, report };
	AUTO_FD int lock = lock_take(openat(store->journal.dir_fd, ".", O_RDONLY | O_CLOEXEC),
				     LOCK_PATIENCE_MS);

	if (lock < 0)
		return fail(err, errno, "cannot lock %s", store->path);
	if (check_chain(&walk, NULL, err) < 0)
		return fail(err, 0,
			    "an earlier seal is broken (to start again, move " STORE_SEALS
			    " away)");
	/* A rotated file whose seal has no records is finished. */
	bool inside = walk.files_entered && walk.lines_read;
	int more = inside ? 1 : enter_next_file(&walk, err);
	for (; more > 0; more = enter_next_file(&walk, err))
		if (seal_rest(&walk, key, err) < 0)
			return -1;
	return more;
}
