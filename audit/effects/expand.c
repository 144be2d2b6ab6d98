/* Words become values: variables, substitutions, tildes, braces and splitting. */
#include "audit/effects/walker.h"
#include "base/text.h"

/* While a word is built, these stand for the characters that quoting has left active. */
#define OPEN "\3"
#define COMMA "\4"
#define CLOSE "\5"
#define SPLIT "\6"
#define TILDE "\16"

/* A word whose braces give more fields than this is unknown. */
enum { BRACE_FIELDS_MAX = 256 };

enum purpose { FOR_FIELDS, FOR_TEXT, FOR_ARITHMETIC };

struct expansion {
	struct walker *walker;
	enum purpose purpose;
	struct buf text;
	unsigned flags;
	bool anchored; /* Its first character is certain. */
	bool quoted; /* It is a field even if empty. */
};

static struct value expand_as(struct walker *walker, const struct word *word, enum purpose purpose);

static char mark_of(char byte, enum purpose purpose)
{
	const char *marked = purpose == FOR_FIELDS ? "~{,}" : "~", *found = strchr(marked, byte);

	return (char)(found ? (TILDE OPEN COMMA CLOSE)[found - marked] : byte);
}

static void add_literal(struct expansion *out, const struct piece *piece)
{
	if (!piece->length)
		return;
	/* What came before may be empty. */
	if ((out->flags & VALUE_GUESSED) && piece->text[0] == '-')
		out->flags |= out->anchored ? VALUE_HIDES_OPTION : VALUE_MAY_BE_OPTION;
	out->anchored |= piece->quoted || piece->text[0] != '{';

	char *copy = buf_reserve(&out->text, piece->length);
	for (size_t i = 0; i < piece->length; i++) {
		char byte = piece->text[i];
		if (byte > 0 && byte < ' ' &&
		    strchr(HOLE BELOW OPEN COMMA CLOSE SPLIT TILDE, byte)) {
			out->flags |= VALUE_UNKNOWN;
			byte = (char)(byte == *BELOW ? byte : *HOLE);
		} else if (!piece->quoted) {
			out->flags |= strchr("*?[(", byte) ? VALUE_GLOB : 0;
			byte = mark_of(byte, out->purpose);
		}
		copy[i] = byte;
	}
	buf_set_length(&out->text, out->text.length + piece->length);
}

/* Whether more text could change which option the word is, or leave the option without a value. */
static bool is_open_option(const struct expansion *out)
{
	const char *text = buf_text(&out->text);

	return strchr("-" OPEN, text[0]) && !(text[0] && memchr(text, '=', strnlen(text, 64)));
}

static void add_value(struct expansion *out, struct value value, bool quoted)
{
	bool splits = !quoted && out->purpose == FOR_FIELDS;
	size_t start = out->text.length;

	if (!walker_spend(out->walker, strlen(value.text)))
		return;
	if (splits && (value.flags & VALUE_HIDES_OPTION))
		value.flags |= VALUE_MAY_BE_OPTION;
	if (splits && (value.flags & VALUE_GUESSED))
		value.flags |= VALUE_SPLITS;
	if (splits && strpbrk(value.text, "*?["))
		value.flags |= VALUE_GLOB;
	if (start && (((value.flags & VALUE_GUESSED) && is_open_option(out)) ||
		      (!out->anchored && value.text[0] == '-')))
		value.flags |= VALUE_MAY_BE_OPTION;
	else if (out->anchored && (value.flags & VALUE_MAY_BE_OPTION) &&
		 !(value.flags & VALUE_SPLITS))
		value.flags = (value.flags & ~(unsigned)VALUE_MAY_BE_OPTION) | VALUE_HIDES_OPTION;
	out->flags |= value.flags & ~(unsigned)VALUE_FOUND;
	out->anchored |= value.text[0] && !(value.flags & VALUE_GUESSED);
	buf_add_text(&out->text, value.text);
	for (size_t i = start; splits && i < out->text.length; i++)
		if (strchr(" \t\n", out->text.data[i]))
			out->text.data[i] = *SPLIT;
}

