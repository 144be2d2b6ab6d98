/* Checks a policy file, and turns it into an image. */
#include <stdalign.h>

#include "audit/policy/policy.h"
#include "base/digest.h"
#include "base/text.h"

struct compiler {
	struct buf *image;
	struct error *err;
};

static policy_offset add_bytes(struct compiler *compiler, const void *bytes, size_t length)
{
	policy_offset offset = (policy_offset)compiler->image->length;

	buf_add(compiler->image, bytes, length);
	return offset;
}

static policy_offset add_string(struct compiler *compiler, const char *text)
{
	return add_bytes(compiler, text, strlen(text) + 1);
}

static policy_offset add_array(struct compiler *compiler, const struct buf *items)
{
	while (compiler->image->length % alignof(struct rule))
		buf_add_char(compiler->image, '\0');
	return add_bytes(compiler, buf_text(items), items->length);
}

static int require(const struct toml_value *table, const char *key, struct error *err)
{
	return toml_get(table, key) ? 0 : toml_fail(err, table, "the key '%s' is missing", key);
}

/* Each of the readers below leaves `out` alone, or UNSET, if the key is absent. */

static int read_string(struct compiler *compiler, const struct toml_value *value,
		       policy_offset *out)
{
	if (!value)
		return 0;
	if (toml_expect(value, TOML_STRING, compiler->err) < 0)
		return -1;
	*out = add_string(compiler, value->string);
	return 0;
}

static int read_choice(struct compiler *compiler, const struct toml_value *value, const char *words,
		       int32_t *out)
{
	*out = value ? toml_choose(value, words, compiler->err) : UNSET;
	return value && *out < 0 ? -1 : 0;
}

/* A lone value stands for an array of one. */
static struct toml_value as_array(const struct toml_value *value)
{
	return value->type == TOML_ARRAY ? *value
					 : (struct toml_value){ .items = value, .count = 1 };
}

static int read_set(struct compiler *compiler, const struct toml_value *value, const char *words,
		    uint32_t *out)
{
	if (!value)
		return 0;
	struct toml_value names = as_array(value);
	TOML_EACH(name, &names) {
		int position = toml_choose(name, words, compiler->err);
		if (position < 0)
			return -1;
		*out |= 1U << position;
	}
	return *out ? 0 : toml_fail(compiler->err, value, "'%s' is empty", value->key);
}

static int read_patterns(struct compiler *compiler, const struct toml_value *value, char kind,
			 policy_offset *out)
{
	if (!value)
		return 0;
	struct toml_value patterns = as_array(value);
	*out = (policy_offset)compiler->image->length;
	TOML_EACH(pattern, &patterns) {
		if (toml_expect(pattern, TOML_STRING, compiler->err) < 0)
			return -1;
		add_bytes(compiler, &kind, 1);
		add_string(compiler, pattern->string);
	}
	add_string(compiler, "");
	return 0;
}

static int read_matcher(struct compiler *compiler, const struct toml_value *value,
			policy_offset *out)
{
	if (!value || value->type != TOML_TABLE)
		return read_patterns(compiler, value, PATTERN_EXACT, out);
	if (toml_expect_keys(value, "one_of glob", compiler->err) < 0)
		return -1;
	if (value->count != 1)
		return toml_fail(compiler->err, value, "'%s' needs either one_of or glob",
				 value->key);
	return read_patterns(compiler, value->items,
			     toml_get(value, "glob") ? PATTERN_GLOB : PATTERN_EXACT, out);
}

static int read_paths(struct compiler *compiler, const struct toml_value *value, policy_offset *out)
{
	if (read_matcher(compiler, value, out) < 0)
		return -1;
	/* Paths are compared once normalized, so such a rule would quietly never match. */
	for (const char *path = *out ? compiler->image->data + *out : ""; *path;
	     path += strlen(path) + 1)
		if (words_match("?.. ?../* */../* */.. ?$*", span_of(path)) ||
		    (path[1] == '~' && !strchr("/", path[2])))
			return toml_fail(
				compiler->err, value,
				"the path '%s' cannot match: start it with /, ~/ or a name in "
				"the workspace, and leave out '..'",
				path + 1);
	return 0;
}

static int read_arguments(struct compiler *compiler, const struct toml_value *list,
			  struct rule *rule)
{
	AUTO_BUF struct buf tests = { 0 };

	if (!list)
		return 0;
	if (toml_expect(list, TOML_ARRAY, compiler->err) < 0)
		return -1;
	TOML_EACH(item, list) {
		struct argument_test test = { 0 };
		if (toml_expect_keys(item, "key value", compiler->err) < 0 ||
		    require(item, "key", compiler->err) < 0 ||
		    read_matcher(compiler, toml_get(item, "key"), &test.keys) < 0 ||
		    read_matcher(compiler, toml_get(item, "value"), &test.values) < 0)
			return -1;
		buf_add(&tests, &test, sizeof test);
	}
	rule->arguments = add_array(compiler, &tests);
	rule->argument_count = (uint32_t)list->count;
	return 0;
}

