#include "runtime/run/dry_run.h"

#include <inttypes.h>
#include <sched.h>
#include <unistd.h>

#include "base/text.h"

static const char *action_of(const struct step *step)
{
	static const char names[][16] = {
		[STEP_GUARD] = "guard",	    [STEP_HIDE] = "hide",
		[STEP_PIN] = "pin",	    [STEP_PLACEHOLDER] = "placeholder",
		[STEP_TMPFS] = "tmpfs",	    [STEP_OVERLAY] = "overlay",
		[STEP_PROC] = "proc",	    [STEP_DEV] = "dev",
		[STEP_DEVPTS] = "devpts",   [STEP_MQUEUE] = "mqueue",
		[STEP_DATA] = "data",	    [STEP_FILE] = "file",
		[STEP_DIRECTORY] = "mkdir", [STEP_SYMLINK] = "symlink",
		[STEP_CHMOD] = "chmod",	    [STEP_REMOUNT_READ_ONLY] = "seal",
	};

	if (step->kind != STEP_BIND)
		return names[step->kind];
	return step->devices	  ? "device"
	       : !step->read_only ? "write"
	       : step->socket	  ? "socket"
				  : "read";
}

static void add_row(struct arena *arena, struct buf *out, const char *action, const char *path,
		    const char *reason)
{
	buf_printf(out, "  %-12s%-40s  %s\n", action, text_printable(arena, path),
		   text_printable(arena, reason));
}

static void describe_files(struct arena *arena, const struct profile *profile, struct buf *out)
{
	size_t dormant = 0;

	buf_add_text(out, "files, in order:\n");
	VEC_EACH(step, &profile->plan.steps) {
		const char *reason = step->reason ? step->reason : "asked for";
		if (step->origin)
			reason = arena_printf(arena, "%s (%s)", reason, step->origin);
		if (step->source && !text_equal(step->source, step->target))
			reason = arena_printf(arena, "%s; from %s", reason, step->source);
		if (!step->dormant || step->origin)
			add_row(arena, out, action_of(step), step->target, reason);
		else
			dormant++;
	}
	VEC_EACH(forbidden, &profile->plan.forbidden)
		add_row(arena, out, "forbid", forbidden->path, "set aside if it appears");
	VEC_EACH(path, &profile->watched)
		add_row(arena, out, "watch", *path, "reported if it appears");
	if (dormant)
		buf_printf(out, "  and %zu more paths, hidden if they appear\n", dormant);
}

static void describe_process(struct arena *arena, const struct plan *plan, struct buf *out)
{
	static const struct {
		int flag;
		char name[8];
	} namespaces[] = { { CLONE_NEWUSER, "user" }, { CLONE_NEWPID, "pid" },
			   { CLONE_NEWNET, "net" },   { CLONE_NEWIPC, "ipc" },
			   { CLONE_NEWUTS, "uts" },   { CLONE_NEWCGROUP, "cgroup" } };

	buf_add_text(out, plan->tier == TIER_NAMESPACES ? "namespaces: mount" : "namespaces: none");
	ARRAY_EACH(row, namespaces)
		if (plan->unshare & row->flag)
			buf_printf(out, " %s", row->name);
	buf_printf(out, "\nprivilege: no_new_privs, %s capabilities, seccomp%s\n",
		   plan->capabilities ? "some" : "no",
		   plan->landlock || plan->tier == TIER_LANDLOCK ? ", Landlock" : "");
	if (plan->limits.timeout_ms)
		buf_printf(out, "timeout: %" PRIu64 " ms\n", plan->limits.timeout_ms);
	if (plan->limits.memory_bytes)
		buf_printf(out, "memory: %" PRIu64 " bytes\n", plan->limits.memory_bytes);
	if (plan->limits.processes)
		buf_printf(out, "processes: %" PRIu64 "\n", plan->limits.processes);
	buf_add_text(out, "variables removed:");
	size_t before = out->length;
	for (char **entry = environ; *entry; entry++) {
		const char *name = arena_strndup(arena, *entry, strcspn(*entry, "="));
		if (!plan_getenv(plan, name))
			buf_printf(out, " %s", text_printable(arena, name));
	}
	buf_add_text(out, out->length == before ? " none\n" : "\n");
}

void dry_run_describe(struct arena *arena, const struct run_settings *settings,
		      const struct profile *profile, const struct gate_verdict *verdict,
		      struct buf *out)
{
	AUTO_BUF struct buf command = { 0 };

	if (settings->argv) {
		text_add_shell_words(&command, settings->argv);
		buf_printf(out, "command: %s\n", text_printable(arena, command.data));
		buf_printf(out, "policy: %s (%s)\n", verdict->outcome,
			   text_printable(arena, verdict->rule ? verdict->rule : verdict->reason));
	}
	buf_printf(out, "directory: %s\n", text_printable(arena, settings->cwd));
	buf_printf(out, "network: %s\n", network_mode_names[settings->network]);
	VEC_EACH(host, &settings->allow_hosts)
		add_row(arena, out, "allow", host->value, host->origin);
	VEC_EACH(port, &settings->host_ports)
		add_row(arena, out, "host port", port->value, port->origin);
	VEC_EACH(port, &settings->publish)
		add_row(arena, out, "publish", port->value, port->origin);
	describe_process(arena, &profile->plan, out);
	describe_files(arena, profile, out);
}
