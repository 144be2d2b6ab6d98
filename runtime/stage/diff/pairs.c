#include "runtime/stage/diff/pairs.h"

#include <sodium.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/text.h"
#include "runtime/stage/git.h"

enum {
	SKETCH_SIZE = 64,
	SKETCH_LIMIT_BYTES = 16 << 20,
	/* Past so many comparisons, only files with the same content count as renamed. */
	COMPARISON_LIMIT = 1000 * 1000,
	MIN_SIMILARITY_PERCENT = 50,
};

/* The smallest hashes of a file's lines, in order: a fair sample that two files can compare. */
struct sketch {
	uint64_t hashes[SKETCH_SIZE];
	size_t count;
};

/* A file that was removed or added, and so may be one end of a rename. */
struct candidate {
	struct pair *pair;
	struct version version;
	bool taken;
	unsigned char digest[TREE_DIGEST_BYTES];
	struct sketch *sketch;
};

struct candidates {
	struct candidate *items;
	size_t count, capacity;
};

static void join(struct candidate *removed, struct candidate *added)
{
	added->pair->old = removed->version;
	removed->pair->old.path = NULL;
	removed->taken = added->taken = true;
}

static void drop_taken(struct candidates *candidates)
{
	size_t kept = 0;

	VEC_EACH(candidate, candidates)
		if (!candidate->taken)
			candidates->items[kept++] = *candidate;
	candidates->count = kept;
}

static int compare_contents(const struct candidate *a, const struct candidate *b)
{
	return memcmp(a->digest, b->digest, sizeof a->digest);
}

/* Copies of one content are in the order of their names, so that a moved directory lines up. */
static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = compare_contents(a, b);

	if (!order)
		order = strcmp(path_base(a->version.path), path_base(b->version.path));
	return order ? order : path_compare(a->version.path, b->version.path);
}

static void sort_by_content(struct candidates *candidates)
{
	VEC_EACH(candidate, candidates) {
		const struct version *version = &candidate->version;
		candidate->taken = !tree_digest(version->root_fd, version->path, version->node,
						candidate->digest);
	}
	drop_taken(candidates);
	if (candidates->count)
		qsort(candidates->items, candidates->count, sizeof *candidates->items,
		      compare_candidates);
}

static void join_equal(struct candidates *removed, struct candidates *added)
{
	sort_by_content(removed);
	sort_by_content(added);
	for (size_t i = 0, j = 0; i < removed->count && j < added->count;) {
		int order = compare_contents(&removed->items[i], &added->items[j]);
		if (!order)
			join(&removed->items[i], &added->items[j]);
		i += order <= 0;
		j += order >= 0;
	}
	drop_taken(removed);
	drop_taken(added);
}

static void sketch_add(struct sketch *sketch, uint64_t hash)
{
	size_t at = sketch->count;

	while (at && sketch->hashes[at - 1] > hash)
		at--;
	if (at == SKETCH_SIZE || (at && sketch->hashes[at - 1] == hash))
		return;
	sketch->count += sketch->count < SKETCH_SIZE;
	memmove(&sketch->hashes[at + 1], &sketch->hashes[at],
		(sketch->count - 1 - at) * sizeof hash);
	sketch->hashes[at] = hash;
}

static struct sketch *sketch_of(struct arena *arena, const struct version *version)
{
	static const unsigned char key[crypto_shorthash_KEYBYTES];
	struct sketch *sketch = arena_alloc(arena, sizeof *sketch);
	AUTO_BUF struct buf text = { 0 };

	if (tree_read(version->root_fd, version->path, version->node, SKETCH_LIMIT_BYTES, &text) <
		    0 ||
	    strlen(buf_text(&text)) < text.length)
		return sketch;
	for (size_t at = 0, length; at < text.length; at += length + 1) {
		uint64_t hash = 0;
		length = strcspn(text.data + at, "\n");
		crypto_shorthash((void *)&hash, (const void *)(text.data + at), length, key);
		if (length)
			sketch_add(sketch, hash);
	}
	return sketch;
}

