#include "runtime/hook/command.h"

#include <fcntl.h>

#include "audit/audit.h"
#include "base/fd.h"
#include "base/file.h"
#include "runtime/cli/say.h"
#include "runtime/hook/afterword.h"
#include "runtime/hook/answer.h"
#include "runtime/hook/call.h"
#include "runtime/hook/install.h"

/* Every agent blocks the command on 2, and most run it on any other failure. */
enum { EXIT_NOT_DONE = 1, EXIT_BLOCK = 2 };

static int block(const struct invocation *call, const struct error *err)
{
	(void)call;
	say("%s", err->text);
	return EXIT_BLOCK;
}

/* Hooks and rewrites name it, because the agent's PATH may lead into the workspace. */
static const char *own_path(struct arena *arena, struct error *err)
{
	const char *path = file_link(arena, AT_FDCWD, "/proc/self/exe");

	if (!path)
		error_add(err, errno, "cannot find this program in /proc/self/exe");
	return path;
}

static int read_input(const struct agent *agent, struct buf *input, struct error *err)
{
	if (isatty(STDIN_FILENO))
		return fail(err, 0, "%s runs this itself, after: linux-sandbox hook install %s",
			    agent->title, agent->name);
	if (fd_read_all(STDIN_FILENO, CALL_MAX_BYTES, input) == 0)
		return 0;
	if (errno == EFBIG)
		return fail(err, 0, "the tool call is larger than %d bytes", CALL_MAX_BYTES);
	return fail(err, errno, "cannot read the tool call");
}

static int serve(const struct invocation *call, __typeof__(hook_answer) *answer,
		 __typeof__(block) *give_up)
{
	AUTO_BUF struct buf input = { 0 };
	AUTO_BUF struct buf reply = { 0 };
	struct hook_flags flags = { 0 };
	struct error err = { 0 };
	const char *program = own_path(call->arena, &err);

	if (!program ||
	    hook_flags_parse(call->arena, call->command->options, call->args, &flags, &err) < 0 ||
	    read_input(flags.agent, &input, &err) < 0 ||
	    answer(call->arena, &flags, program, &input, &reply, &err) < 0)
		return give_up(call, &err);
	if (fd_write_all(STDOUT_FILENO, reply.data, reply.length) == 0)
		return 0;
	error_add(&err, errno, "cannot write the reply");
	return give_up(call, &err);
}

static int hook_main(const struct invocation *call)
{
	return serve(call, hook_answer, block);
}

/* The command has run, and after status 2 some agents would withhold its output. */
static int shrug(const struct invocation *call, const struct error *err)
{
	(void)call;
	say("%s", err->text);
	return EXIT_NOT_DONE;
}

static int explain_main(const struct invocation *call)
{
	return serve(call, afterword_answer, shrug);
}

static int change_settings(struct arena *arena, const struct installation *wanted)
{
	AUTO_BUF struct buf report = { 0 };
	struct error err = { 0 };

	if (install_apply(arena, wanted, &report, &err) < 0) {
		say("%s", err.text);
		return EXIT_NOT_DONE;
	}
	say_output(&report);
	return 0;
}

static int install_main(const struct invocation *call)
{
	struct hook_flags flags = { 0 };
	struct run_settings settings;
	struct error err = { 0 };
	const char *program = own_path(call->arena, &err);

	/* A mistake here would block every command of the agent, so find it now. */
	if (!program || hook_flags_parse(call->arena, hook_options, call->args, &flags, &err) < 0 ||
	    run_settings_resolve(call->arena, &flags.run, &settings, &err) < 0 ||
	    !policy_load(call->arena, settings.policy, &err))
		return block(call, &err);
	struct installation wanted = {
		flags.agent,
		flags.project,
		{ program, hook_flags_to_install(call->arena, &flags, settings.cwd),
		  .explains =
			  !flags.no_explain && !flags.run.explain && !flags.run.explain_writes },
	};
	return change_settings(call->arena, &wanted);
}

static const struct option_spec uninstall_options[] = {
	{ "--project", OPTION_FLAG, offsetof(struct hook_flags, project), NULL,
	  "use the settings in this directory" },
	{ 0 },
};

static int uninstall_main(const struct invocation *call)
{
	struct hook_flags flags = { 0 };
	struct error err = { 0 };

	if (hook_flags_parse(call->arena, uninstall_options, call->args, &flags, &err) < 0)
		return block(call, &err);
	return change_settings(call->arena, &(struct installation){ flags.agent, flags.project });
}

#define RUN_OPTIONS_NOTE "The options of linux-sandbox itself are passed on to every run.\n"

static const struct command install_command = {
	.name = "install",
	.operands = AGENT_NAMES,
	.summary = "Make an agent run its shell commands in the sandbox.",
	.notes = RUN_OPTIONS_NOTE "\nExample:\n"
				  "  linux-sandbox hook install claude --allow-host example.org\n",
	.options = hook_options,
	.main = install_main,
};

static const struct command uninstall_command = {
	.name = "uninstall",
	.operands = AGENT_NAMES,
	.summary = "Take the hook out of an agent's settings.",
	.options = uninstall_options,
	.main = uninstall_main,
};

static const struct command explain_command = {
	.name = "explain",
	.operands = AGENT_NAMES,
	.summary = "After a command, tell the model which of its errors the sandbox caused.",
	.notes = "The agent runs this itself, with the options of the hook.\n",
	.options = hook_options + 1,
	.main = explain_main,
	.misused = shrug,
};

const struct command hook_command = {
	.name = "hook",
	.operands = AGENT_NAMES,
	.summary = "Set up a coding agent's hook, or answer a call of it.",
	.notes = RUN_OPTIONS_NOTE,
	.options = hook_options + 1,
	.subcommands = (const struct command *const[]){ &install_command, &uninstall_command,
							&explain_command, NULL },
	.main = hook_main,
	.misused = block,
};
