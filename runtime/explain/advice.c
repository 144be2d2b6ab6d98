#include "runtime/explain/advice.h"

#include <unistd.h>

#include "base/json_write.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "runtime/config/config.h"
#include "runtime/profile/profile.h"
#include "runtime/run/options.h"

/* A JSON string is a TOML one too. */
static const char *list_line(struct arena *arena, const char *key, const char *value)
{
	AUTO_BUF struct buf quoted = { 0 };

	json_put_string(&(struct json_writer){ &quoted }, NULL, value);
	return arena_printf(arena, "%s = [%s]", key, quoted.data);
}

static bool exists(const char *path)
{
	return access(path, F_OK) == 0;
}

static bool would_allow(const struct run_settings *settings, enum tier tier, struct grant grant,
			enum operation operation, const char *path)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct run_settings wider = *settings;
	struct profile profile;

	wider.grants.capacity = wider.grants.count; /* The addition goes into a copy. */
	VEC_PUSH(&arena, &wider.grants, grant);
	if (profile_build(&arena, &wider, tier, NULL, &profile, &(struct error){ 0 }) < 0)
		return false;
	struct model model = model_prepare(&arena, &profile.plan);
	return verdict_for_path(&arena, &model, operation, path).outcome == OUTCOME_ALLOWED;
}

static const char *existing_parent(struct arena *arena, const char *path)
{
	do
		path = path_parent(arena, path);
	while (path[1] && !exists(path));
	return path;
}

static struct advice describe_grant(struct arena *arena, enum grant_kind kind, const char *path)
{
	AUTO_BUF struct buf flag = { 0 };

	buf_printf(&flag, "%s ", run_grant_flag(kind));
	text_add_shell_word(&flag, path);
	return (struct advice){ arena_strdup(arena, flag.data),
				list_line(arena, text_after(run_grant_flag(kind), "--"), path) };
}

static const char *why_nothing_helps(struct arena *arena, enum operation operation,
				     const struct verdict *verdict)
{
	const char *path = verdict->target;
	bool writes = operation != OPERATION_READ && operation != OPERATION_CONNECT;
	bool in_place = operation == OPERATION_WRITE && exists(path);

	if (!writes && !exists(path))
		return "the host has no such file";
	if (writes ? access(in_place ? path : existing_parent(arena, path), W_OK) < 0
		   : access(path, operation == OPERATION_READ ? R_OK : W_OK) < 0)
		return "you may not do that outside the sandbox either";
	if (!exists(path) && !verdict->absent)
		return "create it outside the sandbox, then grant it with --write";
	return "no flag allows it";
}

struct advice advice_for_path(struct arena *arena, const struct run_settings *settings,
			      enum tier tier, enum operation operation,
			      const struct verdict *verdict)
{
	const char *path = verdict->target;
	enum grant_kind kind = verdict->remedy;
	/* A name is made or removed in its directory. */
	const char *const candidates[] = { path, kind == GRANT_WRITE ? existing_parent(arena, path)
								     : "" };

	if (verdict->outcome == OUTCOME_ALLOWED || verdict->outcome == OUTCOME_FAILS)
		return (struct advice){ 0 };
	if (verdict->absent && exists(path))
		return (struct advice){ .note = "inside, that name means something else" };
	ARRAY_EACH(candidate, candidates) {
		if (!exists(*candidate) ||
		    !would_allow(settings, tier,
				 (struct grant){ kind, *candidate, run_grant_flag(kind) },
				 operation, path))
			continue;
		struct advice advice = describe_grant(arena, kind, *candidate);
		const char *home = user_home(arena);
		if (!exists(path) && home && path_within(home, *candidate))
			advice.note = "to grant less, create it first and grant only that";
		return advice;
	}
	return (struct advice){ .note = why_nothing_helps(arena, operation, verdict) };
}

/* A repository's file can take back what a flag grants. */
static bool survives_repository(struct run_settings wider, struct endpoint endpoint)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct error ignored = { 0 };
	struct hosts hosts;

	/* Additions go into copies. */
	wider.grants.capacity = wider.grants.count;
	wider.config_places = wider.config_files = wider.warnings = (struct strings){ 0 };
	return config_tighten(&arena, &wider, &ignored) == 0 &&
	       hosts_read(&arena, &wider, &hosts, &ignored) == 0 &&
	       hosts_judge(&arena, &hosts, endpoint).allowed;
}

struct advice advice_for_host(struct arena *arena, const struct run_settings *settings,
			      enum tier tier, struct endpoint endpoint,
			      const struct host_verdict *verdict)
{
	struct run_settings wider = *settings;
	struct advice advice = { verdict->grant };
	const char *value = verdict->grant_value;

	if (!verdict->grant)
		return (struct advice){ .note = "no flag allows it" };
	wider.network = tier == TIER_LANDLOCK ? NETWORK_FULL : NETWORK_ALLOWLIST;
	wider.allow_hosts = wider.host_ports = (struct setting_list){ 0 };
	if (tier == TIER_LANDLOCK) {
		advice = (struct advice){ "--network full", "network = \"full\"" };
	} else if (host_is_localhost(endpoint.host)) {
		VEC_PUSH(arena, &wider.host_ports, { value });
		advice.config = arena_printf(arena, "host_port = [%s]", value);
	} else {
		VEC_PUSH(arena, &wider.allow_hosts, { value });
		advice.config = list_line(arena, "allow_host", value);
	}
	if (survives_repository(wider, endpoint))
		return advice;
	return (struct advice){ .note = "no flag overrides the repository's .libra/sandbox.toml" };
}