/* An estimate of the share of their lines that two files have in common. */
static size_t similarity_percent(const struct sketch *a, const struct sketch *b)
{
	size_t i = 0, j = 0, shared = 0;

	while (i < a->count && j < b->count) {
		uint64_t left = a->hashes[i], right = b->hashes[j];
		shared += left == right;
		i += left <= right;
		j += left >= right;
	}
	/* The sample ends with the first sketch to run out, unless that has its whole file. */
	if ((i == a->count && i < SKETCH_SIZE) || (j == b->count && j < SKETCH_SIZE))
		i = a->count, j = b->count;
	return shared ? 100 * shared / (i > j ? i : j) : 0;
}

static void join_similar(struct arena *arena, struct candidates *removed, struct candidates *added)
{
	if (!removed->count || !added->count || removed->count > COMPARISON_LIMIT / added->count)
		return;
	VEC_EACH(old, removed)
		old->sketch = sketch_of(arena, &old->version);
	VEC_EACH(fresh, added) {
		struct candidate *best = NULL;
		size_t best_percent = MIN_SIMILARITY_PERCENT - 1;
		fresh->sketch = sketch_of(arena, &fresh->version);
		VEC_EACH(old, removed) {
			size_t percent =
				old->taken ? 0 : similarity_percent(old->sketch, fresh->sketch);
			if (percent > best_percent)
				best = old, best_percent = percent;
		}
		if (best)
			join(best, fresh);
	}
}

static bool changes_type(const struct pair *a, const struct pair *b)
{
	return a->old.path && !a->fresh.path && !b->old.path && b->fresh.path &&
	       text_equal(a->old.path, b->fresh.path);
}

static void drop_emptied(struct pairs *pairs)
{
	size_t kept = 0;

	for (size_t i = 0; i < pairs->count; i++)
		if (pairs->items[i].old.path || pairs->items[i].fresh.path)
			pairs->items[kept++] = pairs->items[i];
	pairs->count = kept;
}

/* `git apply` refuses to put a directory where a renamed symlink was. */
static bool may_be_renamed(const struct node *node)
{
	return S_ISREG(node->mode) && node->size && node->size <= PAIR_LIMIT_BYTES;
}

static void find_renames(struct pairs *pairs)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct candidates removed = { 0 }, added = { 0 };

	VEC_EACH(pair, pairs) {
		struct version version = pair->old.path ? pair->old : pair->fresh;
		struct candidates *side = pair->old.path ? &removed : &added;
		if (pair + 1 < pairs->items + pairs->count && changes_type(pair, pair + 1))
			pair++;
		else if (!(pair->old.path && pair->fresh.path) && may_be_renamed(version.node))
			VEC_PUSH(&arena, side, (struct candidate){ pair, version });
	}
	if (!removed.count || !added.count)
		return;
	join_equal(&removed, &added);
	join_similar(&arena, &removed, &added);
	drop_emptied(pairs);
}

struct pairs pairs_find(const struct stage *stage, const struct changes *changes)
{
	struct pairs pairs = { 0 };

	VEC_EACH(change, changes) {
		const struct stage_entry *entry = &change->entry;
		struct pair pair = { 0 };
		if (git_directory_length(entry->path))
			continue;
		if (node_has_content(&entry->host))
			pair.old = (struct version){ stage->host_fd, entry->path, &entry->host };
		if (node_has_content(&entry->staged))
			pair.fresh =
				(struct version){ stage->upper_fd, entry->path, &entry->staged };
		/* To git, a file that becomes a symlink is removed and then added. */
		if (pair.old.path && pair.fresh.path &&
		    S_ISLNK(entry->host.mode) != S_ISLNK(entry->staged.mode)) {
			VEC_PUSH(stage->arena, &pairs, (struct pair){ .old = pair.old });
			pair.old.path = NULL;
		}
		if (pair.old.path || pair.fresh.path)
			VEC_PUSH(stage->arena, &pairs, pair);
	}
	find_renames(&pairs);
	return pairs;
}
