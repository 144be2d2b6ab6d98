#include "runtime/run/session.h"

#include "base/fd.h"
#include "ns/cores.h"
#include "ns/originals.h"
#include "runtime/explain/explain.h"
#include "runtime/network/network.h"
#include "runtime/profile/guards.h"
#include "runtime/stage/stage.h"
#include "runtime/status/remedy.h"

int session_plan(struct session *session, enum tier tier, struct error *err)
{
	struct arena *arena = session->arena;
	struct plan *plan = &session->profile.plan;
	struct run_settings settings = *session->settings;

	if (session->argv)
		settings.argv = session->argv;
	if (profile_build(arena, &settings, tier, session->sandbox, &session->profile, err) < 0 ||
	    (session->callers && callers_amend(arena, session->callers, plan, err) < 0))
		return -1;
	session->network = network_plan(arena, session->settings, plan, err);
	return session->network ? 0 : -1;
}

static void observe(struct session *session)
{
	const struct run_settings *settings = session->settings;
	struct plan *plan = &session->profile.plan;

	session->observer =
		(struct observer){ .overlay = settings->stage ? settings->workspace : NULL,
				   .overlay_lock = session->stage_lock };
	if (settings->explain)
		session->explainer =
			explain_prepare(session->arena, settings, plan, &session->observer);
	observe_prepare(session->arena, &session->observer, plan);
}

static int prepare(struct session *session, enum tier tier, struct error *err)
{
	const struct run_settings *settings = session->settings;

	if (session_plan(session, tier, err) < 0)
		return -1;
	if (settings->stage && (session->stage_lock = stage_begin(session->arena, settings->stage,
								  settings->workspace, err)) < 0)
		return -1;
	/* The relay first, so that it inherits none of the locks. */
	if (network_start(session->network, session->record, err) < 0)
		return -1;
	if (profile_claim(session->arena, &session->profile, err) < 0) {
		network_stop(session->network);
		return -1;
	}
	observe(session);
	return 0;
}

static void start_early(struct session *session, const struct entrance *entrance)
{
	const struct run_settings *settings = session->settings;
	const struct limits *guessed = &session->outline.limits;

	if (guessed->memory_bytes != settings->limits.memory_bytes ||
	    guessed->processes != settings->limits.processes)
		session_cancel(session);
	if (session->sandbox || !settings->argv || settings->caller_plan || settings->empty_root ||
	    !cores_are_several())
		return;
	session->outline = profile_outline(session->arena, settings);
	session->outline.argv = session->argv ? session->argv : settings->argv;
	session->outline.entrance = entrance;
	session->sandbox = sandbox_start(session->arena, &session->outline, &(struct error){ 0 });
}

void session_anticipate(struct session *session)
{
	start_early(session, NULL);
}

int session_cancel(struct session *session)
{
	if (session->sandbox)
		sandbox_cancel(session->sandbox);
	session->sandbox = NULL;
	return -1;
}

static bool launch(struct session *session, struct error *err)
{
	const struct plan *plan = &session->profile.plan;

	/* An early start has ways of its own to fail, which say nothing about the tier. */
	if (session->sandbox && sandbox_complete(session->sandbox, plan, &(struct error){ 0 }) < 0)
		session_cancel(session);
	if (!session->sandbox)
		session->sandbox = sandbox_start(session->arena, plan, err);
	if (session->sandbox)
		return true;
	if (session->network)
		network_stop(session->network);
	profile_release(session->arena, &session->profile);
	return false;
}

/* Like the events beside them, the shared originals are no reason to refuse a command. */
static int prepare_for_landlock(struct session *session, struct error *err)
{
	const char *directory =
		guards_locate_originals(session->arena, record_directory(session->record));
	struct error trouble = { 0 };
	struct originals *originals =
		directory ? originals_open(session->arena, directory, &trouble) : NULL;

	if (prepare(session, TIER_LANDLOCK, err) < 0)
		return -1;
	session->profile.plan.originals = originals;
	if (trouble.text[0])
		VEC_PUSH(session->arena, &session->profile.warnings,
			 arena_printf(session->arena,
				      "cannot share the copies of the guarded files: %s",
				      trouble.text));
	return 0;
}

static int fall_back(struct session *session, struct error *err)
{
	enum enforcement enforcement = session->settings->enforcement;
	int code = session->refusal.code;

	/* A sandboxed command can bring on a shortage, and must not weaken the next one by it. */
	if (code == EAGAIN || code == ENOMEM || code == EMFILE || code == ENFILE) {
		*err = session->refusal;
		return -1;
	}
	if (enforcement != ENFORCEMENT_BEST_EFFORT)
		error_add(err, 0, "enforcement is %s", enforcement_names[enforcement]);
	else if (prepare_for_landlock(session, err) == 0 && launch(session, err))
		return 0;
	return fail(err, 0, "namespaces are refused (%s; %s), and no weaker sandbox will do",
		    session->refusal.text,
		    remedy_for_namespaces(session->arena, &session->refusal));
}

int session_start(struct session *session, struct error *err)
{
	session->stage_lock = -1;
	session_anticipate(session);
	if (prepare(session, TIER_NAMESPACES, err) < 0)
		return session_cancel(session);
	if (!launch(session, &session->refusal) && fall_back(session, err) < 0)
		return -1;
	network_watch(session->network, session->sandbox);
	observe_begin(&session->observer, session->sandbox);
	/* On failure a held sandbox is never released, and ends with us. */
	return session->callers ? callers_started(session->callers, session->sandbox, err) : 0;
}

int session_join(struct session *session, const struct entrance *entrance, struct error *err)
{
	struct profile *profile = &session->profile;

	start_early(session, entrance);
	if (session_plan(session, TIER_NAMESPACES, err) < 0 ||
	    profile_claim(session->arena, profile, err) < 0)
		return session_cancel(session);
	/* The sandbox's keeper has the relay and the stage. */
	session->network = NULL;
	profile->plan.relay = NULL;
	session->stage_lock = -1;
	profile->plan.entrance = entrance;
	observe(session);
	if (!launch(session, err))
		return -1;
	observe_begin(&session->observer, session->sandbox);
	return 0;
}

struct sandbox_result session_finish(struct session *session, void (*note)(const char *line),
				     struct error *err)
{
	const struct run_settings *settings = session->settings;
	struct sandbox_result result = sandbox_wait(session->sandbox, note, err);
	struct error trouble = { 0 };

	if (session->network)
		network_stop(session->network);
	profile_release(session->arena, &session->profile);
	if (session->stage_lock >= 0) {
		sandbox_close(session->sandbox);
		if (stage_end(session->arena, settings->stage, settings->workspace, &trouble) < 0)
			note(trouble.text);
	}
	fd_release(&session->stage_lock);
	observe_end(&session->observer);
	if (session->explainer)
		explain_report(session->explainer, result.status != 0, session->record);
	const char *news = profile_describe_new_paths(session->arena, &session->profile);
	if (news)
		note(news);
	if (session->callers)
		callers_ended(session->callers, &result);
	return result;
}
