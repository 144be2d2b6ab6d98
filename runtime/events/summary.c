#include "runtime/events/summary.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "runtime/events/gist.h"

enum { TALLY_NAMES_MAX = 256, TALLY_SHOWN = 8, REFUSED_SHOWN = 20, RUNS_SHOWN = 10, WIDTH = 120 };

/* Counts by name. Past so many names, the rest are counted together. */
struct tally {
	struct tally_entry {
		const char *name;
		uint64_t count;
	} entries[TALLY_NAMES_MAX];
	size_t names;
	uint64_t total;
};

/* The newest few of something. */
struct listing {
	struct buf lines;
	uint64_t total;
};

struct summary {
	struct arena arena;
	uint64_t events, succeeded, refused_runs, unfinished;
	struct tally types, verdicts, directories;
	struct listing refused, failed, runs;
};

static void end_summary(struct summary *summary)
{
	buf_free(&summary->refused.lines);
	buf_free(&summary->failed.lines);
	buf_free(&summary->runs.lines);
	arena_free(&summary->arena);
}

static void tally_add(struct arena *arena, struct tally *tally, const char *name)
{
	size_t i = 0;

	if (!*name)
		return;
	tally->total++;
	while (i < tally->names && !text_equal(tally->entries[i].name, name))
		i++;
	if (i == TALLY_NAMES_MAX)
		return;
	if (i == tally->names)
		tally->entries[tally->names++].name = arena_strdup(arena, name);
	tally->entries[i].count++;
}

static int most_first(const void *a, const void *b)
{
	const struct tally_entry *left = a, *right = b;

	if (left->count != right->count)
		return left->count < right->count ? 1 : -1;
	return strcmp(left->name, right->name);
}

static void tally_write(struct tally *tally, const char *heading, struct buf *out)
{
	uint64_t left = tally->total;

	if (!left)
		return;
	qsort(tally->entries, tally->names, sizeof *tally->entries, most_first);
	buf_printf(out, "\n%s:\n", heading);
	for (size_t i = 0; i < tally->names && i < TALLY_SHOWN; i++) {
		buf_printf(out, "%8" PRIu64 "  %s\n", tally->entries[i].count,
			   tally->entries[i].name);
		left -= tally->entries[i].count;
	}
	if (left)
		buf_printf(out, "%8" PRIu64 "  others\n", left);
}

static void listing_add(struct listing *listing, uint64_t shown, const struct gist *gist,
			const char *note)
{
	AUTO_ARENA struct arena arena = { 0 };

	if (++listing->total > shown)
		return;
	buf_printf(&listing->lines, "  %s  %s\n", gist->time,
		   text_truncate(&arena, gist->action, WIDTH));
	if (*note)
		buf_printf(&listing->lines, "  %*s  %s\n", (int)strlen(gist->time), "",
			   text_truncate(&arena, note, 2 * WIDTH));
}

static void listing_write(const struct listing *listing, uint64_t shown, const char *heading,
			  struct buf *out)
{
	if (!listing->total)
		return;
	buf_printf(out, "\n%s (%" PRIu64 "):\n%s", heading, listing->total, listing->lines.data);
	if (listing->total > shown)
		buf_printf(out, "  and %" PRIu64 " earlier\n", listing->total - shown);
}

static int take_event(void *context, const struct query_row *found)
{
	struct summary *summary = context;
	AUTO_ARENA struct arena arena = { 0 };
	const char *type = found->row.event.type;

	summary->events++;
	tally_add(&summary->arena, &summary->types, text_printable(&arena, type));
	if (text_equal(type, EVENT_EXIT))
		return 0;
	struct gist gist = gist_of(&arena, found);
	tally_add(&summary->arena, &summary->directories, gist.directory);
	if (found->refused)
		listing_add(&summary->refused, REFUSED_SHOWN, &gist, gist.reason);
	if (text_equal(type, EVENT_PREHOOK))
		tally_add(&summary->arena, &summary->verdicts, gist.decision);
	if (!text_equal(type, EVENT_START))
		return 0;
	if (found->refused) {
		summary->refused_runs++;
		return 0;
	}
	listing_add(&summary->runs, RUNS_SHOWN, &gist, "");
	if (!found->exit_status)
		summary->unfinished++;
	else if (text_equal(found->exit_status, "0"))
		summary->succeeded++;
	else
		listing_add(&summary->failed, RUNS_SHOWN, &gist,
			    arena_printf(&arena, "exit status %s", gist.exit_status));
	return 0;
}

static void write_totals(struct summary *summary, const struct query *query, struct buf *out)
{
	uint64_t runs = summary->runs.total + summary->refused_runs;

	buf_printf(out, "%" PRIu64 " event%s", summary->events, summary->events == 1 ? "" : "s");
	if (query->has_since)
		buf_printf(out, " since %s", gist_time(&summary->arena, query->since_us));
	if (query->has_until)
		buf_printf(out, " before %s", gist_time(&summary->arena, query->until_us));
	buf_add_text(out, summary->events && !summary->refused.total ? ". Nothing was refused.\n"
								     : ".\n");
	if (!runs)
		return;
	buf_printf(out,
		   "%" PRIu64 " run%s: %" PRIu64 " succeeded, %" PRIu64 " failed, %" PRIu64
		   " refused",
		   runs, runs == 1 ? "" : "s", summary->succeeded, summary->failed.total,
		   summary->refused_runs);
	if (summary->unfinished)
		buf_printf(out, ", %" PRIu64 " still running or killed", summary->unfinished);
	buf_add_text(out, ".\n");
}

int summary_write(struct index *index, const struct query *query, struct buf *out,
		  struct error *err)
{
	__attribute__((cleanup(end_summary))) struct summary summary = { 0 };

	if (query_each(index, query, take_event, &summary, err) < 0)
		return -1;
	write_totals(&summary, query, out);
	listing_write(&summary.refused, REFUSED_SHOWN, "Refused", out);
	listing_write(&summary.failed, RUNS_SHOWN, "Failed", out);
	listing_write(&summary.runs, RUNS_SHOWN, "Commands run", out);
	tally_write(&summary.directories, "Directories", out);
	tally_write(&summary.verdicts, "Hook decisions", out);
	tally_write(&summary.types, "Events", out);
	int64_t unread = query_unread_lines(index);
	if (unread)
		buf_printf(out, "\nLines of the journal that are not events: %" PRId64 "\n",
			   unread);
	return 0;
}