static struct value expand_variable(struct expansion *out, const struct piece *piece)
{
	struct walker *walker = out->walker;
	struct span name = { piece->text, piece->length };
	struct value inner = expand_as(walker, piece->inner, FOR_TEXT);

	if (piece->form == VARIABLE_LENGTH)
		return NUMBER_VALUE;
	/* In arithmetic $x is as good as x, whose every value gets checked. */
	if (out->purpose == FOR_ARITHMETIC && piece->form == VARIABLE_PLAIN &&
	    shell_name_length(name.text))
		return (struct value){ arena_printf(walker->arena, " %.*s ", (int)name.length,
						    name.text) };
	struct value value = variable_get(walker, name);
	if (span_is(name, "@"))
		value.flags |= VALUE_SPLITS;
	if (piece->form == VARIABLE_PLAIN)
		return value;
	if (piece->form == VARIABLE_CHANGED)
		value.text = HOLE;
	else if (text_equal(value.text, HOLE) && inner.text[0])
		value.text = inner.text;
	value.flags |= VALUE_UNKNOWN | (inner.flags & (VALUE_DOWNLOADED | VALUE_SPLITS));
	if (piece->form == VARIABLE_ASSIGN)
		variable_set(walker, name, value, NOT_EXPORTED);
	return value;
}

static struct value expand_array(struct walker *walker, const struct word *elements)
{
	struct values fields = { 0 };

	for (; elements; elements = elements->next)
		expand_fields(walker, elements, &fields);
	return UNKNOWN_VALUE;
}

static void add_piece(struct expansion *out, const struct piece *piece)
{
	struct walker *walker = out->walker;
	struct value value = NUMBER_VALUE;

	out->quoted |= piece->quoted;
	switch (piece->kind) {
	case PIECE_TEXT:
		add_literal(out, piece);
		return;
	case PIECE_VARIABLE:
		value = expand_variable(out, piece);
		break;
	case PIECE_COMMAND:
		value = walk_subshell(walker, piece->commands);
		break;
	case PIECE_PROCESS:
		value.flags = walk_subshell(walker, piece->commands).flags & VALUE_DOWNLOADED;
		value.text = "/dev/fd/63";
		break;
	case PIECE_ARITHMETIC:
		expand_arithmetic(walker, piece->inner);
		break;
	case PIECE_ARRAY:
		value = expand_array(walker, piece->inner);
		break;
	}
	add_value(out, value, piece->quoted);
}

/* Appends what "~name" stands for, and returns the length of that prefix. */
static size_t add_home(struct walker *walker, const char *tilde, struct buf *out, unsigned *flags)
{
	struct span user = { tilde + 1, strcspn(tilde + 1, "/") };

	if (!user.length && walker->where->home) {
		buf_add_text(out, walker->where->home);
		return 1;
	}
	*flags |= VALUE_GUESSED;
	if (!user.length || strchr("+-", user.text[0])) {
		buf_add_text(out, HOLE);
		return 1 + (user.length > 0);
	}
	buf_add_text(out, span_is(user, "root") ? "/" : "/home/");
	return 1;
}

/* Turns the marks that are left back into text. */
static struct value finish(struct walker *walker, struct span field, unsigned flags)
{
	static const char marks[] = OPEN COMMA CLOSE TILDE;
	const char *text = arena_strndup(walker->arena, field.text, field.length);
	struct value value = { text, flags };

	if (strpbrk(text, marks)) {
		AUTO_BUF struct buf out = { 0 };
		const char *after_name = text + shell_assignment_length(text);
		for (const char *at = text; *at; at++) {
			const char *mark = strchr(marks, *at);
			if (*at == *TILDE && at == after_name)
				at += add_home(walker, at, &out, &value.flags) - 1;
			else
				buf_add_char(&out, (char)(mark ? "{,}~"[mark - marks] : *at));
		}
		value.text = arena_strdup(walker->arena, buf_text(&out));
	}
	walker_spend(walker, field.length);
	if (field.length > 2)
		VEC_PUSH(walker->arena, &walker->seen, value);
	return value;
}

