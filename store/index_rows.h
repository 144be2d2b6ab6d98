/* The index's tables, and how rows pass between them and the journal. */
#pragma once

#include "store/database.h"
#include "store/event.h"
#include "store/store.h"

/* The columns that every version of the table has. */
#define ROW_COLUMNS                                                                     \
	"event_id, event_type, category, result, timestamp, timestamp_epoch, trace_id," \
	" pid, uid, session_id, run_id, call_id, tool_call_id, details"

struct event_row {
	struct event event;
	int64_t time_us;
	const char *details; /* JSON. */
};

/* Takes ROW_COLUMNS from the statement's current row. */
struct event_row rows_read(struct statement *statement);
/* Binds ROW_COLUMNS, whose strings must last until the step. */
void rows_bind(struct statement *statement, const struct event_row *row);

void rows_create_tables(struct database *db);
void rows_create_indexes(struct database *db);

/*
 * Makes the rows match the journal. Returns 1; or 0, with nothing done, if `may_decline` and there
 * is so much to do that a new index is quicker.
 */
int rows_update(struct database *db, const struct journal *journal, bool may_decline,
		struct error *err);

/* Appends to the journal the events that only the database at `path`, another program's, has. */
int rows_adopt(struct database *db, const struct store *store, const char *path, struct error *err);
