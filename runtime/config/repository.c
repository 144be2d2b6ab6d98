#include "runtime/config/repository.h"

#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "ns/limits.h"
#include "runtime/config/schema.h"
#include "runtime/network/hosts.h"
#include "runtime/run/options.h"

struct merger {
	struct arena *arena;
	const struct toml_value *root;
	struct run_settings *settings;
	struct run_settings asked; /* The file alone, as if we trusted it. */
	struct buf wanted; /* The flags that would grant the rest. */
	const char *wanted_at;
};

static void want(struct merger *merger, const char *origin, const char *flag, const char *value)
{
	if (!merger->wanted_at)
		merger->wanted_at = origin;
	buf_printf(&merger->wanted, " %s%s", flag, value ? " " : "");
	if (value)
		text_add_shell_word(&merger->wanted, value);
}

static void want_key(struct merger *merger, const char *key, const char *flag, const char *value)
{
	want(merger, schema_origin(merger->arena, toml_get(merger->root, key)), flag, value);
}

static void want_each(struct merger *merger, const struct setting_list *asked,
		      const struct setting_list *granted, const char *flag)
{
	VEC_EACH(wish, asked) {
		bool has = false;
		VEC_EACH(setting, granted)
			has |= text_equal(setting->value, wish->value);
		if (!has)
			want(merger, wish->origin, flag, wish->value);
	}
}

static bool is_granted(const struct merger *merger, enum grant_kind kind, const char *path)
{
	AUTO_ARENA struct arena scratch = { 0 };

	VEC_EACH(grant, &merger->settings->grants)
		if (grant->kind == kind &&
		    text_equal(path_normalize(&scratch, merger->settings->cwd, grant->path), path))
			return true;
	return false;
}

/* As in .gitignore, "/keys" may mean the repository's. It does if the host has no such place. */
static void hide(struct merger *merger, struct grant grant, const char *top)
{
	struct arena *arena = merger->arena;
	const char *first = arena_strndup(arena, grant.path, 1 + strcspn(grant.path + 1, "/"));

	VEC_PUSH(arena, &merger->settings->grants, grant);
	if (access(first, F_OK) == 0)
		return;
	grant.path = path_join(arena, top, grant.path + 1);
	VEC_PUSH(arena, &merger->settings->grants, grant);
}

static void merge_paths(struct merger *merger, const char *top)
{
	struct run_settings *settings = merger->settings;
	struct run_settings from_top = { .workspace = top };

	VEC_EACH(grant, &merger->asked.grants) {
		const char *path = path_normalize(merger->arena, "/", grant->path);
		if (grant->kind == GRANT_HIDE)
			hide(merger, *grant, top);
		else if (!is_granted(merger, grant->kind, path))
			want(merger, grant->origin, run_grant_flag(grant->kind), path);
	}
	/* Starting in a subdirectory must not uncover what the file means to hide at the top. */
	if (text_equal(top, settings->workspace) ||
	    schema_apply(merger->arena, merger->root, &from_top, &(struct error){ 0 }) < 0)
		return;
	for (size_t i = 0; i < from_top.grants.count; i++)
		if (from_top.grants.items[i].kind == GRANT_HIDE &&
		    !text_equal(from_top.grants.items[i].path, merger->asked.grants.items[i].path))
			VEC_PUSH(merger->arena, &settings->grants, from_top.grants.items[i]);
}

static void merge_limits(struct merger *merger)
{
	struct run_settings *settings = merger->settings;
	const struct run_settings *asked = &merger->asked;
	const struct {
		uint64_t *limit, asked, unset;
	} limits[] = {
		{ &settings->limits.timeout_ms, asked->limits.timeout_ms, UINT64_MAX },
		{ &settings->limits.memory_bytes, asked->limits.memory_bytes, UINT64_MAX },
		{ &settings->limits.processes, asked->limits.processes, LIMITS_DEFAULT_TASKS },
		{ &settings->idle_ms, asked->idle_ms, UINT64_MAX },
	};

	ARRAY_EACH(row, limits)
		if (row->asked && row->asked < (*row->limit ? *row->limit : row->unset))
			*row->limit = row->asked;
}

