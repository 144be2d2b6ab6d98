#include "runtime/run/options.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/quantity.h"
#include "base/text.h"
#include "runtime/config/config.h"

const char *const network_mode_names[] = { "denied", "allowlist", "full", NULL };
const char *const enforcement_names[] = { "best_effort", "prefer_strict", "required", NULL };

#define FIELD(name) offsetof(struct run_flags, name)

/* clang-format off */
const struct option_spec run_options[] = {
	{ "--workspace", OPTION_TEXT, FIELD(workspace), "DIR",
	  "the directory to work in (default: the current one)", .heading = "Files" },
	{ "--read-only", OPTION_FLAG, FIELD(read_only), NULL, "make the workspace read-only too" },
	{ "--write", OPTION_LIST, FIELD(write), "PATH", "make PATH writable, or lift its guard" },
	{ "--read", OPTION_LIST, FIELD(read), "PATH", "make PATH readable, and not writable" },
	{ "--hide", OPTION_LIST, FIELD(hide), "PATH", "hide PATH, or each match of a glob" },
	{ "--socket", OPTION_LIST, FIELD(sockets), "PATH", "allow connecting to a host's unix socket" },
	{ "--device", OPTION_LIST, FIELD(devices), "PATH", "allow using a device" },
	{ "--stage", OPTION_TEXT, FIELD(stage), "NAME", "keep changes to the workspace for review" },

	{ "--network", OPTION_TEXT, FIELD(network), "denied|full", "the default is denied",
	  .heading = "Network" },
	{ "--allow-host", OPTION_LIST, FIELD(allow_hosts), "HOST[:PORT]",
	  "allow a name, *.suffix, address or @set" },
	{ "--host-port", OPTION_LIST, FIELD(host_ports), "PORT",
	  "allow a port on the host's loopback" },
	{ "--publish", OPTION_LIST, FIELD(publish), "[HOSTPORT:]PORT",
	  "show a server inside on the host's loopback" },

	{ "--env", OPTION_LIST, FIELD(env), "NAME[=VALUE]", "pass or set a variable",
	  .heading = "Process" },
	{ "--timeout", OPTION_TEXT, FIELD(timeout), "DURATION", "end the command after 30s, 5m..." },
	{ "--memory", OPTION_TEXT, FIELD(memory), "SIZE", "limit the memory of all its processes" },
	{ "--processes", OPTION_TEXT, FIELD(processes), "N", "limit its processes and threads" },
	{ "--name", OPTION_TEXT, FIELD(name), "NAME", "start or join a sandbox that stays" },
	{ "--idle", OPTION_TEXT, FIELD(idle), "DURATION", "end that sandbox once unused (default: 1h)" },
	{ "--allow-nested", OPTION_FLAG, FIELD(allow_nested), NULL,
	  "allow user namespaces, for a sandbox inside" },

	{ "--policy", OPTION_TEXT, FIELD(policy), "FILE", "or a preset: permissive, balanced, strict",
	  .heading = "Policy" },
	{ "--approved", OPTION_FLAG, FIELD(approved), NULL, "run a command that needs approval" },
	{ "--enforcement", OPTION_TEXT, FIELD(enforcement), "best_effort|prefer_strict|required",
	  "whether a weaker tier will do" },

	{ "--config", OPTION_TEXT, FIELD(config), "FILE", "read FILE in place of your configuration",
	  .heading = "Other" },
	{ "--dry-run", OPTION_FLAG, FIELD(dry_run), NULL, "print the plan, and run nothing" },
	{ "--explain", OPTION_FLAG, FIELD(explain), NULL, "report afterwards what was refused" },
	{ "--explain-writes", OPTION_FLAG, FIELD(explain_writes), NULL,
	  "the same for writes and connections only, which is cheap" },
	{ "--trace-context", OPTION_TEXT, FIELD(trace_context), "JSON" },
	{ "--report-cwd", OPTION_TEXT, FIELD(report_cwd), "FD" },
	{ 0 },
};
/* clang-format on */

static const struct grant_flag {
	char name[12];
	size_t field;
} grant_flags[] = {
	[GRANT_WRITE] = { "--write", FIELD(write) },
	[GRANT_READ] = { "--read", FIELD(read) },
	[GRANT_HIDE] = { "--hide", FIELD(hide) },
	[GRANT_SOCKET] = { "--socket", FIELD(sockets) },
	[GRANT_DEVICE] = { "--device", FIELD(devices) },
};

const char *run_grant_flag(enum grant_kind kind)
{
	return grant_flags[kind].name;
}

