#include "runtime/explain/verdict.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "ns/landlock.h"

static const char no_unix_sockets[] = "without namespaces, this kernel can allow no unix sockets";

struct question {
	struct arena *arena;
	const struct plan *plan;
	enum operation operation;
	struct resolution found;
	struct verdict verdict;
};

const char *operation_name(enum operation operation)
{
	return operation == OPERATION_READ	? "read"
	       : operation == OPERATION_CONNECT ? "connect"
						: "write";
}

static void decide(struct question *question, enum outcome outcome, const char *state,
		   const struct step *step)
{
	struct verdict *verdict = &question->verdict;
	const char *reason = !step ? "nothing shows it" : step->reason ? step->reason : "asked for";

	/* That reason makes sense only in a list of the steps. */
	if (text_equal(reason, "everything else"))
		reason = "the default for the host's files";
	verdict->outcome = outcome;
	verdict->rule = text_after(reason, state)
				? reason
				: arena_printf(question->arena, "%s: %s", state, reason);
	verdict->place = step ? step->target : NULL;
	verdict->origin = step ? step->origin : NULL;
}

static void decide_plainly(struct question *question, enum outcome outcome, const char *rule)
{
	question->verdict.outcome = outcome;
	question->verdict.rule = rule;
	question->verdict.place = question->verdict.origin = NULL;
}

static void fail_anyway(struct question *question, int code)
{
	decide_plainly(
		question, OUTCOME_FAILS,
		arena_printf(question->arena, "not the sandbox's doing: %s", strerror(code)));
}

static void deny_by_permissions(struct question *question, const struct entry *entry, int access)
{
	if (faccessat(AT_FDCWD, entry->host_path, access, AT_EACCESS) < 0)
		fail_anyway(question, errno);
	else
		decide_plainly(question, OUTCOME_REFUSED,
			       "its permissions, since root has no privilege inside");
}

static void allow_if_permitted(struct question *question, const char *state,
			       const struct entry *entry, int access)
{
	if (model_permits(entry, access))
		decide(question, OUTCOME_ALLOWED, state, entry->rule);
	else
		deny_by_permissions(question, entry, access);
}

static mode_t mode_on_host(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 ? st.st_mode : 0;
}

static bool is_device(mode_t mode)
{
	return S_ISCHR(mode) || S_ISBLK(mode);
}

static bool shows_own_path(const struct entry *entry)
{
	return (entry->mount && entry->mount->kind == STEP_OVERLAY) ||
	       (entry->host_path && text_equal(entry->host_path, entry->path));
}

static bool is_masked(const struct entry *entry)
{
	const struct step *mount = entry->mount;

	return !mount || mount->kind == STEP_HIDE ||
	       (mount->kind == STEP_TMPFS && !entry->writable);
}

/* Whether the view has a mask there, or lacks what the host has. */
static bool is_hidden(const struct entry *entry)
{
	if (is_masked(entry))
		return !entry->link && (entry->mount || !entry->writable || !entry->st.st_mode);
	return entry->renumbered ||
	       (!entry->st.st_mode && !shows_own_path(entry) && mode_on_host(entry->path));
}

static void refuse_hidden(struct question *question, const struct entry *entry)
{
	const char *state =
		is_masked(entry) ? "hidden"
				 : arena_printf(question->arena, "hidden by the sandbox's own %s",
						entry->mount->target);

	decide(question, OUTCOME_REFUSED, state, entry->mount);
}

/* Returns false if the entry is no device. */
static bool judge_device(struct question *question, int access)
{
	const struct entry *entry = &question->found.entry;
	bool by_mode = question->plan->tier == TIER_LANDLOCK &&
		       (access == R_OK || entry->writable); /* There, a device is like any file. */

	if (!is_device(entry->st.st_mode))
		return false;
	if (by_mode || (entry->mount && entry->mount->devices))
		allow_if_permitted(question, "a usable device", entry, access);
	else
		decide_plainly(question, OUTCOME_REFUSED, "devices work only when granted");
	return true;
}

static void judge_read(struct question *question)
{
	const struct entry *entry = &question->found.entry;
	bool listing = question->plan->tier == TIER_LANDLOCK && S_ISDIR(entry->st.st_mode);

	if (is_hidden(entry) && listing)
		allow_if_permitted(question, "listable, since Landlock hides only contents", entry,
				   R_OK);
	else if (is_hidden(entry))
		refuse_hidden(question, entry);
	else if (question->found.error)
		fail_anyway(question, question->found.error);
	else if (!judge_device(question, R_OK))
		allow_if_permitted(question, "readable", entry, R_OK);
}

static void judge_connect(struct question *question)
{
	const struct entry *entry = &question->found.entry;
	const struct plan *plan = question->plan;
	bool landlock = (plan->landlock || plan->tier == TIER_LANDLOCK) &&
			landlock_level() >= LANDLOCK_HAS_UNIX_PATHS;

	if (plan->tier == TIER_LANDLOCK && !landlock)
		decide_plainly(question, OUTCOME_REFUSED, no_unix_sockets);
	else if (is_hidden(entry))
		refuse_hidden(question, entry);
	else if (question->found.error || !S_ISSOCK(entry->st.st_mode))
		fail_anyway(question, question->found.error ? question->found.error : ENOTSOCK);
	else if ((landlock && !entry->sockets) ||
		 (entry->mount && entry->mount->kind == STEP_OVERLAY))
		decide_plainly(question, OUTCOME_REFUSED, "host sockets work only when granted");
	else
		allow_if_permitted(question, "reachable", entry, W_OK);
}

static bool is_forbidden(const struct plan *plan, const char *path)
{
	VEC_EACH(forbidden, &plan->forbidden)
		if (path_within(path, forbidden->path) &&
		    (!forbidden->only_with || mode_on_host(forbidden->only_with)))
			return true;
	return false;
}

