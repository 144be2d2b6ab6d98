#include "runtime/stage/diff/lines.h"

#include <sodium.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

/* The most edits that one search looks ahead. */
enum { HORIZON = 256 };

/* The lines of one side that the other side has too. Equal lines have equal ids. */
struct side {
	struct line **lines;
	uint32_t *ids;
	int count;
};

/* A line, and all that equal it. */
struct distinct {
	const struct line *line;
	uint32_t counts[2];
	int position_in_fresh;
};

struct point {
	int old, fresh;
};

struct comparison {
	struct arena *arena;
	struct side old, fresh;
	struct distinct *distincts;
	int *reach; /* For each count of edits and each diagonal, how far into `old` a path gets. */
};

static size_t line_length(const char *text, const char *end)
{
	const char *newline = memchr(text, '\n', (size_t)(end - text));

	return (size_t)((newline ? newline + 1 : end) - text);
}

size_t lines_count(const char *text, size_t length)
{
	size_t count = 0;

	for (const char *end = text + length; text < end; text += line_length(text, end))
		count++;
	return count;
}

struct lines lines_split(struct arena *arena, const char *text, size_t length)
{
	const char *end = text + length;
	struct lines lines = { .count = lines_count(text, length) };

	lines.items = arena_alloc(arena, lines.count * sizeof *lines.items);
	VEC_EACH(line, &lines) {
		*line = (struct line){ text, (uint32_t)line_length(text, end) };
		text += line->length;
	}
	return lines;
}

