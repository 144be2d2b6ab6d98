/* The effects of single arguments. */
#include "audit/programs/call.h"
#include "base/path.h"
#include "base/text.h"

static bool is_waived(const struct call *call, const struct argument *argument)
{
	/* A project's own ./init or bin/reboot is only code. */
	if (argument->role == ROLE_HALT && call->walker->part->foreign)
		return true;
	return call->has[ROLE_QUERY] && !call->has[ROLE_IN_PLACE] &&
	       argument->origin != FROM_OPTION;
}

static void add_path(const struct call *call, enum effect_kind kind, struct value path)
{
	unsigned use = call->has[ROLE_RECURSIVE] && kind != EFFECT_WRITE ? PATH_RECURSIVE : 0;

	if (path.text && (kind != EFFECT_READ || !text_equal(path.text, "-")))
		effect_add_path(call->walker, kind, path, use);
}

static bool is_remote(const char *text)
{
	return text[strcspn(text, ":/")] == ':';
}

static void save_download(const struct call *call, struct value path)
{
	if (text_equal(path.text, "-"))
		return;
	effect_add_path(call->walker, EFFECT_WRITE, path, 0);
	note_download(call->walker, path);
}

static void fetch_url(const struct call *call, struct value url)
{
	if (!call->has[ROLE_SAVES_URL] || call->has[ROLE_SAVE])
		return;
	const char *path = arena_strndup(call->walker->arena, url.text, strcspn(url.text, "?#"));
	save_download(call, (struct value){ path_base(path), url.flags });
}

static void use_archive(const struct call *call, struct value path)
{
	/* To tar, a colon before any slash names another host. */
	if (is_remote(path.text) || (path.flags & VALUE_MAY_BE_OPTION))
		effect_add(call->walker, EFFECT_NETWORK, NULL);
	if (!text_equal(path.text, "-"))
		effect_add_path(call->walker, call->has[ROLE_CREATES] ? EFFECT_WRITE : EFFECT_READ,
				path, 0);
}

/* Undoing a named file is everyday editing; undoing everything is not. */
static void revert(const struct call *call, struct value path)
{
	bool all = words_have(". ./ * :/ :/* :/. :(top) :", path.text) ||
		   (path.text[0] && covers_workspace(call->walker, path));

	effect_add(call->walker, all ? EFFECT_DISCARD : EFFECT_WRITE, NULL);
}

static void erase(const struct call *call)
{
	struct effect *effect = effect_add(call->walker, EFFECT_DELETE, "a volume or a home");

	effect->places = PLACE_OUTSIDE;
	effect->recursive = true;
}

static void use_dd_operand(const struct call *call, struct value operand)
{
	struct value input = { text_after(operand.text, "if="), operand.flags };
	struct value output = { text_after(operand.text, "of="), operand.flags };

	if (output.text)
		add_path(call, EFFECT_WRITE, output);
	else
		add_path(call, EFFECT_READ, input);
}

static void declare(const struct call *call, struct value word)
{
	struct walker *walker = call->walker;
	enum export export = call->has[ROLE_EXPORTS] ? EXPORTED : NOT_EXPORTED;
	size_t length = shell_name_length(word.text);

	if (call->has[ROLE_PRINTED])
		variable_get(walker, (struct span){ word.text, length });
	/* The builtin may fail, and it reads a value that starts with "(" as an array's code. */
	const char *value = word.text + shell_assignment_length(word.text);
	if (*value == '(')
		effect_add(walker, EFFECT_UNKNOWN, "an array written as text");
	struct scope outer = region_open(walker);
	if (length && !word.text[length] && !word.flags)
		variable_set(walker, span_of(word.text), UNKNOWN_VALUE, export);
	else
		variable_assign(walker, word, export);
	region_close(walker, outer);
}

static void set_by_name(const struct call *call, struct value name)
{
	struct value input = call->walker->scope.input;

	if (name.flags || name.text[shell_name_length(name.text)]) {
		effect_add(call->walker, EFFECT_UNKNOWN, "a variable whose name is not known");
		return;
	}
	/* `find ... | while read path` is common enough to follow. */
	if (!(input.flags & VALUE_FOUND) || call->operands.count != 1 ||
	    binding_find(call->walker, span_of(name.text))->value.text)
		input = (struct value){ HOLE, VALUE_UNKNOWN | (input.flags & VALUE_DOWNLOADED) };
	variable_set(call->walker, span_of(name.text), input, NOT_EXPORTED);
}

/* Whether a filter of jq or yq uses one of these builtins, and not a member of that name. */
static bool uses_builtin(const char *filter, const char *builtins)
{
	for (const char *at = filter; *at;) {
		struct span name = { at, shell_name_length(at) };
		at += name.length ?: 1;
		if (name.length && *at != ':' &&
		    (name.text == filter || !strchr(".\"", name.text[-1])) &&
		    words_match(builtins, name))
			return true;
	}
	return false;
}