int run_flags_parse(struct arena *arena, char *const *args, struct run_flags *flags,
		    struct error *err)
{
	while (*args && **args == '-' && !text_equal(*args, "--")) {
		int taken = option_take(arena, run_options, args, flags, err);
		if (!taken)
			taken = callers_take(arena, &flags->callers, args, err);
		if (taken <= 0)
			return taken ? -1 : option_unknown(run_options, *args, err);
		args += taken;
	}
	if (*args && text_equal(*args, "--"))
		args++;
	flags->argv = *args ? (const char *const *)args : NULL;
	return 0;
}

int run_choose(const char *word, const char *const *names, struct error *err)
{
	AUTO_BUF struct buf spelt = { 0 };
	AUTO_BUF struct buf valid = { 0 };
	struct nearest nearest = { .word = word };

	for (const char *letter = word; *letter; letter++)
		buf_add_char(&spelt, (char)(*letter == '-' ? '_' : *letter));
	for (int i = 0; names[i]; i++) {
		if (strcasecmp(buf_text(&spelt), names[i]) == 0)
			return i;
		nearest_offer(&nearest, names[i]);
		buf_printf(&valid, " %s", names[i]);
	}
	return fail(err, 0, "'%s' is none of:%s; did you mean '%s'?", word, valid.data,
		    nearest.best);
}

static int find_directories(struct arena *arena, const struct run_flags *flags,
			    struct run_settings *settings, struct error *err)
{
	const char *named = flags->callers ? callers_workspace(flags->callers) : NULL;
	char path[PATH_MAX];
	struct stat st;

	if (!flags->cwd && !getcwd(path, sizeof path))
		return fail(err, errno, "cannot find the working directory");
	settings->cwd = settings->workspace = flags->cwd ? flags->cwd : arena_strdup(arena, path);
	if (flags->workspace)
		named = flags->workspace;
	if (!named)
		return 0;
	if (!*named || !realpath(path_join(arena, settings->cwd, named), path) ||
	    stat(path, &st) < 0)
		return fail(err, *named ? errno : ENOENT, "the workspace %s", named);
	if (!S_ISDIR(st.st_mode))
		return fail(err, ENOTDIR, "the workspace %s", named);
	settings->workspace = arena_strdup(arena, path);
	return 0;
}

static void add_settings(struct arena *arena, const struct strings *values, const char *origin,
			 struct setting_list *list)
{
	VEC_EACH(value, values)
		VEC_PUSH(arena, list, { *value, origin });
}

static void apply_lists(struct arena *arena, const struct run_flags *flags,
			struct run_settings *settings)
{
	ARRAY_EACH(flag, grant_flags) {
		const struct strings *paths = (const void *)((const char *)flags + flag->field);
		VEC_EACH(path, paths)
			VEC_PUSH(arena, &settings->grants,
				 { (enum grant_kind)(flag - grant_flags), *path, flag->name });
	}
	add_settings(arena, &flags->allow_hosts, "--allow-host", &settings->allow_hosts);
	add_settings(arena, &flags->host_ports, "--host-port", &settings->host_ports);
	add_settings(arena, &flags->publish, "--publish", &settings->publish);
	add_settings(arena, &flags->env, "--env", &settings->env);
}

static int apply_network(const struct run_flags *flags, struct run_settings *settings,
			 struct error *err)
{
	bool ports = flags->host_ports.count || flags->publish.count;
	int mode = flags->network ? run_choose(flags->network, network_mode_names, err)
		   : flags->allow_hosts.count || (ports && settings->network == NETWORK_DENIED)
			   ? NETWORK_ALLOWLIST
			   : (int)settings->network;

	if (mode < 0)
		return fail(err, 0, "--network");
	if (mode != NETWORK_ALLOWLIST && flags->allow_hosts.count)
		return fail(err, 0, "--allow-host contradicts --network %s", flags->network);
	if (mode != NETWORK_ALLOWLIST)
		settings->allow_hosts.count = 0;
	if (mode == NETWORK_DENIED && ports)
		return fail(err, 0, "--host-port and --publish contradict --network denied");
	settings->network = (enum network_mode)mode;
	return 0;
}

static int apply_amounts(const struct run_flags *flags, struct run_settings *settings,
			 struct error *err)
{
	const struct {
		const char *name, *text;
		int (*parse)(const char *, uint64_t *, struct error *);
		uint64_t *value;
	} amounts[] = {
		{ "--timeout", flags->timeout, quantity_duration_ms, &settings->limits.timeout_ms },
		{ "--memory", flags->memory, quantity_bytes, &settings->limits.memory_bytes },
		{ "--idle", flags->idle, quantity_duration_ms, &settings->idle_ms },
	};

