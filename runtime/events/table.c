#include "runtime/events/table.h"

#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/text.h"
#include "runtime/events/gist.h"

enum { PAGE_BYTES = 256 << 10, GAP = 2, PADDED_WIDTH_MAX = 64, COMMAND_WIDTH_MIN = 40 };
enum column { TYPE, CATEGORY, RESULT, TIME, DECISION, EXIT, COMMAND };

static const unsigned char own_order[] = { TIME, TYPE, DECISION, EXIT, COMMAND };
static const unsigned char classic_order[] = {
	TYPE, CATEGORY, RESULT, TIME, DECISION, EXIT, COMMAND
};

static size_t width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static void hold(struct table *table, struct table_row row)
{
	for (size_t i = 0; i < TABLE_COLUMNS; i++) {
		row.cells[i] = *row.cells[i] ? row.cells[i] : "-";
		size_t width = width_of(row.cells[i]);
		table->widths[i] = MAX(table->widths[i], MIN(width, PADDED_WIDTH_MAX));
		table->held_bytes += width;
	}
	VEC_PUSH(&table->arena, &table->rows, row);
}

struct start_lookup {
	struct arena *arena;
	struct gist *gist;
};

static int take_command(void *context, const struct query_row *start)
{
	const struct start_lookup *lookup = context;

	lookup->gist->action = gist_of(lookup->arena, start).action;
	return 0;
}

static void look_up_command(struct index *index, const struct query_row *ending,
			    struct start_lookup lookup)
{
	AUTO_JSON cJSON *details = event_parse(ending->row.details, strlen(ending->row.details));
	struct query query = { .event_id = json_member_string(details, "sandbox_id") };
	/* The index keeps a failure for the query that is under way. */
	struct error ignored = { 0 };

	if (query.event_id)
		query_each(index, &query, take_command, &lookup, &ignored);
}

void table_add(struct table *table, struct index *index, const struct query_row *found,
	       struct buf *out)
{
	const struct event *event = &found->row.event;
	struct arena *arena = &table->arena;
	struct gist gist = gist_of(arena, found);

	if (!table->has_header)
		hold(table, (struct table_row){ { "EVENT_TYPE", "CATEGORY", "RESULT", "TIMESTAMP",
						  "DECISION", "EXIT", "COMMAND" } });
	table->has_header = true;
	if (text_equal(event->type, EVENT_EXIT))
		look_up_command(index, found, (struct start_lookup){ arena, &gist });
	hold(table, (struct table_row){ { text_printable(arena, event->type),
					  text_printable(arena, event->category),
					  text_printable(arena, event->result), gist.time,
					  gist.decision, gist.exit_status, gist.action } });
	table->events++;
	table->folded_exits += table->folds && found->exit_status;
	if (table->held_bytes > PAGE_BYTES)
		table_flush(table, out);
}

/* On a terminal a long command is cut; in a pipe it is whole. */
static void add_row(struct table *table, const struct table_row *row, size_t terminal_width,
		    struct buf *out)
{
	size_t used = 0;

	for (const unsigned char *column = table->classic ? classic_order : own_order;
	     *column != COMMAND; column++) {
		size_t width = width_of(row->cells[*column]);
		size_t padded = MAX(width, table->widths[*column]) + GAP;
		buf_printf(out, "%s%*s", row->cells[*column], (int)(padded - width), "");
		used += padded;
	}
	const char *command = row->cells[COMMAND];
	if (terminal_width)
		command = text_truncate(&table->arena, command,
					MAX(terminal_width, used + COMMAND_WIDTH_MIN) - used);
	buf_printf(out, "%s\n", command);
}

void table_flush(struct table *table, struct buf *out)
{
	struct winsize terminal = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal);
	VEC_EACH(row, &table->rows)
		add_row(table, row, terminal.ws_col, out);
	arena_free(&table->arena);
	memset(&table->rows, 0, sizeof table->rows);
	table->held_bytes = 0;
}

void table_finish(struct table *table, struct buf *out)
{
	table_flush(table, out);
	if (!table->events) {
		buf_add_text(out, "No events found.\n");
		return;
	}
	uint64_t events = table->events + table->folded_exits;
	buf_printf(out, "\n%" PRIu64 " event%s%s\n", events, events == 1 ? "" : "s",
		   table->folded_exits ? " (a run's start and exit share a row)" : "");
}
