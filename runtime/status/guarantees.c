#include "runtime/status/guarantees.h"

#include "base/text.h"
#include "ns/landlock.h"

const char standing_names[][12] = { "enforced", "partial", "missing" };

/* linux-sandbox-guarantees(7) defines each. */
static const char names[][20] = {
	"writes",   "metadata",	    "credentials", "guarded_files",  "records",	     "private_tmp",
	"network",  "host_sockets", "host_ipc",	   "host_processes", "process_list", "cleanup",
	"terminal", "descriptors",  "privilege",   "kernel_calls",   "namespaces",
};

enum condition {
	NAMESPACES = 1 << 0,
	LANDLOCK_ONLY = 1 << 1,
	NO_TRUNCATE_RULES = 1 << 2,
	NO_SCOPES = 1 << 3,
	NO_SOCKET_RULES = 1 << 4,
	HOST_PROC = 1 << 5,
	OPEN_NETWORK = 1 << 6,
	NESTING = 1 << 7,
	NO_SECOND_LAYER = 1 << 8,
};

/* A guarantee is enforced unless all the conditions of a row hold. The first such row counts. */
static const struct gap {
	char name[20];
	unsigned conditions;
	enum standing standing;
	char text[100];
} gaps[] = {
	{ "writes", LANDLOCK_ONLY | NO_TRUNCATE_RULES | NESTING, STANDING_PARTIAL,
	  "with --allow-nested before Linux 6.2, a file elsewhere can be emptied" },
	{ "writes", NAMESPACES | NESTING, STANDING_PARTIAL,
	  "with --allow-nested, the host's FIFOs and files passed for reading take writes" },
	{ "writes", NAMESPACES | NO_SECOND_LAYER, STANDING_PARTIAL,
	  "the host's FIFOs and files passed for reading take writes; Landlock in 6.2 closes both" },
	{ "writes", NAMESPACES | NO_TRUNCATE_RULES, STANDING_PARTIAL,
	  "before Linux 6.2, a file passed for reading can be emptied" },
	{ "metadata", LANDLOCK_ONLY, STANDING_MISSING,
	  "the modes, times and attributes of your files can be changed anywhere" },
	{ "guarded_files", LANDLOCK_ONLY | NO_SCOPES, STANDING_PARTIAL,
	  "restored after the run, unless the command kills what restores them" },
	{ "guarded_files", LANDLOCK_ONLY, STANDING_PARTIAL,
	  "restored after the run, and not protected during it" },
	{ "records", LANDLOCK_ONLY, STANDING_PARTIAL,
	  "unreadable and unwritable, but a change of mode can stop later records" },
	{ "private_tmp", LANDLOCK_ONLY, STANDING_PARTIAL,
	  "TMPDIR is private, but /tmp itself is closed" },
	{ "network", OPEN_NETWORK, STANDING_MISSING, "the network mode is full" },
	{ "host_sockets", NAMESPACES | NO_SCOPES | OPEN_NETWORK, STANDING_PARTIAL,
	  "only those listed at the start are hidden, and no abstract ones; Linux 7.1 closes all" },
	{ "host_sockets", NAMESPACES | NESTING, STANDING_PARTIAL,
	  "with --allow-nested, only /run and those listed at the start are hidden" },
	{ "host_sockets", NAMESPACES | NO_SOCKET_RULES, STANDING_PARTIAL,
	  "only /run and those listed at the start are hidden; Landlock in Linux 7.1 closes all" },
	{ "host_ipc", LANDLOCK_ONLY, STANDING_MISSING,
	  "/dev/shm, message queues and System V objects are the host's" },
	{ "host_processes", LANDLOCK_ONLY | NO_SCOPES, STANDING_PARTIAL,
	  "yours cannot be traced, but before Linux 6.12 they can be signalled" },
	{ "process_list", LANDLOCK_ONLY, STANDING_MISSING,
	  "yours can be listed, and their priority lowered" },
	{ "process_list", HOST_PROC, STANDING_MISSING, "the host refuses a new /proc" },
	{ "cleanup", LANDLOCK_ONLY | NO_SCOPES, STANDING_PARTIAL,
	  "a command that kills both its supervisors can outlive the run" },
	{ "cleanup", LANDLOCK_ONLY, STANDING_PARTIAL,
	  "background jobs survive if both supervisors are killed at once from outside" },
	{ "namespaces", NESTING, STANDING_MISSING, "--allow-nested allows them" },
};

static unsigned conditions_of(const struct circumstances *given)
{
	int level = given->landlock_level;

	return (given->probe->tier == TIER_NAMESPACES ? NAMESPACES : LANDLOCK_ONLY) |
	       (level < LANDLOCK_HAS_REFER ? NO_SECOND_LAYER : 0) |
	       (level < LANDLOCK_HAS_TRUNCATE ? NO_TRUNCATE_RULES : 0) |
	       (level < LANDLOCK_HAS_SCOPES ? NO_SCOPES : 0) |
	       (level < LANDLOCK_HAS_UNIX_PATHS ? NO_SOCKET_RULES : 0) |
	       (given->probe->shows_host_proc ? HOST_PROC : 0) |
	       (given->settings->network == NETWORK_FULL ? OPEN_NETWORK : 0) |
	       (given->settings->allow_nested ? NESTING : 0);
}

static struct guarantee judge(const char *name, unsigned conditions)
{
	ARRAY_EACH(gap, gaps)
		if (text_equal(gap->name, name) && !(gap->conditions & ~conditions))
			return (struct guarantee){ name, gap->standing, gap->text };
	return (struct guarantee){ name, STANDING_ENFORCED };
}

struct guarantees guarantees_judge(struct arena *arena, const struct circumstances *given)
{
	struct guarantees all = { 0 };

	ARRAY_EACH(name, names)
		VEC_PUSH(arena, &all,
			 given->probe->works ? judge(*name, conditions_of(given))
					     : (struct guarantee){ *name, STANDING_MISSING });
	return all;
}