/* Finds the first innermost group that expands: "{a,b}" or "{1..3}". */
static bool find_braces(const char *text, struct span *group)
{
	for (const char *open = strchr(text, *OPEN); open; open = strchr(open + 1, *OPEN)) {
		*group = (struct span){ open + 1, strcspn(open + 1, OPEN CLOSE) };
		if (group->text[group->length] == *CLOSE &&
		    (memchr(group->text, *COMMA, group->length) ||
		     memmem(group->text, group->length, "..", 2)))
			return true;
	}
	return false;
}

/* One text that stands for every member of a sequence. */
static struct span sequence_member(struct span group, unsigned *flags)
{
	bool numeric = strspn(group.text, "0123456789.-") >= group.length;

	*flags |= VALUE_SPLITS | (numeric ? 0 : VALUE_GLOB | VALUE_GUESSED);
	return span_of(numeric ? "0" : "?");
}

static void split_fields(const struct expansion *from, const char *text, unsigned flags,
			 struct values *fields)
{
	struct walker *walker = from->walker;
	size_t before = fields->count;

	/* A brace that is left may have had a group inside it, and so be a group itself. */
	if (strchr(text, *OPEN) && strchr(text, *COMMA))
		flags |= VALUE_UNKNOWN | VALUE_SPLITS;
	for (struct span field; span_next(&text, SPLIT, &field) && walker_spend(walker, 1);)
		VEC_PUSH(walker->arena, fields, finish(walker, field, flags));
	if (fields->count == before && (from->quoted || (flags & VALUE_GUESSED)))
		VEC_PUSH(walker->arena, fields, { "", flags });
}

/* `*room` counts down the fields that may still be made. */
static void expand_braces(const struct expansion *from, const char *text, unsigned flags,
			  struct values *fields, size_t *room)
{
	struct span group;

	if (!find_braces(text, &group)) {
		split_fields(from, text, flags, fields);
		return;
	}
	const char *end = group.text + group.length;
	bool is_list = memchr(group.text, *COMMA, group.length);
	/* The fields of a nested group come out in another order. */
	if (strchr(text, *OPEN) + 1 != group.text)
		flags |= VALUE_UNKNOWN | VALUE_SPLITS;
	for (const char *at = group.text; at <= end && walker_spend(from->walker, strlen(text));) {
		AUTO_BUF struct buf chosen = { 0 };
		struct span choice = { at, strcspn(at, COMMA CLOSE) };
		if (*room == 0) {
			VEC_PUSH(from->walker->arena, fields,
				 { HOLE, VALUE_UNKNOWN | VALUE_SPLITS });
			return;
		}
		--*room;
		at += choice.length + 1;
		if (!is_list)
			choice = sequence_member(group, &flags);
		buf_add(&chosen, text, (size_t)(group.text - 1 - text));
		buf_add(&chosen, choice.text, choice.length);
		buf_add_text(&chosen, end + 1);
		expand_braces(from, buf_text(&chosen), flags, fields, room);
	}
}

static void add_pieces(struct expansion *out, const struct word *word)
{
	for (const struct piece *piece = word ? word->pieces : NULL;
	     piece && walker_spend(out->walker, piece->length + 1); piece = piece->next)
		add_piece(out, piece);
}

void expand_fields(struct walker *walker, const struct word *word, struct values *fields)
{
	struct expansion out = { walker, FOR_FIELDS };
	size_t room = BRACE_FIELDS_MAX;

	add_pieces(&out, word);
	expand_braces(&out, buf_text(&out.text), out.flags, fields, &room);
	buf_free(&out.text);
}

static struct value expand_as(struct walker *walker, const struct word *word, enum purpose purpose)
{
	struct expansion out = { walker, purpose };

	add_pieces(&out, word);
	struct value value = finish(walker, span_of(buf_text(&out.text)), out.flags);
	buf_free(&out.text);
	return value;
}

struct value expand_text(struct walker *walker, const struct word *word)
{
	return expand_as(walker, word, FOR_TEXT);
}

void expand_arithmetic(struct walker *walker, const struct word *word)
{
	variables_evaluate(walker, expand_as(walker, word, FOR_ARITHMETIC));
}
