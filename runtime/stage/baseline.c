#include "runtime/stage/baseline.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "runtime/stage/git.h"

#define SECOND_NS UINT64_C(1000000000)

enum { FILE_LIMIT_BYTES = INT32_MAX, TICK_POLL_US = 200, TICK_POLLS = 15000 };

/* The file is this line, then for each record its origin and a path that ends in a NUL. */
static const char magic[] = "linux-sandbox baseline 1\n";

void baseline_encode(const struct baseline *baseline, struct buf *out)
{
	buf_add_text(out, magic);
	VEC_EACH(record, baseline) {
		buf_add(out, &record->origin, sizeof record->origin);
		buf_add(out, record->path, strlen(record->path) + 1);
	}
}

bool baseline_decode(struct arena *arena, const char *bytes, size_t length, struct baseline *out)
{
	if (length < strlen(magic) || memcmp(bytes, magic, strlen(magic)) != 0)
		return false;
	for (const char *at = bytes + strlen(magic), *end = bytes + length; at < end;) {
		struct baseline_record record;
		if ((size_t)(end - at) <= sizeof record.origin)
			return false;
		memcpy(&record.origin, at, sizeof record.origin);
		at += sizeof record.origin;
		if (!memchr(at, '\0', (size_t)(end - at)) ||
		    (out->count && path_compare(out->items[out->count - 1].path, at) >= 0))
			return false;
		record.path = arena_strdup(arena, at);
		VEC_PUSH(arena, out, record);
		at += strlen(at) + 1;
	}
	return true;
}

static int compare_to_record(const void *path, const void *record)
{
	return path_compare(path, ((const struct baseline_record *)record)->path);
}

static const struct baseline_record *find(const struct baseline *baseline, const char *path)
{
	if (!baseline->count)
		return NULL;
	return bsearch(path, baseline->items, baseline->count, sizeof *baseline->items,
		       compare_to_record);
}

const struct origin *baseline_find(const struct baseline *baseline, const char *path)
{
	static const struct origin nothing;
	const struct baseline_record *record = find(baseline, path);

	return record ? &record->origin : &nothing;
}

struct survey {
	const struct stage *stage;
	uint64_t started_ns; /* 0 if every run is covered, so that any new path is in doubt. */
	struct baseline old, fresh;
	struct strings refreshed; /* Copies of git's index that say the same as the host's. */
};

/* What the host has done to the directories above an entry since the run started. */
enum surroundings { PARENT_QUIET, PARENT_CHANGED, ANCESTOR_MOVED };

static bool changed_since_start(const struct survey *survey, const struct node *host)
{
	/* Some file systems round times down, by up to two seconds. */
	uint64_t slack_ns = host->ctime_ns % SECOND_NS ? 0 : 2 * SECOND_NS;

	return host->mode && host->ctime_ns + slack_ns >= survey->started_ns;
}

/* Work inside a directory sets both of its times. A rename or chmod of it sets only one. */
static bool directory_itself_changed(const struct survey *survey, const struct node *host)
{
	return changed_since_start(survey, host) && host->ctime_ns != host->mtime_ns;
}

static bool is_in_doubt(const struct survey *survey, const struct stage_entry *entry,
			enum surroundings around)
{
	const struct node *host = &entry->host;

	if (!host->mode)
		return around != PARENT_QUIET && stage_was_copied_up(survey->stage, entry);
	if (around == ANCESTOR_MOVED)
		return true;
	if (!S_ISDIR(host->mode))
		return changed_since_start(survey, host);
	if (S_ISDIR(entry->staged.mode))
		return directory_itself_changed(survey, host);
	return entry->staged.mode && changed_since_start(survey, host);
}

static struct origin observe(const struct survey *survey, const struct stage_entry *entry,
			     enum surroundings around)
{
	struct origin origin = { .node = entry->host };

	/* A removal gets no digest, since reading a tree takes far longer than removing it. */
	if (is_in_doubt(survey, entry, around))
		origin.flags = ORIGIN_UNKNOWN;
	else if (entry->staged.mode &&
		 tree_digest(survey->stage->host_fd, entry->host_path, &entry->host, origin.digest))
		origin.flags = ORIGIN_DIGEST;
	else
		memset(origin.digest, 0, sizeof origin.digest);
	return origin;
}

static void keep_subtree(struct survey *survey, const struct baseline_record *top)
{
	const struct baseline_record *end = survey->old.items + survey->old.count;

	for (const struct baseline_record *at = top;
	     at < end && tree_is_within(at->path, top->path); at++)
		VEC_PUSH(survey->stage->arena, &survey->fresh, *at);
}

static enum surroundings look_inside(const struct survey *survey, const struct node *directory,
				     enum surroundings around)
{
	if (around == ANCESTOR_MOVED ||
	    (around == PARENT_CHANGED && directory_itself_changed(survey, directory)))
		return ANCESTOR_MOVED;
	return changed_since_start(survey, directory) ? PARENT_CHANGED : PARENT_QUIET;
}