static void merge_switches(struct merger *merger)
{
	struct run_settings *settings = merger->settings;
	const struct run_settings *asked = &merger->asked;

	settings->read_only |= asked->read_only;
	if (asked->enforcement > settings->enforcement)
		settings->enforcement = asked->enforcement;
	if (asked->allow_nested && !settings->allow_nested)
		want_key(merger, "allow_nested", "--allow-nested", NULL);
	if (!asked->allow_nested && toml_get(merger->root, "allow_nested"))
		settings->allow_nested = false;
	if (asked->explain && !settings->explain)
		want_key(merger, "explain", "--explain", NULL);
	/* No policy is stricter than another in every case. */
	if (asked->policy && !(settings->policy && text_equal(asked->policy, settings->policy)))
		want_key(merger, "policy", "--policy", asked->policy);
}

static struct setting_list list_rules(struct arena *arena, const struct allowlist *rules)
{
	struct setting_list list = { 0 };

	VEC_EACH(rule, rules)
		VEC_PUSH(arena, &list,
			 { hosts_with_port(arena, rule->host, rule->port), rule->origin });
	return list;
}

/* The rules that `list` comes to, within the narrowing hosts of `bounds`. */
static int rules_within(struct arena *arena, struct setting_list list,
			const struct run_settings *bounds, struct allowlist *out, struct error *err)
{
	const struct run_settings both = { .network = NETWORK_ALLOWLIST,
					   .allow_hosts = list,
					   .narrows_hosts = bounds->narrows_hosts,
					   .narrowing_hosts = bounds->narrowing_hosts };
	struct hosts hosts;

	if (hosts_read(arena, &both, &hosts, err) < 0)
		return -1;
	*out = hosts.allowed;
	return 0;
}

static int narrow_hosts(struct merger *merger, struct error *err)
{
	struct run_settings *settings = merger->settings;
	struct allowlist bound, allowed;

	/* A file further up may have a list too. */
	if (rules_within(merger->arena, merger->asked.allow_hosts, settings, &bound, err) < 0)
		return -1;
	settings->narrows_hosts = true;
	settings->narrowing_hosts = list_rules(merger->arena, &bound);
	if (settings->network == NETWORK_FULL) {
		settings->network = NETWORK_ALLOWLIST;
		settings->allow_hosts = settings->narrowing_hosts;
	}
	if (rules_within(merger->arena, settings->allow_hosts, settings, &allowed, err) < 0)
		return -1;
	/* Whoever allowed some of its hosts has chosen, and needs no advice. */
	if (allowed.count)
		return 0;
	want_each(merger, &merger->asked.allow_hosts, &(struct setting_list){ 0 }, "--allow-host");
	if (!settings->host_ports.count && !settings->publish.count)
		schema_close_network(settings);
	return 0;
}

static int merge_network(struct merger *merger, struct error *err)
{
	struct run_settings *settings = merger->settings;
	const struct toml_value *mode = schema_network(merger->root);
	enum network_mode before = settings->network, asked = merger->asked.network;

	if (!mode)
		return 0;
	const char *origin = schema_origin(merger->arena, mode);
	if (asked == NETWORK_FULL && before != NETWORK_FULL)
		want(merger, origin, "--network", "full");
	if (asked == NETWORK_DENIED)
		schema_close_network(settings);
	if (asked == NETWORK_ALLOWLIST && narrow_hosts(merger, err) < 0)
		return -1;
	if (settings->network != before)
		VEC_PUSH(merger->arena, &settings->warnings,
			 arena_printf(merger->arena, "%s: the repository %s", origin,
				      settings->network == NETWORK_DENIED
					      ? "leaves this run no network"
					      : "limits the network to its list of hosts"));
	return 0;
}

int repository_apply(struct arena *arena, const struct toml_value *root, const char *top,
		     struct run_settings *settings, struct error *err)
{
	struct merger merger = { arena, root, settings, { .workspace = settings->workspace } };

	if (schema_apply(arena, root, &merger.asked, err) < 0)
		return -1;
	VEC_EACH(warning, &merger.asked.warnings)
		VEC_PUSH(arena, &settings->warnings, *warning);
	merge_paths(&merger, top);
	merge_limits(&merger);
	merge_switches(&merger);
	want_each(&merger, &merger.asked.env, &settings->env, "--env");
	want_each(&merger, &merger.asked.host_ports, &settings->host_ports, "--host-port");
	want_each(&merger, &merger.asked.publish, &settings->publish, "--publish");
	int result = merge_network(&merger, err);
	if (merger.wanted_at)
		VEC_PUSH(
			arena, &settings->warnings,
			arena_printf(
				arena,
				"%s: a repository can only tighten the sandbox; to grant what it asks for, pass%s",
				merger.wanted_at, merger.wanted.data));
	buf_free(&merger.wanted);
	return result;
}
