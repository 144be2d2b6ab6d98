/* A run's command line. */
#pragma once

#include "runtime/cli/options.h"
#include "runtime/compat/callers.h"
#include "runtime/run/settings.h"

/* The options as they were typed. */
struct run_flags {
	const char *workspace, *stage;
	bool read_only;
	struct strings write, read, hide, sockets, devices;
	const char *network;
	struct strings allow_hosts, host_ports, publish;
	struct strings env;
	const char *timeout, *memory, *processes, *name, *idle;
	bool allow_nested;
	const char *policy, *enforcement;
	bool approved;
	const char *config, *trace_context, *report_cwd;
	bool dry_run, explain, explain_writes;

	const char *cwd; /* Canonical, for a caller that asks about a directory not its own. */
	struct callers *callers; /* NULL unless another program's options were given. */
	const char *const *argv; /* The command, or NULL. */
};

/* For option_take() into a struct run_flags. */
extern const struct option_spec run_options[];

/* Takes options up to "--" or the first other word, which starts the command. */
int run_flags_parse(struct arena *arena, char *const *args, struct run_flags *flags,
		    struct error *err);

/* Combines the configuration files with the flags. */
int run_settings_resolve(struct arena *arena, const struct run_flags *flags,
			 struct run_settings *settings, struct error *err);

/* The index of `word` in `names`, in any case and with "-" for "_". The error names the nearest. */
int run_choose(const char *word, const char *const *names, struct error *err);

/* "--write", say. */
const char *run_grant_flag(enum grant_kind kind);

/* What was granted, as flags: "--write /srv". */
struct strings run_describe_grants(struct arena *arena, const struct run_settings *settings);