static bool shows_environment(enum role role, struct value word)
{
	if (role == ROLE_PS)
		return strchr(word.text, 'e');
	if (role == ROLE_PROPERTY)
		return word.flags || words_match("*Environment* *Credential*", span_of(word.text));
	return role == ROLE_EXPRESSION && uses_builtin(word.text, "env ENV strenv envsubst");
}

/* Returns why a word that is only text for the program is still not harmless, or NULL. */
static const char *doubt_about(enum role role, struct value word)
{
	static const char settings[] =
		"errexit nounset pipefail xtrace verbose noglob noclobber "
		"errtrace nullglob globstar extglob failglob inherit_errexit";

	if (role == ROLE_SETTING && word.text[0] &&
	    (word.flags || !words_have(settings, word.text)))
		return "a shell option that is not known";
	if (role == ROLE_KEY && (word.flags || strchr(word.text, '=')))
		return "a value to set";
	if (role == ROLE_DATE && word.text[0] != '+')
		return "a time to set";
	if (role == ROLE_TEMPLATE && strstr(word.text, "%n"))
		return "a format that sets a variable";
	if (role == ROLE_EXPRESSION && strpbrk(word.text, "(;") &&
	    uses_builtin(word.text, "load* strload eval import include"))
		return "a filter that loads files";
	if ((role == ROLE_SED || role == ROLE_AWK) && (word.flags & VALUE_GUESSED))
		return "a computed script";
	return NULL;
}

static void apply_path(struct call *call, const struct argument *argument)
{
	static const enum effect_kind kinds[] = {
		[ROLE_WRITE] = EFFECT_WRITE,
		[ROLE_ALTER] = EFFECT_ALTER,
		[ROLE_DELETE] = EFFECT_DELETE,
	};
	enum role role = is_waived(call, argument) ? ROLE_READ : argument->role;

	if (role == ROLE_READ && call->has[ROLE_IN_PLACE] && argument->origin == FROM_OPERAND)
		role = ROLE_WRITE;
	if (role == ROLE_READ && call->has[ROLE_MOVES] && argument->origin == FROM_OPERAND)
		add_path(call, EFFECT_ALTER, argument->value);
	add_path(call, kinds[role], argument->value);
}

/* For the roles that need a value. */
static void apply_word(struct call *call, enum role role, struct value value)
{
	struct walker *walker = call->walker;
	const char *doubt = doubt_about(role, value);

	if (doubt)
		effect_add(walker, EFFECT_UNKNOWN, doubt);
	if (shows_environment(role, value))
		effect_add_secret(walker, "the environment");
	switch ((int)role) {
	case ROLE_LIST:
		return effect_add_path(walker, EFFECT_READ, value, PATH_NAME_ONLY);
	case ROLE_SAVE:
		return save_download(call, value);
	case ROLE_URL:
		return fetch_url(call, value);
	case ROLE_REMOTE:
		if (is_remote(value.text))
			effect_add(walker, EFFECT_PUBLISH, NULL);
		else
			add_path(call, call->has[ROLE_CREATES] ? EFFECT_DELETE : EFFECT_WRITE,
				 value);
		return;
	case ROLE_ARCHIVE:
		return use_archive(call, value);
	case ROLE_REVERT:
		return revert(call, value);
	case ROLE_DD:
		return use_dd_operand(call, value);
	case ROLE_SED:
		return sed_check_script(walker, value.text);
	case ROLE_AWK:
		return awk_check_program(walker, value.text);
	case ROLE_VARIABLE:
		return set_by_name(call, value);
	case ROLE_DECLARE:
		return declare(call, value);
	case ROLE_PRINTED:
		if (value.flags)
			effect_add_secret(walker, "a variable whose name is not known");
		variable_get(walker, span_of(value.text));
		return;
	default:
		return;
	}
}

void call_apply(struct call *call, const struct argument *argument)
{
	static const enum effect_kind plain[] = {
		[ROLE_CHANGE] = EFFECT_WRITE,	 [ROLE_DISCARD] = EFFECT_DISCARD,
		[ROLE_NETWORK] = EFFECT_NETWORK, [ROLE_PUBLISH] = EFFECT_PUBLISH,
		[ROLE_RUN] = EFFECT_RUN,	 [ROLE_PRIVILEGE] = EFFECT_PRIVILEGE,
		[ROLE_SYSTEM] = EFFECT_SYSTEM,	 [ROLE_HALT] = EFFECT_HALT,
		[ROLE_UNKNOWN] = EFFECT_UNKNOWN,
	};
	enum role role = argument->role;

	if (role < ARRAY_COUNT(plain)) {
		if (!is_waived(call, argument))
			effect_add(call->walker, plain[role], NULL);
	} else if (role == ROLE_ERASE) {
		if (!is_waived(call, argument))
			erase(call);
	} else if (role == ROLE_SECRETS) {
		if (!is_waived(call, argument))
			effect_add_secret(call->walker, "credentials that it prints");
	} else if (role >= ROLE_READ && role <= ROLE_DELETE) {
		apply_path(call, argument);
	} else if (argument->value.text && !(role == ROLE_REVERT && is_waived(call, argument))) {
		apply_word(call, role, argument->value);
	}
}
