#include "runtime/hook/flags.h"

#include "audit/policy/policy.h"
#include "base/path.h"
#include "base/text.h"
#include "base/words.h"

#define FIELD(name) offsetof(struct hook_flags, name)

const struct option_spec hook_options[] = {
	{ "--project", OPTION_FLAG, FIELD(project), NULL, "use the settings in this directory" },
	{ "--per-conversation", OPTION_FLAG, FIELD(per_conversation), NULL,
	  "keep one sandbox, and its servers, for each conversation" },
	{ "--auto-approve", OPTION_FLAG, FIELD(auto_approve), NULL,
	  "skip Claude Code's prompt for what may run in the sandbox" },
	{ "--no-explain", OPTION_FLAG, FIELD(no_explain), NULL,
	  "do not tell the model what the sandbox refused" },
	{ 0 },
};

static int take_run_option(struct arena *arena, char *const *args, struct hook_flags *flags,
			   struct error *err)
{
	const struct option_spec *spec = option_find(run_options, args[0]);
	const char *equals = strchr(args[0], '=');

	if (!spec)
		return 0;
	if (words_have("--dry-run --report-cwd", spec->name))
		return fail(err, 0, "%s is not for a hook", spec->name);
	int taken = option_take(arena, spec, args, &flags->run, err);
	VEC_PUSH(arena, &flags->passed,
		 { spec, taken == 2 ? args[1]
			 : equals   ? equals + 1
				    : NULL });
	return taken;
}

static int take_option(struct arena *arena, const struct option_spec *own, char *const *args,
		       struct hook_flags *flags, struct error *err)
{
	int taken = option_take(arena, own, args, flags, err);

	if (!taken)
		taken = take_run_option(arena, args, flags, err);
	return taken ? taken : option_unknown(run_options, args[0], err);
}

int hook_flags_parse(struct arena *arena, const struct option_spec *own, char *const *args,
		     struct hook_flags *flags, struct error *err)
{
	for (int taken; *args; args += taken) {
		if (**args == '-')
			taken = take_option(arena, own, args, flags, err);
		else if (flags->agent)
			taken = fail(err, 0, "unexpected argument '%s'; see --help", *args);
		else
			taken = (flags->agent = agent_find(*args, err)) ? 1 : -1;
		if (taken < 0)
			return -1;
	}
	if (!flags->agent)
		return fail(err, 0, "name an agent: " AGENT_NAMES);
	if (flags->auto_approve && !(flags->agent->traits & AGENT_APPROVES))
		return fail(err, 0, "--auto-approve: %s lets no hook skip its prompt",
			    flags->agent->title);
	if (flags->per_conversation && flags->run.name)
		return fail(err, 0, "--per-conversation contradicts --name");
	if (flags->no_explain && (flags->run.explain || flags->run.explain_writes))
		return fail(err, 0, "--no-explain contradicts --explain and --explain-writes");
	return 0;
}

/* A value of one of these `kinds` becomes a path below `directory`. */
static void add_option(struct arena *arena, const struct passed_option *option, const char *kinds,
		       const char *directory, struct strings *words)
{
	VEC_PUSH(arena, words, option->spec->name);
	if (!option->value)
		return;
	bool preset = text_equal(option->spec->name, "--policy") &&
		      words_have(PRESET_NAMES, option->value);
	bool path = !preset && words_have(kinds, option->spec->value_name);
	VEC_PUSH(arena, words, path ? path_join(arena, directory, option->value) : option->value);
}

struct strings hook_flags_to_install(struct arena *arena, const struct hook_flags *flags,
				     const char *cwd)
{
	struct strings words = { 0 };

	for (const struct option_spec *spec = hook_options + 1; spec->name; spec++)
		if (*((const bool *)flags + spec->field))
			VEC_PUSH(arena, &words, spec->name);
	VEC_EACH(option, &flags->passed)
		add_option(arena, option, "FILE DIR", cwd, &words);
	return words;
}

void hook_flags_pass_on(struct arena *arena, const struct hook_flags *flags, const char *workspace,
			struct strings *run)
{
	VEC_PUSH(arena, run, "--workspace");
	VEC_PUSH(arena, run, workspace);
	VEC_EACH(option, &flags->passed)
		if (!words_have("--workspace --trace-context", option->spec->name))
			add_option(arena, option, "FILE PATH", workspace, run);
}
