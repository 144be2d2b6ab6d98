#include "store/database.h"

static void note(struct database *db, int code)
{
	if (code == SQLITE_OK || db->failed)
		return;
	db->failed = true;
	/* Our statements are fixed, so an error in one means that the schema is not ours. */
	db->damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR ||
		      code == SQLITE_CONSTRAINT;
	error_add(&db->cause, 0, "%s", db->calls.sqlite3_errmsg(db->handle));
}

void database_open(struct database *db, const char *path)
{
	*db = (struct database){ 0 };
	db->failed = ondemand_load("libsqlite3.so.0", DATABASE_CALLS(ONDEMAND_NAME), &db->calls,
				   &db->cause) < 0;
	if (db->failed)
		return;
	/* Its statistics take a mutex for each malloc. */
	db->calls.sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	note(db, db->calls.sqlite3_open_v2(path, &db->handle,
					   SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
	database_run(
		db,
		"PRAGMA busy_timeout = 5000; PRAGMA trusted_schema = OFF;" DATABASE_SMALL_CACHE);
}

void database_close(struct database *db)
{
	if (db->handle)
		db->calls.sqlite3_close_v2(db->handle);
	db->handle = NULL;
}

void database_run(struct database *db, const char *sql)
{
	if (!db->failed)
		note(db, db->calls.sqlite3_exec(db->handle, sql, NULL, NULL, NULL));
}

int database_check(const struct database *db, struct error *err)
{
	return db->failed ? fail(err, 0, "%s", db->cause.text) : 0;
}

struct statement statement_prepare(struct database *db, const char *sql)
{
	struct statement statement = { .db = db };

	if (!db->failed)
		note(db,
		     db->calls.sqlite3_prepare_v2(db->handle, sql, -1, &statement.handle, NULL));
	return statement;
}

void statement_finish(struct statement *statement)
{
	if (statement->handle)
		statement->db->calls.sqlite3_finalize(statement->handle);
	statement->handle = NULL;
}

void statement_bind_text(struct statement *statement, const char *text)
{
	struct database *db = statement->db;

	if (!db->failed)
		note(db, db->calls.sqlite3_bind_text(statement->handle, ++statement->bound, text,
						     -1, SQLITE_STATIC));
}

void statement_bind_integer(struct statement *statement, int64_t value)
{
	struct database *db = statement->db;

	if (!db->failed)
		note(db,
		     db->calls.sqlite3_bind_int64(statement->handle, ++statement->bound, value));
}

void statement_bind_time(struct statement *statement, int64_t time_us)
{
	struct database *db = statement->db;

	if (!db->failed)
		note(db, db->calls.sqlite3_bind_double(statement->handle, ++statement->bound,
						       (double)time_us / 1e6));
}

bool statement_step(struct statement *statement)
{
	struct database *db = statement->db;

	if (db->failed)
		return false;
	statement->bound = statement->read = 0;
	int code = db->calls.sqlite3_step(statement->handle);
	if (code != SQLITE_ROW)
		note(db, db->calls.sqlite3_reset(statement->handle));
	return code == SQLITE_ROW;
}

const char *statement_text(struct statement *statement)
{
	return (const char *)statement->db->calls.sqlite3_column_text(statement->handle,
								      statement->read++);
}

int64_t statement_integer(struct statement *statement)
{
	return statement->db->calls.sqlite3_column_int64(statement->handle, statement->read++);
}

int64_t statement_time(struct statement *statement)
{
	double seconds =
		statement->db->calls.sqlite3_column_double(statement->handle, statement->read++);

	return seconds > 0 && seconds < 0x1p37 ? (int64_t)(seconds * 1e6 + 0.5) : 0;
}