	ARRAY_EACH(amount, amounts) {
		if (amount->text && amount->parse(amount->text, amount->value, err) < 0)
			return fail(err, 0, "%s", amount->name);
		if (amount->text && !*amount->value)
			return fail(err, 0, "%s must be more than 0", amount->name);
	}
	if (flags->processes &&
	    quantity_count(flags->processes, 1, 1 << 22, &settings->limits.processes, err) < 0)
		return fail(err, 0, "--processes");
	return 0;
}

static int apply_flags(struct arena *arena, const struct run_flags *flags,
		       struct run_settings *settings, struct error *err)
{
	int enforcement = flags->enforcement
				  ? run_choose(flags->enforcement, enforcement_names, err)
				  : (int)settings->enforcement;

	if (enforcement < 0)
		return fail(err, 0, "--enforcement");
	if (apply_network(flags, settings, err) < 0 || apply_amounts(flags, settings, err) < 0)
		return -1;
	apply_lists(arena, flags, settings);
	settings->enforcement = (enum enforcement)enforcement;
	settings->policy = flags->policy ? flags->policy : settings->policy;
	settings->read_only |= flags->read_only;
	settings->allow_nested |= flags->allow_nested;
	if (flags->explain)
		settings->explain = EXPLAIN_ALL;
	if (flags->explain_writes && !settings->explain)
		settings->explain = EXPLAIN_WRITES;
	settings->argv = flags->argv;
	settings->stage = flags->stage;
	settings->name = flags->name;
	settings->approved = flags->approved;
	settings->trace_context = flags->trace_context;
	settings->report_cwd = flags->report_cwd;
	settings->dry_run = flags->dry_run;
	return 0;
}

static const char *describe_lasting_grants(struct arena *arena, const struct run_settings *settings)
{
	struct strings grants = run_describe_grants(arena, settings);
	AUTO_BUF struct buf text = { 0 };

	buf_printf(&text, "--network %s", network_mode_names[settings->network]);
	text_sort_unique(&grants);
	VEC_EACH(grant, &grants)
		if (!text_after(*grant, "--env "))
			buf_printf(&text, " %s", *grant);
	if (settings->stage)
		buf_printf(&text, " --stage %s", settings->stage);
	if (settings->limits.memory_bytes)
		buf_printf(&text, " --memory %" PRIu64, settings->limits.memory_bytes);
	if (settings->limits.processes)
		buf_printf(&text, " --processes %" PRIu64, settings->limits.processes);
	VEC_EACH(host, &settings->narrowing_hosts)
		buf_printf(&text, ", only %s", host->value);
	if (settings->narrows_hosts || settings->empty_root || settings->no_private_tmp ||
	    settings->no_proc)
		buf_printf(&text, ", variant %d%d%d%d", settings->narrows_hosts,
			   settings->empty_root, settings->no_private_tmp, settings->no_proc);
	return arena_strdup(arena, text.data);
}

int run_settings_resolve(struct arena *arena, const struct run_flags *flags,
			 struct run_settings *settings, struct error *err)
{
	*settings = (struct run_settings){ .idle_ms = 3600 * 1000 };
	if (find_directories(arena, flags, settings, err) < 0 ||
	    config_read(arena, flags->config, settings, err) < 0 ||
	    apply_flags(arena, flags, settings, err) < 0 ||
	    (flags->callers && callers_apply(arena, flags->callers, settings, err) < 0) ||
	    config_tighten(arena, settings, err) < 0)
		return -1;
	/* Before globs are expanded, since their matches may change from command to command. */
	if (settings->name)
		settings->lasting_grants = describe_lasting_grants(arena, settings);
	return config_expand_globs(arena, settings, err);
}

static void describe_list(struct arena *arena, const char *flag, const struct setting_list *list,
			  struct strings *out)
{
	VEC_EACH(setting, list)
		VEC_PUSH(arena, out, arena_printf(arena, "%s %s", flag, setting->value));
}

struct strings run_describe_grants(struct arena *arena, const struct run_settings *settings)
{
	struct strings out = { 0 };

	VEC_EACH(grant, &settings->grants)
		VEC_PUSH(arena, &out,
			 arena_printf(arena, "%s %s", grant_flags[grant->kind].name,
				      path_normalize(arena, settings->cwd, grant->path)));
	describe_list(arena, "--allow-host", &settings->allow_hosts, &out);
	describe_list(arena, "--host-port", &settings->host_ports, &out);
	describe_list(arena, "--publish", &settings->publish, &out);
	/* A variable is passed because it is a secret, so its value is left out. */
	VEC_EACH(setting, &settings->env)
		VEC_PUSH(arena, &out,
			 arena_printf(arena, "--env %.*s", (int)strcspn(setting->value, "="),
				      setting->value));
	if (settings->read_only)
		VEC_PUSH(arena, &out, "--read-only");
	if (settings->allow_nested)
		VEC_PUSH(arena, &out, "--allow-nested");
	return out;
}