/* Enters no directory that only the stage has, and each removed one only once. */
static int visit(struct survey *survey, const struct stage_entry *entry, enum surroundings around,
		 struct error *err)
{
	const struct stage *stage = survey->stage;
	const struct baseline_record *known = find(&survey->old, entry->path);
	struct stage_entries children = { 0 };

	if (known && (known->origin.flags & ORIGIN_WHOLE)) {
		keep_subtree(survey, known);
		return 0;
	}
	struct origin origin = known ? known->origin : observe(survey, entry, around);
	origin.flags |= entry->merged ? 0 : ORIGIN_WHOLE;
	VEC_PUSH(stage->arena, &survey->fresh, (struct baseline_record){ entry->path, origin });
	if (!S_ISDIR(entry->host.mode) && !(known && S_ISDIR(known->origin.node.mode)))
		return 0;

	if (stage_children(stage, entry, &children, err) < 0)
		return -1;
	VEC_EACH(child, &children) {
		if (entry->merged && git_is_index(child->path) && S_ISREG(child->staged.mode) &&
		    stage_equals_host(stage, child))
			VEC_PUSH(stage->arena, &survey->refreshed, child->path);
		else if (visit(survey, child, look_inside(survey, &entry->host, around), err) < 0)
			return -1;
	}
	return 0;
}

static int run_survey(struct survey *survey, struct buf *stored, struct error *err)
{
	const struct stage *stage = survey->stage;
	struct stage_entry root;
	struct node started;

	if (tree_node(stage->fd, "started", &started) < 0)
		return fail(err, errno, "cannot read stage %s", stage->name);
	survey->started_ns = started.mtime_ns;
	if (file_read(stage->fd, "baseline", FILE_LIMIT_BYTES, stored, err) < 0) {
		if (err->code != ENOENT)
			return fail(err, 0, "cannot read stage %s", stage->name);
		error_clear(err);
		baseline_encode(&survey->old, stored);
	}
	if (!baseline_decode(stage->arena, stored->data, stored->length, &survey->old))
		return fail(err, 0,
			    "the baseline of stage %s is damaged; its files are in %s/upper",
			    stage->name, stage_path(stage->arena, stage->name, err));
	if (stage_root(stage, &root, err) < 0)
		return -1;
	/* Once an apply has begun, the host no longer shows what it had. */
	if (stage_is_applying(stage)) {
		survey->fresh = survey->old;
		return 0;
	}
	return visit(survey, &root, PARENT_QUIET, err);
}

int baseline_read(const struct stage *stage, struct baseline *baseline, struct error *err)
{
	AUTO_BUF struct buf stored = { 0 };
	struct survey survey = { .stage = stage };
	int result = run_survey(&survey, &stored, err);

	*baseline = survey.fresh;
	return result;
}

int baseline_settle(const struct stage *stage, struct error *err)
{
	AUTO_BUF struct buf stored = { 0 };
	AUTO_BUF struct buf current = { 0 };
	struct survey survey = { .stage = stage };

	if (run_survey(&survey, &stored, err) < 0)
		return -1;
	/* Left in place, such a copy would hide the host's later commits from later runs. */
	VEC_EACH(path, &survey.refreshed) {
		AUTO_FD int parent_fd = tree_open_parent(stage->upper_fd, *path);
		if (parent_fd < 0 || unlinkat(parent_fd, path_base(*path), 0) < 0)
			return fail(err, errno, "cannot drop %s from stage %s", *path, stage->name);
	}
	baseline_encode(&survey.fresh, &current);
	if ((current.length != stored.length ||
	     memcmp(current.data, stored.data, stored.length) != 0) &&
	    file_replace(stage->fd, "baseline", current.data, current.length, 0600, err) < 0)
		return fail(err, 0, "cannot update stage %s", stage->name);
	if (unlinkat(stage->fd, "started", 0) < 0 && errno != ENOENT)
		return fail(err, errno, "cannot update stage %s", stage->name);
	return 0;
}

/*
 * File times advance in ticks. Waiting for a new one puts every earlier change strictly before the
 * date, and no later one. From Linux 6.13 a time that was just read advances at once.
 */
static int date_at_next_tick(int fd)
{
	struct node first, now;

	if (tree_node(fd, "", &first) < 0)
		return -1;
	for (int poll = 0; poll < TICK_POLLS; poll++) {
		if (futimens(fd, NULL) < 0 || tree_node(fd, "", &now) < 0)
			return -1;
		if (now.mtime_ns != first.mtime_ns)
			break;
		usleep(TICK_POLL_US);
	}
	return 0;
}

int baseline_start_run(const struct stage *stage, struct error *err)
{
	/* If an earlier run cannot be settled its date stays, which only puts more in doubt. */
	if (faccessat(stage->fd, "started", F_OK, 0) == 0 &&
	    baseline_settle(stage, &(struct error){ 0 }) < 0)
		return 0;

	AUTO_FD int fd =
		openat(stage->fd, "started", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 || date_at_next_tick(fd) < 0)
		return fail(err, errno, "cannot update stage %s", stage->name);
	return 0;
}
