#include "runtime/hook/rules/formats.h"

#include "base/text.h"

static void add_rule(const struct rule_reader *reader, enum outcome outcome,
		     enum rule_subject subject, const char *pattern, const char *spelling)
{
	struct agent_rule rule = reader->base;

	rule.outcome = outcome;
	rule.subject = subject;
	rule.pattern = pattern;
	rule.spelling = spelling;
	VEC_PUSH(reader->arena, reader->rules, rule);
}

void rules_add_prefix(const struct rule_reader *reader, enum outcome outcome, const char *words)
{
	const char *pattern = arena_printf(reader->arena, "%s *", words);

	add_rule(reader, outcome, RULE_COMMAND, pattern, pattern);
}

/* As in .gitignore, a name without a slash matches at any depth. */
static const char *path_pattern(const struct rule_reader *reader, const char *path)
{
	AUTO_BUF struct buf pattern = { 0 };
	const char *start = reader->cwd, *rest;

	if ((rest = text_after(path, "//")))
		start = "";
	else if ((rest = text_after(path, "/")))
		start = reader->root;
	else if (reader->home && (rest = text_after(path, "~/")))
		start = reader->home;
	else if (!(rest = text_after(path, "./")))
		rest = path;
	for (; *start; start++) {
		if (strchr("*?[\\", *start))
			buf_add_char(&pattern, '\\');
		buf_add_char(&pattern, *start);
	}
	size_t length = strlen(rest) - text_ends_with(rest, "/");
	buf_add_text(&pattern, rest == path && !memchr(rest, '/', length) ? "/**/" : "/");
	buf_add(&pattern, rest, length);
	return arena_strdup(reader->arena, pattern.data);
}

/* Inside the parentheses, a backslash protects a parenthesis or itself. */
static char *unescape(struct arena *arena, const char *text, size_t length)
{
	char *plain = arena_alloc(arena, length + 1), *end = plain;

	for (size_t i = 0; i < length; i++) {
		i += text[i] == '\\' && i + 1 < length && strchr("()\\", text[i + 1]);
		*end++ = text[i];
	}
	return plain;
}

/* A tool's name without parentheses is left to the agent: it fits the rewrite as well. */
static void read_rule(const struct rule_reader *reader, enum outcome outcome, struct span text)
{
	struct arena *arena = reader->arena;
	const char *open = memchr(text.text, '(', text.length);

	if (!open || text.text[text.length - 1] != ')')
		return;
	struct span tool = { text.text, (size_t)(open - text.text) };
	const char *spelling = arena_strndup(arena, text.text, text.length);
	char *inner = unescape(arena, open + 1, text.length - tool.length - 2);

	if (words_index("Bash Shell ShellTool run_shell_command", tool) >= 0) {
		if (text_ends_with(inner, ":*"))
			inner[strlen(inner) - 2] = ' ';
		else if (!span_is(tool, "Bash"))
			inner = arena_printf(arena, "%s *", inner);
		add_rule(reader, outcome, RULE_COMMAND, inner, spelling);
	} else if (outcome != OUTCOME_ALLOW && words_index("Read Edit Write", tool) >= 0) {
		add_rule(reader, outcome, span_is(tool, "Read") ? RULE_READ : RULE_WRITE,
			 path_pattern(reader, inner), spelling);
	}
}

void rules_read_settings(const struct rule_reader *reader, const cJSON *settings)
{
	static const struct {
		char section[16], key[8];
		enum outcome outcome;
	} lists[] = {
		{ "permissions", "deny", OUTCOME_DENY },
		{ "permissions", "ask", OUTCOME_ASK },
		{ "permissions", "allow", OUTCOME_ALLOW },
		{ "tools", "exclude", OUTCOME_DENY },
	};
	const cJSON *item;

	ARRAY_EACH(list, lists) {
		const cJSON *items = json_member(json_member(settings, list->section), list->key);
		cJSON_ArrayForEach(item, items)
			if (cJSON_IsString(item))
				read_rule(reader, list->outcome, span_of(item->valuestring));
	}
}

