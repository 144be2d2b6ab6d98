/* Finds the policy in force. */
#include <fcntl.h>
#include <sys/stat.h>

#include "audit/policy/policy.h"
#include "audit/policy/presets.inc"
#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "base/user.h"

#define VARIABLE "COSH_AUDIT_POLICY"
#define USER_FILE ".copilot-shell/cosh/audit.toml"
#define SYSTEM_FILE "/etc/cosh/audit.toml"

static void inherit(struct policy *policy, const struct policy *base)
{
	policy->base = base;
	policy->rule_count += base->rule_count;
	/* A default of its own holds in the sandbox too, unless the file says otherwise. */
	if (policy->image->fallback == UNSET) {
		policy->fallback = base->fallback;
		if (policy->sandboxed == UNSET)
			policy->sandboxed = base->sandboxed;
	}
	if (policy->read_only == UNSET)
		policy->read_only = base->read_only;
	if (policy->rejects_metacharacters == UNSET)
		policy->rejects_metacharacters = base->rejects_metacharacters;
}

struct policy *policy_from_image(struct arena *arena, const struct policy_image *image)
{
	struct policy *policy = arena_alloc(arena, sizeof *policy);

	*policy = (struct policy){
		.image = image,
		.fallback = image->fallback == UNSET ? OUTCOME_DENY : (enum outcome)image->fallback,
		.sandboxed = image->sandboxed,
		.read_only = image->read_only,
		.rejects_metacharacters = image->rejects_metacharacters,
		.rule_count = image->rule_count,
	};
	if (image->extends != UNSET)
		inherit(policy, policy_preset(arena, (unsigned)image->extends));
	return policy;
}

const struct policy *policy_preset(struct arena *arena, unsigned index)
{
	struct policy *policy =
		policy_from_image(arena, (const void *)(preset_images + preset_starts[index]));
	struct span name = words_at(PRESET_NAMES, index);

	policy->preset = arena_strndup(arena, name.text, name.length);
	return policy;
}

const struct policy *policy_read(struct arena *arena, const char *file, struct error *err)
{
	AUTO_BUF struct buf text = { 0 };
	AUTO_BUF struct buf image = { 0 };

	if (file_read(AT_FDCWD, file, TOML_MAX_BYTES, &text, err) < 0 ||
	    policy_compile(file, (struct span){ buf_text(&text), text.length }, NULL, &image, err) <
		    0)
		return NULL;
	struct policy *policy =
		policy_from_image(arena, (void *)arena_strndup(arena, image.data, image.length));
	policy->file = file;
	return policy;
}

static int preset_index(const char *name)
{
	return words_index(PRESET_NAMES, span_of(name));
}

static const struct policy *load_named(struct arena *arena, const char *name, struct error *err)
{
	if (preset_index(name) >= 0)
		return policy_preset(arena, (unsigned)preset_index(name));
	const struct policy *policy = policy_read(arena, name, err);
	if (!policy && err->code == ENOENT && !strchr(name, '/'))
		error_add(err, 0,
			  "the policy '%s' is neither a preset (" PRESET_NAMES ") nor a file",
			  name);
	return policy;
}

/* A dangling link, or a closed directory, may hide a stricter policy: reading it then fails. */
static bool may_exist(const char *file, const char *top)
{
	struct stat st;

	if (lstat(file, &st) == 0)
		return true;
	/* A home that we cannot even enter is someone else's. */
	return errno != ENOENT && errno != ENOTDIR &&
	       faccessat(AT_FDCWD, top, X_OK, AT_EACCESS) == 0;
}

const struct policy *policy_load(struct arena *arena, const char *name, struct error *err)
{
	if (name || (name = user_variable(VARIABLE)))
		return load_named(arena, name, err);
	const char *own = user_home_path(arena, USER_FILE);
	if (own && may_exist(own, user_home(arena)))
		return policy_read(arena, own, err);
	if (may_exist(SYSTEM_FILE, "/"))
		return policy_read(arena, SYSTEM_FILE, err);
	return load_named(arena, "balanced", err);
}

void policy_list_files(struct arena *arena, const char *name, struct strings *files)
{
	const char *const all[] = { name, user_variable(VARIABLE), user_home_path(arena, USER_FILE),
				    SYSTEM_FILE };

	ARRAY_EACH(file, all)
		if (*file && preset_index(*file) < 0)
			VEC_PUSH(arena, files, user_absolute_path(arena, *file) ?: *file);
}
