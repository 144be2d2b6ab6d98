/* Matches the agent's rules against the parts of a command. */
#include <fnmatch.h>

#include "base/path.h"
#include "base/text.h"
#include "runtime/hook/rules/rules.h"

static bool command_matches(const struct agent_rule *rule, const char *text)
{
	struct span pattern = span_of(rule->pattern);

	if (rule->subject != RULE_COMMAND)
		return false;
	return pattern_match(pattern, span_of(text)) ||
	       (text_ends_with(rule->pattern, " *") &&
		pattern_match((struct span){ pattern.text, pattern.length - 2 }, span_of(text)));
}

/* Here * crosses directories, so only the case of ** standing for none needs care. */
static bool path_matches(const char *pattern, const char *path)
{
	AUTO_BUF struct buf shallow = { 0 };

	if (fnmatch(pattern, path, FNM_LEADING_DIR) == 0)
		return true;
	for (const char *any; (any = strstr(pattern, "/**")); pattern = any + strlen("/**"))
		buf_add(&shallow, pattern, (size_t)(any - pattern));
	buf_add_text(&shallow, pattern);
	return fnmatch(shallow.data, path, FNM_LEADING_DIR) == 0;
}

static bool touches_path(const struct agent_rule *rule, const struct part *part)
{
	if (rule->subject == RULE_COMMAND)
		return false;
	VEC_EACH(effect, &part->effects)
		if (effect->path && (effect->kind == EFFECT_READ) == (rule->subject == RULE_READ) &&
		    path_matches(rule->pattern, effect->path))
			return true;
	return false;
}

/* Without quotes, assignments or the program's directory, which would all hide it from a rule. */
static const char *plain_text(struct arena *arena, const struct part *part)
{
	AUTO_BUF struct buf text = { 0 };

	buf_add_text(&text, part->program ? part->program : "");
	for (size_t i = 1; i < part->words.count; i++) {
		buf_add_char(&text, ' ');
		buf_add_text(&text, part->words.items[i].text);
	}
	return arena_strdup(arena, buf_text(&text));
}

static bool outranks(const struct agent_rule *rule, const struct agent_rule *other)
{
	return !other || rule->rank > other->rank ||
	       (rule->rank == other->rank && rule->outcome > other->outcome);
}

static const struct agent_rule *deciding_rule(struct arena *arena, const struct agent_rules *rules,
					      const struct part *part)
{
	const char *written = part_text(arena, part), *plain = plain_text(arena, part);
	const struct agent_rule *sure = NULL, *doubtful = NULL;

	VEC_EACH(rule, rules) {
		const struct agent_rule **best = rule->doubtful ? &doubtful : &sure;
		if (outranks(rule, *best) &&
		    (command_matches(rule, written) || command_matches(rule, plain) ||
		     touches_path(rule, part)))
			*best = rule;
	}
	bool stricter = doubtful && (!sure || doubtful->outcome > sure->outcome);
	return stricter && outranks(doubtful, sure) ? doubtful : sure;
}

const struct agent_rule *rules_objection(struct arena *arena, const struct agent_rules *rules,
					 const struct analysis *analysis)
{
	const struct agent_rule *strictest = NULL;

	for (const struct part *part = analysis->parts; part && rules->count; part = part->next) {
		const struct agent_rule *rule =
			part->effects.count ? deciding_rule(arena, rules, part) : NULL;
		if (rule && rule->outcome > (strictest ? strictest->outcome : OUTCOME_ALLOW))
			strictest = rule;
	}
	return strictest;
}

bool rules_is_opaque(const struct part *part)
{
	VEC_EACH(effect, &part->effects)
		if (effect->kind == EFFECT_OPAQUE)
			return true;
	return false;
}

/* Whether its effects are of the kinds up to `last`, and on no secret or temporary folder. */
static bool stays_within(const struct part *part, const char *workspace, enum effect_kind last)
{
	VEC_EACH(effect, &part->effects)
		if (effect->kind > last || effect->places & ~(unsigned)PLACE_WORKSPACE ||
		    (effect->path && !path_within(effect->path, workspace)))
			return false;
	return true;
}

static bool needs_no_rule(const struct part *part, const char *workspace, const char *mode)
{
	bool edits =
		text_equal(mode, "acceptEdits") &&
		(!part->program || words_have("mkdir touch rm rmdir mv cp sed", part->program));

	return stays_within(part, workspace, edits ? EFFECT_DELETE : EFFECT_READ);
}

static enum approval approval_by_rule(struct arena *arena, const struct agent_rules *rules,
				      const struct part *part)
{
	const char *written = part_text(arena, part);
	enum approval approval = APPROVAL_NONE;

	if (!part->program || rules_is_opaque(part))
		return APPROVAL_NONE;
	VEC_EACH(rule, rules) {
		if (rule->outcome != OUTCOME_ALLOW || !command_matches(rule, written))
			continue;
		if (!rule->from_project)
			return APPROVAL_GIVEN;
		approval = APPROVAL_IF_TRUSTED;
	}
	return approval;
}

enum approval rules_approval(struct arena *arena, const struct agent_rules *rules,
			     const struct analysis *analysis, const char *workspace,
			     const char *mode)
{
	/* In its other modes, Claude Code sets allow rules aside or has no need of them. */
	bool by_rule = words_have("default acceptEdits dontAsk", mode);
	enum approval least = APPROVAL_GIVEN;

	for (const struct part *part = analysis->parts; part && least; part = part->next) {
		if (needs_no_rule(part, workspace, mode))
			continue;
		enum approval approval =
			by_rule ? approval_by_rule(arena, rules, part) : APPROVAL_NONE;
		least = approval < least ? approval : least;
	}
	return least;
}
