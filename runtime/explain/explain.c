#include "runtime/explain/explain.h"

#include "base/path.h"
#include "base/text.h"
#include "ns/landlock.h"
#include "runtime/cli/say.h"
#include "runtime/explain/connections.h"
#include "runtime/explain/noise.h"

enum { SEEN_SLOTS = 4096 };

struct explainer {
	const struct run_settings *settings;
	struct model model;
	const struct observer *observer;
	struct connections *connections;
	struct denials denials;
	/* Hashes of paths that could be read. A build opens the same ones again and again. */
	uint64_t readable[SEEN_SLOTS];
};

static uint64_t hash_path(const char *path)
{
	uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */

	for (; *path; path++)
		hash = (hash ^ (unsigned char)*path) * 0x100000001b3;
	return hash;
}

/* Returns whether it was refused. */
static bool notice_path(struct explainer *explainer, enum operation operation,
			const struct attempt *attempt)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct verdict verdict =
		verdict_for_path(&scratch, &explainer->model, operation, attempt->path);

	if (!verdict_is_our_doing(operation, &verdict))
		return false;
	/* A file's mode and times depend on its mount, and not on its permissions. */
	if (attempt->effect == CALL_ATTRIBUTES && !verdict.place)
		return false;
	enum noise noise = noise_classify(operation, verdict.target,
					  noise_command_of(&scratch, attempt->thread));
	if (noise != NOISE_ALWAYS)
		denials_add(&explainer->denials,
			    &(struct denial){ operation, verdict,
					      .needs_network = noise == NOISE_OFFLINE });
	return true;
}

static void notice_read(struct explainer *explainer, const struct attempt *attempt)
{
	uint64_t hash = hash_path(attempt->path);
	uint64_t *slot = &explainer->readable[hash % SEEN_SLOTS];

	if (*slot != hash && !notice_path(explainer, OPERATION_READ, attempt))
		*slot = hash;
}

static void notice(void *context, const struct attempt *attempt)
{
	static const unsigned char operations[] = {
		[CALL_WRITE] = OPERATION_WRITE,	   [CALL_ATTRIBUTES] = OPERATION_WRITE,
		[CALL_CREATE] = OPERATION_CREATE,  [CALL_REPLACE] = OPERATION_REPLACE,
		[CALL_REMOVE] = OPERATION_REMOVE,  [CALL_CONNECT] = OPERATION_CONNECT,
		[CALL_SYMLINK] = OPERATION_CREATE, [CALL_MOVE] = OPERATION_REMOVE,
	};
	struct explainer *explainer = context;
	bool landlock = explainer->model.plan->tier == TIER_LANDLOCK;

	if (attempt->effect == CALL_SYMLINK) /* Any path may lead elsewhere now. */
		memset(explainer->readable, 0, sizeof explainer->readable);
	if (!attempt->path)
		connections_notice(explainer->connections, attempt);
	else if (attempt->effect == CALL_READ)
		notice_read(explainer, attempt);
	else if (attempt->effect != CALL_ATTRIBUTES || !landlock) /* Landlock lets those change. */
		notice_path(explainer, operations[attempt->effect], attempt);
}

struct explainer *explain_prepare(struct arena *arena, const struct run_settings *settings,
				  const struct plan *plan, struct observer *observer)
{
	struct explainer *explainer = arena_alloc(arena, sizeof *explainer);

	explainer->settings = settings;
	explainer->model = model_prepare(arena, plan);
	explainer->denials.arena = arena;
	explainer->connections = connections_prepare(arena, settings, plan, &explainer->denials);
	explainer->observer = observer;
	observer->notice = notice;
	observer->context = explainer;
	observer->skips_reads = settings->explain == EXPLAIN_WRITES;
	/* The observer sees no exec. */
	if (plan->argv && strchr(plan->argv[0], '/'))
		notice_read(explainer, &(struct attempt){ .path = path_join(arena, settings->cwd,
									    plan->argv[0]) });
	return explainer;
}

static void say_blind_spots(const struct explainer *explainer)
{
	const struct observer *observer = explainer->observer;
	bool offline = explainer->settings->network != NETWORK_FULL;

	if (observer->trouble.text[0])
		say("--explain cannot observe here: %s", observer->trouble.text);
	if (observer->unreadable)
		say("--explain could not observe %zu call%s, since it may not read the caller's memory",
		    observer->unreadable, observer->unreadable == 1 ? "" : "s");
	/* A filter that refuses socket(2) wins over one that would notify us. */
	if (observer->listening && explainer->model.plan->tier == TIER_LANDLOCK &&
	    (offline || landlock_level() < LANDLOCK_HAS_UNIX_PATHS))
		say("--explain cannot observe refused connections without namespaces; ask 'linux-sandbox why connect'");
}

void explain_report(struct explainer *explainer, bool failed, struct run_record *record)
{
	/* The cheap form is meant to be left on, so it apologizes only when it was needed. */
	bool apologizes = failed || explainer->settings->explain == EXPLAIN_ALL;

	denials_settle(&explainer->denials, explainer->settings, explainer->model.plan->tier);
	denials_report(&explainer->denials, record);
	if (apologizes)
		say_blind_spots(explainer);
}
