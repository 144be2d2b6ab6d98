#include "store/index_rows.h"

void rows_create_tables(struct database *db)
{
	database_run(db, "CREATE TABLE security_events ("
			 " event_id TEXT NOT NULL PRIMARY KEY, event_type TEXT NOT NULL,"
			 " category TEXT NOT NULL, result TEXT NOT NULL DEFAULT 'succeeded',"
			 " timestamp TEXT NOT NULL, timestamp_epoch FLOAT NOT NULL,"
			 " trace_id TEXT NOT NULL DEFAULT '', pid INTEGER NOT NULL,"
			 " uid INTEGER NOT NULL, session_id TEXT, run_id TEXT, call_id TEXT,"
			 " tool_call_id TEXT, verdict TEXT, details TEXT NOT NULL,"
			 " decision TEXT COLLATE NOCASE, refused INTEGER NOT NULL DEFAULT 0,"
			 " exit_status INTEGER, source INTEGER);"
			 "CREATE TABLE sources (id INTEGER PRIMARY KEY, bytes INTEGER NOT NULL,"
			 " mark INTEGER NOT NULL, unread_lines INTEGER NOT NULL)");
}

void rows_create_indexes(struct database *db)
{
	/* Each goes on with the time, so that the newest matches come without a sort. */
	static const struct {
		char name[32], columns[24], rows[32];
	} indexes[] = {
		{ "timestamp_epoch", "", "" },
		{ "event_type", "event_type,", "" },
		{ "category_epoch", "category,", "" },
		{ "trace_id", "trace_id,", "" },
		{ "session_id_timestamp_epoch", "session_id,", "WHERE session_id IS NOT NULL" },
		{ "run_id_timestamp_epoch", "run_id,", "WHERE run_id IS NOT NULL" },
		{ "session_run_timestamp_epoch", "session_id, run_id,",
		  "WHERE run_id IS NOT NULL" },
		{ "verdict_timestamp_epoch", "verdict,", "WHERE verdict IS NOT NULL" },
		{ "decision_timestamp_epoch", "decision,", "WHERE decision IS NOT NULL" },
		{ "refused_timestamp_epoch", "refused,", "WHERE refused = 1" },
	};
	AUTO_BUF struct buf sql = { 0 };

	ARRAY_EACH(index, indexes)
		buf_printf(&sql, "CREATE INDEX idx_%s ON security_events (%s timestamp_epoch) %s;",
			   index->name, index->columns, index->rows);
	database_run(db, sql.data);
}

static const char *required_text(struct statement *statement)
{
	const char *text = statement_text(statement);

	return text ? text : "";
}

struct event_row rows_read(struct statement *statement)
{
	struct event_row row = { 0 };

	row.event.id = required_text(statement);
	row.event.type = required_text(statement);
	row.event.category = required_text(statement);
	row.event.result = required_text(statement);
	row.event.timestamp = required_text(statement);
	row.time_us = statement_time(statement);
	row.event.trace.trace_id = required_text(statement);
	row.event.pid = statement_integer(statement);
	row.event.uid = statement_integer(statement);
	row.event.trace.session_id = statement_text(statement);
	row.event.trace.run_id = statement_text(statement);
	row.event.trace.call_id = statement_text(statement);
	row.event.trace.tool_call_id = statement_text(statement);
	row.details = required_text(statement);
	return row;
}

void rows_bind(struct statement *statement, const struct event_row *row)
{
	statement_bind_text(statement, row->event.id);
	statement_bind_text(statement, row->event.type);
	statement_bind_text(statement, row->event.category);
	statement_bind_text(statement, row->event.result);
	statement_bind_text(statement, row->event.timestamp);
	statement_bind_time(statement, row->time_us);
	statement_bind_text(statement, row->event.trace.trace_id);
	statement_bind_integer(statement, row->event.pid);
	statement_bind_integer(statement, row->event.uid);
	statement_bind_text(statement, row->event.trace.session_id);
	statement_bind_text(statement, row->event.trace.run_id);
	statement_bind_text(statement, row->event.trace.call_id);
	statement_bind_text(statement, row->event.trace.tool_call_id);
	statement_bind_text(statement, row->details);
}
