/* Brings the rows up to date with the journal. */
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "store/index_rows.h"

enum { MARK_BYTES = 256, SMALL_BACKLOG_BYTES = 4 << 20 };

/* How much of one file is indexed. Files are known by content, since rotation renames them. */
struct source {
	int64_t id, bytes, mark, unread_lines;
	const char *path; /* NULL until a file is found to be this one. */
};

struct update {
	struct arena arena;
	struct database *db;
	struct journal_reader reader;
	VEC(struct source) sources;
	struct statement insert, end_run;
	struct buf details;
};

static void end_update(struct update *update)
{
	statement_finish(&update->insert);
	statement_finish(&update->end_run);
	journal_close(&update->reader);
	buf_free(&update->details);
	arena_free(&update->arena);
}

/* An FNV-1a hash of both ends of the file's first bytes. */
static int64_t mark_of(int fd, int64_t bytes)
{
	unsigned char ends[2 * MARK_BYTES] = { 0 };
	ssize_t length = MIN(bytes, MARK_BYTES);
	uint64_t hash = 0xcbf29ce484222325;

	if (length < 0 || pread(fd, ends, (size_t)length, 0) != length ||
	    pread(fd, ends + MARK_BYTES, (size_t)length, bytes - length) != length)
		return -1;
	ARRAY_EACH(byte, ends)
		hash = (hash ^ *byte) * 0x100000001b3;
	return (int64_t)(hash >> 1);
}

static struct source *find_source(struct update *update)
{
	VEC_EACH(source, &update->sources)
		if (source->path == update->reader.path)
			return source;
	return NULL;
}

/* Pairs the files with what the index knows of them, and counts the bytes that are new. */
static int match_sources(struct update *update, int64_t *backlog, struct error *err)
{
	AUTO_STATEMENT struct statement known =
		statement_prepare(update->db, "SELECT * FROM sources ORDER BY id");
	int more = 0;

	while (statement_step(&known)) {
		struct source source = { .id = statement_integer(&known) };
		source.bytes = statement_integer(&known);
		source.mark = statement_integer(&known);
		source.unread_lines = statement_integer(&known);
		VEC_PUSH(&update->arena, &update->sources, source);
	}
	for (struct stat st; (more = journal_next_file(&update->reader, err)) > 0;) {
		*backlog += fstat(update->reader.fd, &st) == 0 ? st.st_size : 0;
		VEC_EACH(source, &update->sources) {
			if (source->path ||
			    mark_of(update->reader.fd, source->bytes) != source->mark)
				continue;
			source->path = update->reader.path;
			*backlog -= source->bytes;
			break;
		}
	}
	journal_rewind(&update->reader);
	return more;
}

static void forget_source(struct update *update, const struct source *source)
{
	database_run(update->db, arena_printf(&update->arena,
					      "DELETE FROM security_events WHERE source = %jd;"
					      "DELETE FROM sources WHERE id = %jd",
					      (intmax_t)source->id, (intmax_t)source->id));
}

static bool is_refusal(const cJSON *details, const char *decision)
{
	return cJSON_IsTrue(event_detail(details, "refused")) ||
	       (decision &&
		(strcasecmp(decision, "block") == 0 || strcasecmp(decision, "deny") == 0));
}

/* Returns whether the line is an event. */
static bool insert_line(struct update *update, struct journal_line line, int64_t source_id)
{
	AUTO_JSON cJSON *value = event_parse(line.text, line.length);
	struct event_row row;

	if (!event_read(value, &row.event, &row.time_us))
		return false;
	const cJSON *details = json_member(value, "details");
	const char *decision = cJSON_GetStringValue(event_detail(details, "decision"));
	buf_set_length(&update->details, 0);
	json_put_value(&(struct json_writer){ .out = &update->details }, NULL, details);
	row.details = details ? update->details.data : "{}";
	rows_bind(&update->insert, &row);
	statement_bind_text(&update->insert,
			    cJSON_GetStringValue(event_detail(details, "verdict")));
	statement_bind_text(&update->insert, decision);
	statement_bind_integer(&update->insert, is_refusal(details, decision));
	statement_bind_integer(&update->insert, source_id);
	statement_step(&update->insert);

	const cJSON *status = event_detail(details, "exit_status");
	if (!text_equal(row.event.type, EVENT_EXIT) || !cJSON_IsNumber(status))
		return true;
	statement_bind_integer(&update->end_run, status->valueint);
	statement_bind_text(&update->end_run, json_member_string(details, "sandbox_id"));
	statement_step(&update->end_run);
	return true;
}

static int load_file(struct update *update, struct source source, struct error *err)
{
	struct journal_reader *reader = &update->reader;
	int more = 0;

	journal_seek(reader, (uint64_t)source.bytes);
	for (struct journal_line line;
	     !update->db->failed && (more = journal_next_line(reader, &line, err)) > 0;)
		source.unread_lines += line.length && !insert_line(update, line, source.id);
	if (more < 0 || (int64_t)reader->offset == source.bytes)
		return more;
	database_run(update->db,
		     arena_printf(&update->arena,
				  "REPLACE INTO sources VALUES (%jd, %ju, %jd, %jd)",
				  (intmax_t)source.id, (uintmax_t)reader->offset,
				  (intmax_t)mark_of(reader->fd, (int64_t)reader->offset),
				  (intmax_t)source.unread_lines));
	return 0;
}

static int load_files(struct update *update, struct error *err)
{
	int64_t last_id = 0;
	int more = 0;

	VEC_EACH(source, &update->sources) {
		last_id = source->id;
		if (!source->path)
			forget_source(update, source);
	}
	update->insert = statement_prepare(
		update->db, "REPLACE INTO security_events (" ROW_COLUMNS ", verdict, decision,"
			    " refused, source) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)");
	update->end_run = statement_prepare(
		update->db, "UPDATE security_events SET exit_status = ? WHERE event_id = ?");
	while ((more = journal_next_file(&update->reader, err)) > 0) {
		const struct source *known = find_source(update);
		if (load_file(update, known ? *known : (struct source){ .id = ++last_id }, err) < 0)
			return -1;
	}
	return more;
}

int rows_update(struct database *db, const struct journal *journal, bool may_decline,
		struct error *err)
{
	__attribute__((cleanup(end_update))) struct update update = { .db = db };
	int64_t changed = 0, kept = 0;

	if (journal_open(journal, &update.reader, err) < 0 ||
	    match_sources(&update, &changed, err) < 0 || database_check(db, err) < 0)
		return -1;
	VEC_EACH(source, &update.sources)
		*(source->path ? &kept : &changed) += source->bytes;
	if (!changed)
		return 1;
	if (may_decline && changed > SMALL_BACKLOG_BYTES && changed > kept / 2)
		return 0;
	database_run(db, DATABASE_LARGE_CACHE "; BEGIN IMMEDIATE");
	if (load_files(&update, err) < 0)
		return -1;
	database_run(db, "COMMIT;" DATABASE_SMALL_CACHE);
	return database_check(db, err) < 0 ? -1 : 1;
}