static bool are_equal(const struct line *a, const struct line *b)
{
	return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

/* The hash is keyed, so that no file can be made to collide. */
static void classify(struct comparison *job, const struct lines texts[2], uint32_t *const ids[2])
{
	unsigned char key[crypto_shorthash_KEYBYTES] = { 0 };
	size_t total = texts[0].count + texts[1].count, size = 2;
	uint32_t distinct_count = 0;

	while (size < 2 * total)
		size *= 2;
	uint32_t *table = arena_alloc(job->arena, size * sizeof *table);
	job->distincts = arena_alloc(job->arena, (total + 1) * sizeof *job->distincts);
	(void)!getrandom(key, sizeof key, 0);
	for (int which = 0; which < 2; which++) {
		for (size_t i = 0; i < texts[which].count; i++) {
			const struct line *line = &texts[which].items[i];
			uint64_t slot = 0;
			crypto_shorthash((void *)&slot, (const void *)line->text, line->length,
					 key);
			while (table[slot &= size - 1] &&
			       !are_equal(job->distincts[table[slot]].line, line))
				slot++;
			if (!table[slot])
				job->distincts[table[slot] = ++distinct_count].line = line;
			job->distincts[ids[which][i] = table[slot]].counts[which]++;
		}
	}
}

/* A line that only one side has is changed for certain, and need not slow the search. */
static struct side keep_shared(struct comparison *job, struct lines text, uint32_t *ids)
{
	struct side side = { arena_alloc(job->arena, text.count * sizeof *side.lines), ids };

	for (size_t i = 0; i < text.count; i++) {
		const struct distinct *distinct = &job->distincts[ids[i]];
		text.items[i].changed = !distinct->counts[0] || !distinct->counts[1];
		if (text.items[i].changed)
			continue;
		side.lines[side.count] = &text.items[i];
		ids[side.count++] = ids[i];
	}
	return side;
}

/*
 * The search is that of Myers, "An O(ND) Difference Algorithm and Its Variations". A diagonal is
 * the number of lines taken from `old` less the number taken from `fresh`.
 */

static int *reach(const struct comparison *job, int edits, int diagonal)
{
	return &job->reach[edits * (edits + 1) / 2 + (diagonal + edits) / 2];
}

static bool came_by_insertion(const struct comparison *job, int edits, int diagonal)
{
	return diagonal == -edits ||
	       (diagonal != edits &&
		*reach(job, edits - 1, diagonal - 1) < *reach(job, edits - 1, diagonal + 1));
}

static void mark_path(struct comparison *job, struct point from, int edits, int diagonal)
{
	for (; edits; edits--) {
		bool inserted = came_by_insertion(job, edits, diagonal);
		diagonal += inserted ? 1 : -1;
		int taken = *reach(job, edits - 1, diagonal);
		if (inserted)
			job->fresh.lines[from.fresh + taken - diagonal]->changed = true;
		else
			job->old.lines[from.old + taken]->changed = true;
	}
}

/* The end of the best path so far. */
struct lead {
	struct point at;
	int edits, diagonal;
};

static bool is_at(struct point a, struct point b)
{
	return a.old == b.old && a.fresh == b.fresh;
}

static struct lead search(struct comparison *job, struct point from, struct point to)
{
	struct lead lead = { from };

	for (int edits = 0; edits <= HORIZON && !is_at(lead.at, to); edits++) {
		for (int diagonal = -edits; diagonal <= edits; diagonal += 2) {
			int taken = 0;
			if (edits)
				taken = came_by_insertion(job, edits, diagonal)
						? *reach(job, edits - 1, diagonal + 1)
						: *reach(job, edits - 1, diagonal - 1) + 1;
			struct point at = { from.old + taken, from.fresh + taken - diagonal };
			while (at.old < to.old && at.fresh < to.fresh &&
			       job->old.ids[at.old] == job->fresh.ids[at.fresh])
				at.old++, at.fresh++;
			*reach(job, edits, diagonal) = at.old - from.old;
			if (at.old <= to.old && at.fresh <= to.fresh &&
			    at.old + at.fresh > lead.at.old + lead.at.fresh)
				lead = (struct lead){ at, edits, diagonal };
		}
	}
	return lead;
}

static void compare_range(struct comparison *job, struct point from, struct point to)
{
	while (from.old < to.old && from.fresh < to.fresh) {
		struct lead lead = search(job, from, to);
		mark_path(job, from, lead.edits, lead.diagonal);
		from = lead.at;
	}
	while (from.old < to.old)
		job->old.lines[from.old++]->changed = true;
	while (from.fresh < to.fresh)
		job->fresh.lines[from.fresh++]->changed = true;
}

/*
 * Splits the work at lines that each side has once, using the longest chain of them that is in the
 * same order on both. That finds the way past a moved block that is longer than the horizon.
 */
static void compare_between_anchors(struct comparison *job, struct point to)
{
	int *ends = arena_alloc(job->arena, (size_t)to.old * sizeof *ends); /* By chain length. */
	int *previous = arena_alloc(job->arena, (size_t)to.old * sizeof *previous);
	int longest = 0;

	for (int i = 0; i < to.fresh; i++)
		job->distincts[job->fresh.ids[i]].position_in_fresh = i;
	for (int i = 0; i < to.old; i++) {
		const struct distinct *distinct = &job->distincts[job->old.ids[i]];
		int low = 0;
		if (distinct->counts[0] != 1 || distinct->counts[1] != 1)
			continue;
		for (int high = longest; low < high;) {
			int middle = low + (high - low) / 2;
			if (job->distincts[job->old.ids[ends[middle]]].position_in_fresh <
			    distinct->position_in_fresh)
				low = middle + 1;
			else
				high = middle;
		}
		previous[i] = low ? ends[low - 1] : -1;
		ends[low] = i;
		longest += low == longest;
	}
	for (int i = longest ? ends[longest - 1] : -1; i >= 0; i = previous[i]) {
		struct point anchor = { i, job->distincts[job->old.ids[i]].position_in_fresh };
		compare_range(job, (struct point){ anchor.old + 1, anchor.fresh + 1 }, to);
		to = anchor;
	}
	compare_range(job, (struct point){ 0 }, to);
}

static void trim_common_ends(struct lines *old, struct lines *fresh)
{
	while (old->count && fresh->count && are_equal(old->items, fresh->items)) {
		*old = (struct lines){ old->items + 1, old->count - 1 };
		*fresh = (struct lines){ fresh->items + 1, fresh->count - 1 };
	}
	while (old->count && fresh->count &&
	       are_equal(&old->items[old->count - 1], &fresh->items[fresh->count - 1]))
		old->count--, fresh->count--;
}

void lines_compare(struct lines *old, struct lines *fresh)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct comparison job = { &arena };
	struct lines texts[2] = { *old, *fresh };

	trim_common_ends(&texts[0], &texts[1]);
	uint32_t *const ids[2] = { arena_alloc(&arena, texts[0].count * sizeof *ids[0]),
				   arena_alloc(&arena, texts[1].count * sizeof *ids[1]) };
	classify(&job, texts, ids);
	job.old = keep_shared(&job, texts[0], ids[0]);
	job.fresh = keep_shared(&job, texts[1], ids[1]);

	struct point start = { 0 }, end = { job.old.count, job.fresh.count };
	size_t rows = 1 + (size_t)MIN(HORIZON, end.old + end.fresh);
	job.reach = arena_alloc(&arena, rows * (rows + 1) / 2 * sizeof *job.reach);
	struct lead lead = search(&job, start, end);
	if (is_at(lead.at, end))
		mark_path(&job, start, lead.edits, lead.diagonal);
	else
		compare_between_anchors(&job, end);
}