/* Commas and spaces separate rules, except inside parentheses. */
static void read_list(const struct rule_reader *reader, enum outcome outcome, const char *list)
{
	while (*(list += strspn(list, ", "))) {
		size_t length = 0;
		for (int depth = 0; list[length] && (depth > 0 || !strchr(", ", list[length]));
		     length++)
			depth += (list[length] == '(') - (list[length] == ')');
		read_rule(reader, outcome, (struct span){ list, length });
		list += length;
	}
}

void rules_read_arguments(const struct rule_reader *reader, const struct strings *words)
{
	enum { NONE = -1, FIRST_DENYING = 2 };
	int option = NONE;

	VEC_EACH(word, words) {
		const char *list = *word;
		if (text_equal(list, "--"))
			return;
		if (*list == '-') {
			struct span name = { list, strcspn(list, "=") };
			option = words_index("--allowedTools --allowed-tools --disallowedTools "
					     "--disallowed-tools",
					     name);
			list += name.length + (list[name.length] == '=');
		}
		if (option != NONE)
			read_list(reader, option < FIRST_DENYING ? OUTCOME_ALLOW : OUTCOME_DENY,
				  list);
	}
}

/* A key's strings, whether it holds one or an array of them. */
static struct strings strings_of(struct arena *arena, const struct toml_value *table,
				 const char *key)
{
	const struct toml_value *value = toml_get(table, key);
	struct strings strings = { 0 };

	if (value && value->type == TOML_STRING)
		VEC_PUSH(arena, &strings, value->string);
	for (size_t i = 0; value && value->type == TOML_ARRAY && i < value->count; i++)
		if (value->items[i].type == TOML_STRING)
			VEC_PUSH(arena, &strings, value->items[i].string);
	return strings;
}

/* JavaScript's expressions are not ours to evaluate, so ask about all that starts as one must. */
static void add_expression(struct rule_reader reader, enum outcome outcome, const char *regex)
{
	const char *start = regex + (*regex == '^');
	size_t length = strcspn(start, "\\^$.|?*+()[{");
	bool after_class = false;
	int depth = 0;

	if (start[length]) {
		reader.base.doubtful = true;
		outcome = OUTCOME_ASK;
	}
	if (length && start[length] && strchr("?*{", start[length]))
		length--; /* That character may be absent. */
	for (const char *at = start; *at; at += 1 + (*at == '\\' && at[1])) {
		depth += (*at == '(') - (*at == ')');
		after_class |= *at == '['; /* It may hide a parenthesis. */
		if (*at == '|' && (depth <= 0 || after_class))
			length = 0;
	}
	add_rule(&reader, outcome, RULE_COMMAND,
		 arena_printf(reader.arena, "%.*s*", (int)length, start), regex);
}

static void read_policy_rule(struct rule_reader reader, const struct toml_value *table)
{
	struct strings decision = strings_of(reader.arena, table, "decision");
	struct strings prefixes = strings_of(reader.arena, table, "commandPrefix");
	struct strings expressions = strings_of(reader.arena, table, "commandRegex");
	const struct toml_value *priority = toml_get(table, "priority");
	int outcome = decision.count
			      ? words_index("allow ask_user deny", span_of(decision.items[0]))
			      : -1;
	/* We cannot tell whether a condition holds, so it lifts no other rule. */
	bool conditional = toml_get(table, "modes") || toml_get(table, "interactive") ||
			   toml_get(table, "subagent") || reader.base.from_project;

	if (outcome == OUTCOME_ALLOW && conditional)
		return;
	reader.base.doubtful = outcome < 0 || (conditional && outcome == OUTCOME_ASK);
	if (outcome < 0) /* It may be a misspelt denial. */
		outcome = OUTCOME_ASK;
	if (priority && priority->type == TOML_INTEGER)
		reader.base.rank += priority->integer % 1000;
	VEC_EACH(prefix, &prefixes)
		rules_add_prefix(&reader, (enum outcome)outcome, *prefix);
	VEC_EACH(regex, &expressions)
		if (outcome != OUTCOME_ALLOW)
			add_expression(reader, (enum outcome)outcome, *regex);
}

void rules_read_policy(const struct rule_reader *reader, const struct toml_value *policy)
{
	const struct toml_value *tables = toml_get(policy, "rule");

	for (size_t i = 0; tables && tables->type == TOML_ARRAY && i < tables->count; i++)
		if (tables->items[i].type == TOML_TABLE)
			read_policy_rule(*reader, &tables->items[i]);
}