static int read_matches(struct compiler *compiler, const struct toml_value *table,
			struct rule *rule)
{
	if (toml_expect_keys(table, "subsystem operation target arg effect place path recursive",
			     compiler->err) < 0)
		return -1;
	const struct toml_value *recursive = toml_get(table, "recursive");
	const struct toml_value *arguments = toml_get(table, "arg");
	if ((recursive && toml_expect(recursive, TOML_BOOLEAN, compiler->err) < 0) ||
	    read_string(compiler, toml_get(table, "subsystem"), &rule->subsystem) < 0 ||
	    read_matcher(compiler, toml_get(table, "operation"), &rule->operations) < 0 ||
	    read_matcher(compiler, toml_get(table, "target"), &rule->targets) < 0 ||
	    read_paths(compiler, toml_get(table, "path"), &rule->paths) < 0 ||
	    read_set(compiler, toml_get(table, "effect"), EFFECT_NAMES, &rule->effects) < 0 ||
	    read_set(compiler, toml_get(table, "place"), PLACE_NAMES, &rule->places) < 0 ||
	    read_arguments(compiler, arguments, rule) < 0)
		return -1;
	rule->recursive = recursive ? recursive->boolean : UNSET;
	if (table->count == (arguments && arguments->count == 0))
		return toml_fail(compiler->err, table,
				 "'matches' is empty, and would match anything");
	return 0;
}

static int read_rule(struct compiler *compiler, const struct toml_value *table, struct rule *rule)
{
	struct error *err = compiler->err;

	if (toml_expect_keys(table, "name outcome sandboxed reason matches", err) < 0 ||
	    require(table, "name", err) < 0 || require(table, "outcome", err) < 0 ||
	    require(table, "matches", err) < 0)
		return -1;
	const struct toml_value *name = toml_get(table, "name");
	if (read_string(compiler, name, &rule->name) < 0 ||
	    read_string(compiler, toml_get(table, "reason"), &rule->reason) < 0 ||
	    read_choice(compiler, toml_get(table, "outcome"), OUTCOME_NAMES, &rule->outcome) < 0 ||
	    read_choice(compiler, toml_get(table, "sandboxed"), OUTCOME_NAMES, &rule->sandboxed) <
		    0)
		return -1;
	if (!name->string[strspn(name->string, " \t\r\n")])
		return toml_fail(err, name, "a rule's name must not be blank");
	if (rule->sandboxed == UNSET)
		rule->sandboxed = rule->outcome;
	return read_matches(compiler, toml_get(table, "matches"), rule);
}

static int read_rules(struct compiler *compiler, const struct toml_value *list,
		      struct policy_image *header)
{
	AUTO_BUF struct buf rules = { 0 };

	if (!list)
		return 0;
	if (toml_expect(list, TOML_ARRAY, compiler->err) < 0)
		return -1;
	TOML_EACH(table, list) {
		struct rule rule = { 0 };
		if (read_rule(compiler, table, &rule) < 0)
			return -1;
		buf_add(&rules, &rule, sizeof rule);
	}
	header->rules = add_array(compiler, &rules);
	header->rule_count = (uint32_t)list->count;
	return 0;
}

static int read_header(struct compiler *compiler, const struct toml_value *root,
		       struct policy_image *header)
{
	struct error *err = compiler->err;

	if (toml_expect_keys(root,
			     "version extends default sandboxed read_only metacharacters rules",
			     err) < 0 ||
	    read_choice(compiler, toml_get(root, "extends"), PRESET_NAMES, &header->extends) < 0 ||
	    read_choice(compiler, toml_get(root, "default"), OUTCOME_NAMES, &header->fallback) <
		    0 ||
	    read_choice(compiler, toml_get(root, "sandboxed"), OUTCOME_NAMES, &header->sandboxed) <
		    0 ||
	    read_choice(compiler, toml_get(root, "read_only"), OUTCOME_NAMES, &header->read_only) <
		    0 ||
	    read_choice(compiler, toml_get(root, "metacharacters"), "analyze reject",
			&header->rejects_metacharacters) < 0)
		return -1;
	const struct toml_value *version = toml_get(root, "version");
	if (version && toml_expect(version, TOML_STRING, err) < 0)
		return -1;
	if (header->extends == UNSET &&
	    (require(root, "version", err) < 0 || require(root, "default", err) < 0))
		return -1;
	return 0;
}

static const char *name_version(struct arena *arena, const struct toml_value *root,
				struct span text, const char *preset)
{
	const struct toml_value *version = toml_get(root, "version");
	struct digest digest = digest_of(text.text, text.length);

	if (preset)
		return arena_printf(arena, "builtin-%s@" PACKAGE_VERSION "+sha256:%s", preset,
				    digest.hex);
	return arena_printf(arena, "user@%s+sha256:%s", version ? version->string : "", digest.hex);
}

int policy_compile(const char *file, struct span text, const char *preset, struct buf *image,
		   struct error *err)
{
	AUTO_ARENA struct arena scratch = { 0 };
	const struct toml_value *root = toml_parse(&scratch, file, text.text, text.length, err);
	struct compiler compiler = { image, err };
	struct policy_image header = { 0 };

	add_bytes(&compiler, &header, sizeof header);
	if (!root || read_header(&compiler, root, &header) < 0 ||
	    read_rules(&compiler, toml_get(root, "rules"), &header) < 0)
		return -1;
	header.version = add_string(&compiler, name_version(&scratch, root, text, preset));
	header.text = add_string(&compiler, arena_strndup(&scratch, text.text, text.length));
	memcpy(image->data, &header, sizeof header);
	return 0;
}