static bool is_guard(const struct step *step)
{
	return step && (step->kind == STEP_GUARD || step->kind == STEP_PIN ||
			step->kind == STEP_PLACEHOLDER);
}

static void refuse_change(struct question *question, const struct step *step)
{
	bool guard = is_guard(step);

	if (guard && question->plan->tier == TIER_LANDLOCK)
		decide(question, OUTCOME_UNDONE, "guarded, so restored after the run", step);
	else
		decide(question, OUTCOME_REFUSED, guard ? "guarded" : "read-only", step);
}

/* Changing a file, or the names in a directory. */
static void judge_change(struct question *question, const struct entry *entry)
{
	if (!entry->writable)
		refuse_change(question, entry->rule);
	else if (is_forbidden(question->plan, question->found.entry.path))
		decide_plainly(question, OUTCOME_UNDONE,
			       "guarded: the host would obey it, so it is set aside if it appears");
	else
		allow_if_permitted(question, "writable", entry,
				   S_ISDIR(entry->st.st_mode) ? W_OK | X_OK : W_OK);
}

static void judge_removal(struct question *question)
{
	const struct resolution *found = &question->found;
	const struct step *anchor = found->entry.anchor;
	bool guard = is_guard(anchor);

	if (!anchor || !found->directory.writable ||
	    (!guard && question->plan->tier == TIER_LANDLOCK))
		judge_change(question, &found->directory);
	else if (guard || !found->entry.writable)
		refuse_change(question, anchor);
	else
		decide(question, OUTCOME_REFUSED, "a mount point, which stays in place", anchor);
}

static void judge_write(struct question *question, const struct model *model)
{
	const struct resolution *found = &question->found;
	const struct entry *entry = &found->entry;
	enum operation operation = question->operation;
	const char *parent = path_parent(question->arena, entry->path);
	bool orphan = found->error && !text_equal(parent, found->directory.path);
	bool creates = found->error && operation != OPERATION_REMOVE;
	/* A new file may take the place of one that is hidden, but needs its directory. */
	bool hidden = is_hidden(entry) && !(creates && entry->writable && !entry->renumbered);

	if (creates && orphan) {
		struct resolution above =
			model_resolve(question->arena, model, parent, LINK_FOLLOW);
		hidden |= is_hidden(&above.entry);
		question->verdict.absent = !mode_on_host(parent);
	}
	if (!found->error && operation == OPERATION_CREATE) {
		fail_anyway(question, EEXIST);
	} else if (hidden) {
		refuse_hidden(question, entry);
	} else if (creates) {
		judge_change(question, &found->directory);
	} else if (found->error) {
		fail_anyway(question, found->error);
	} else if (operation != OPERATION_WRITE) {
		judge_removal(question);
	} else if (!judge_device(question, W_OK)) {
		judge_change(question, entry);
	}
}

static void describe_target(struct question *question)
{
	const struct entry *entry = &question->found.entry;
	struct verdict *verdict = &question->verdict;
	mode_t mode = mode_on_host(entry->path);

	verdict->absent |= entry->renumbered;
	if (question->operation == OPERATION_READ || question->operation == OPERATION_REMOVE)
		verdict->absent |= !mode && !entry->st.st_nlink;
	if (question->operation == OPERATION_CONNECT)
		verdict->absent |= !S_ISSOCK(mode);
	verdict->remedy = question->operation == OPERATION_CONNECT ? GRANT_SOCKET
			  : is_device(mode)			   ? GRANT_DEVICE
			  : question->operation == OPERATION_READ  ? GRANT_READ
								   : GRANT_WRITE;
}

struct verdict verdict_for_path(struct arena *arena, const struct model *model,
				enum operation operation, const char *path)
{
	bool on_name = operation == OPERATION_CREATE || operation == OPERATION_REPLACE ||
		       operation == OPERATION_REMOVE;
	struct question question = { arena, model->plan, operation,
				     model_resolve(arena, model, path,
						   on_name ? LINK_KEEP : LINK_FOLLOW) };
	const struct resolution *found = &question.found;

	question.verdict.target = found->entry.path;
	if (found->entry.descriptor)
		decide_plainly(&question, OUTCOME_ALLOWED, "a descriptor of the command's own");
	else if (found->error == EACCES)
		deny_by_permissions(&question, &found->directory, X_OK);
	else if (found->error && found->error != ENOENT)
		fail_anyway(&question, found->error);
	else if (operation == OPERATION_READ)
		judge_read(&question);
	else if (operation == OPERATION_CONNECT)
		judge_connect(&question);
	else
		judge_write(&question, model);
	if (question.verdict.outcome == OUTCOME_REFUSED ||
	    question.verdict.outcome == OUTCOME_UNDONE)
		describe_target(&question);
	return question.verdict;
}

struct verdict verdict_for_abstract_socket(const struct plan *plan, const char *name)
{
	if (plan->tier == TIER_LANDLOCK && landlock_level() < LANDLOCK_HAS_UNIX_PATHS)
		return (struct verdict){ OUTCOME_REFUSED, name, no_unix_sockets };
	if ((plan->unshare & CLONE_NEWNET) || landlock_level() >= LANDLOCK_HAS_SCOPES)
		return (struct verdict){ OUTCOME_REFUSED, name,
					 "the host's abstract sockets are out of reach" };
	return (struct verdict){
		OUTCOME_ALLOWED, name,
		"with --network full, this kernel cannot refuse abstract sockets"
	};
}

bool verdict_is_our_doing(enum operation operation, const struct verdict *verdict)
{
	return verdict->outcome == OUTCOME_REFUSED && !verdict->absent &&
	       (operation != OPERATION_READ || access(verdict->target, R_OK) == 0);
}
