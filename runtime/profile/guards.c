#include "runtime/profile/guards.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "runtime/audit/gate.h"
#include "runtime/events/record.h"
#include "runtime/stage/store.h"

static const char reason[] = "settings that the host obeys";

static const struct guarded_name {
	char name[16];
	char sign[32]; /* Below HOME, and there if the user has this agent. */
} guarded_names[] = {
	{ ".claude", ".claude" },
	{ ".codex", ".codex" },
	{ ".gemini", ".gemini" },
	{ ".qwen", ".qwen" },
	{ ".cursor", ".cursor" },
	{ ".copilot-shell", ".copilot-shell/settings.json" }, /* Our own log makes the directory. */
	{ ".agents", ".agents" },
	{ ".libra", ".libra" },
	{ ".vscode" },
	{ ".mcp.json" },
};

static void guard_name(struct places *places, const char *root, const struct guarded_name *row,
		       bool may_occupy)
{
	bool has_agent = row->sign[0] && places->home &&
			 place_guard(places, path_join(places->arena, places->home, row->sign),
				     ABSENCE_IGNORE, reason)
				 .mode;
	enum absence absence = !has_agent   ? ABSENCE_REPORT
			       : may_occupy ? ABSENCE_OCCUPY
					    : ABSENCE_FORBID;

	place_guard(places, path_join(places->arena, root, row->name), absence, reason);
	if (text_equal(path_base(root), row->name))
		place_guard(places, root, ABSENCE_IGNORE, reason);
}

void guards_add_names(struct places *places, const struct strings *roots)
{
	VEC_EACH(root, roots) {
		/* Scaffolding tools and `git clone` insist on an empty directory. */
		bool may_occupy = text_equal(*root, places->settings->workspace) &&
				  directory_has_entries(*root);
		ARRAY_EACH(row, guarded_names)
			guard_name(places, *root, row, may_occupy);
		VEC_EACH(name, &places->settings->guarded_names)
			place_guard(places, path_join(places->arena, *root, *name), ABSENCE_IGNORE,
				    "protected by the caller's dialect");
	}
}

static struct strings list_own_files(struct arena *arena, const struct run_settings *settings,
				     struct strings *policies)
{
	struct strings records = { 0 };
	const char *stages = stage_directory(arena);

	gate_list_files(arena, settings->policy, policies, &records);
	record_list_directories(arena, &records);
	if (stages)
		VEC_PUSH(arena, &records, stages);
	return records;
}

struct strings guards_list_records(struct arena *arena, const struct run_settings *settings)
{
	return list_own_files(arena, settings, &(struct strings){ 0 });
}

void guards_add_own_files(struct places *places)
{
	struct strings settings = { 0 };
	struct strings records = list_own_files(places->arena, places->settings, &settings);
	const char *program = file_link(places->arena, AT_FDCWD, "/proc/self/exe");

	VEC_EACH(path, &places->settings->config_places)
		VEC_PUSH(places->arena, &settings, *path);
	VEC_EACH(path, &settings) {
		/* The repository's file can only tighten, so a new one does no harm. */
		bool harmless = text_ends_with(*path, "/.libra/sandbox.toml");
		place_guard(places, *path, harmless ? ABSENCE_IGNORE : ABSENCE_FORBID,
			    "linux-sandbox's own settings");
	}
	VEC_EACH(path, &records)
		place_hide(places, *path, RANK_SECRET,
			   (struct step){ .reason = "linux-sandbox's own records" });
	/* The next run would start it outside any sandbox. */
	if (program)
		place_guard(places, program, ABSENCE_IGNORE, "linux-sandbox itself");
}

/* Landlock does not stop a command from closing a directory on the way, to its owner too. */
static bool reach(struct arena *arena, const char *path)
{
	struct found found;
	struct stat st;

	/* Some file systems ignore chmod(2), so each directory gets one try. */
	for (const char *tried = ""; (found = place_find(arena, path)).error == EACCES;) {
		if (text_equal(found.path, tried) || stat(tried = found.path, &st) < 0 ||
		    st.st_uid != geteuid() || chmod(tried, st.st_mode | S_IRWXU) < 0)
			break;
	}
	return found.mode;
}

const char *guards_locate_originals(struct arena *arena, const char *store)
{
	struct strings candidates = { 0 };

	/* An earlier store may be the one that a running command has made unusable. */
	record_list_directories(arena, &candidates);
	VEC_EACH(candidate, &candidates) {
		const char *path = arena_printf(arena, "%s/originals-%u", *candidate, geteuid());
		if (reach(arena, path_join(arena, path, "lock")) ||
		    (store && text_equal(*candidate, store)))
			return path;
	}
	return NULL;
}
