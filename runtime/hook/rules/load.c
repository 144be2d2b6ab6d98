/* Finds and reads the files that hold an agent's rules. */
#include <errno.h>
#include <fcntl.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "runtime/hook/json_edit.h"
#include "runtime/hook/process.h"
#include "runtime/hook/rules/formats.h"

enum { RULES_MAX_BYTES = 4 * 1024 * 1024, STATE_MAX_BYTES = 256 * 1024 * 1024 };

enum owner {
	OWNER_SYSTEM,
	OWNER_USER,
	OWNER_PROJECT,
	OWNER_USER_IN_PROJECT, /* Where "don't ask again" is saved. */
};

/* A name with * stands for the files of a directory. Its ending tells the format. */
static const struct rule_source {
	char agent[16];
	enum owner owner;
	char name[48];
	int rank;
} sources[] = {
	{ "claude", OWNER_SYSTEM, "/etc/claude-code/managed-settings.json" },
	{ "claude", OWNER_SYSTEM, "/etc/claude-code/managed-settings.d/*.json" },
	{ "claude", OWNER_USER, "settings.json" },
	{ "claude", OWNER_PROJECT, "settings.json" },
	{ "claude", OWNER_USER_IN_PROJECT, "settings.local.json" },
	{ "codex", OWNER_SYSTEM, "/etc/codex/rules/*.rules" },
	{ "codex", OWNER_USER, "rules/*.rules" },
	{ "codex", OWNER_PROJECT, "rules/*.rules" },
	{ "gemini", OWNER_SYSTEM, "/etc/gemini-cli/settings.json", 3000 },
	{ "gemini", OWNER_USER, "settings.json", 3000 },
	{ "gemini", OWNER_PROJECT, "settings.json", 3000 },
	{ "gemini", OWNER_SYSTEM, "/etc/gemini-cli/policies/*.toml", 2000 },
	{ "gemini", OWNER_USER, "policies/*.toml", 1000 },
	{ "gemini", OWNER_PROJECT, "policies/*.toml" },
	{ "copilot-shell", OWNER_SYSTEM, "/etc/copilot-shell/settings.json" },
	{ "copilot-shell", OWNER_USER, "settings.json" },
	{ "copilot-shell", OWNER_PROJECT, "settings.json" },
	{ "qwen", OWNER_USER, "settings.json" },
	{ "qwen", OWNER_PROJECT, "settings.json" },
	{ "cursor", OWNER_USER, "cli-config.json" },
	{ "cursor", OWNER_PROJECT, "cli.json" },
};

struct loader {
	struct rule_reader reader;
	enum owner owner;
	bool system_only; /* The administrator lets nobody else write rules. */
};

static bool is_absent(int code)
{
	return code == ENOENT || code == ENOTDIR;
}

static int read_text(struct loader *loader, const char *path, struct json_document *file,
		     struct error *err)
{
	if (text_ends_with(path, ".rules"))
		return rules_read_starlark(&loader->reader, buf_text(&file->text), err);
	if (json_edit_parse(file, JSON_WITH_COMMENTS, err) < 0)
		return -1;
	rules_read_settings(&loader->reader, file->root);
	if (loader->owner == OWNER_SYSTEM)
		loader->system_only |=
			cJSON_IsTrue(json_member(file->root, "allowManagedPermissionRulesOnly"));
	return 0;
}

static int read_file(struct loader *loader, const char *path, struct error *err)
{
	AUTO_DOCUMENT struct json_document file = { 0 };

	loader->reader.base.origin = path;
	if (text_ends_with(path, ".toml")) {
		const struct toml_value *policy = toml_read(loader->reader.arena, path, err);
		if (policy)
			rules_read_policy(&loader->reader, policy);
		return policy ? 0 : -1;
	}
	if (file_read(AT_FDCWD, path, RULES_MAX_BYTES, &file.text, err) == 0)
		return read_text(loader, path, &file, err) < 0 ? fail(err, 0, "%s", path) : 0;
	if (!is_absent(err->code))
		return -1;
	error_clear(err);
	return 0;
}

static int read_source(struct loader *loader, const char *folder, const char *name,
		       struct error *err)
{
	struct arena *arena = loader->reader.arena;
	const char *path = path_join(arena, folder, name), *star = strchr(name, '*');
	struct strings names = { 0 };

	if (!star)
		return read_file(loader, path, err);
	path = path_parent(arena, path);
	if (directory_list(arena, AT_FDCWD, path, DT_ANY, &names) < 0)
		return is_absent(errno) ? 0 : fail(err, errno, "cannot read %s", path);
	VEC_EACH(each, &names)
		if (**each != '.' && text_ends_with(*each, star + 1) &&
		    read_file(loader, path_join(arena, path, *each), err) < 0)
			return -1;
	return 0;
}

int rules_load(struct arena *arena, const struct agent *agent, const struct call_places *places,
	       struct agent_rules *rules, struct error *err)
{
	const char *user_folder = agent_user_folder(arena, agent);
	const char *project_folder = path_join(arena, places->project, agent->folder);
	struct loader loader = { .reader = { .arena = arena,
					     .rules = rules,
					     .home = user_home(arena),
					     .cwd = places->workspace } };

	ARRAY_EACH(source, sources) {
		const char *folder = source->owner == OWNER_USER ? user_folder : project_folder;
		if (!text_equal(source->agent, agent->name) || !folder)
			continue;
		if (loader.system_only && source->owner != OWNER_SYSTEM)
			return 0;
		loader.owner = source->owner;
		loader.reader.root = source->owner == OWNER_USER ? folder : places->workspace;
		loader.reader.base.rank = source->rank;
		loader.reader.base.from_project = source->owner == OWNER_PROJECT;
		if (read_source(&loader, folder, source->name, err) < 0)
			return fail(err, 0, "cannot apply %s's own rules", agent->title);
	}
	struct strings arguments = process_arguments(arena, agent);
	loader.reader.base = (struct agent_rule){ .origin = "its command line" };
	rules_read_arguments(&loader.reader, &arguments);
	return 0;
}

bool rules_trust_project(struct arena *arena, const struct agent *agent, const char *project)
{
	const char *moved = user_variable(agent->folder_variable);
	const char *folder = moved ? moved : user_home(arena);
	AUTO_BUF struct buf text = { 0 };
	struct error ignored = { 0 };

	if (!folder || file_read(AT_FDCWD, path_join(arena, folder, ".claude.json"),
				 STATE_MAX_BYTES, &text, &ignored) < 0)
		return false;
	AUTO_JSON cJSON *state = json_parse(buf_text(&text), text.length, &ignored);
	const cJSON *entry = json_member(json_member(state, "projects"), project);
	return cJSON_IsTrue(json_member(entry, "hasTrustDialogAccepted"));
}
