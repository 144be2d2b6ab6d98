#include "runtime/profile/git_config.h"

#include "base/path.h"
#include "base/text.h"

static const char name_characters[] =
	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-.";

static const char *take_name(struct arena *arena, const char **at)
{
	size_t length = strspn(*at, name_characters);
	char *name = arena_strndup(arena, *at, length);

	for (char *letter = name; *letter; letter++)
		if (*letter >= 'A' && *letter <= 'Z')
			*letter = (char)(*letter - 'A' + 'a');
	*at += length;
	return name;
}

static void take_header(struct arena *arena, const char **text, struct git_setting *current)
{
	AUTO_BUF struct buf subsection = { 0 };
	const char *at = *text + 1;

	*current = (struct git_setting){ .section = take_name(arena, &at) };
	at += strspn(at, " \t");
	if (*at == '"') {
		for (at++; *at && *at != '"' && *at != '\n'; at++)
			buf_add_char(&subsection, *(*at == '\\' && at[1] ? ++at : at));
		current->subsection = arena_strdup(arena, buf_text(&subsection));
	}
	at += strcspn(at, "]\n");
	*text = *at ? at + 1 : at;
}

static char unescape(char letter)
{
	return (char)(letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'b' ? '\b' : letter);
}

static const char *take_value(struct arena *arena, const char **text)
{
	AUTO_BUF struct buf value = { 0 };
	const char *at = *text;
	size_t kept = 0; /* Blanks at the end count only inside quotes. */

	for (bool quoted = false; *at && *at != '\n' && (quoted || !strchr("#;", *at)); at++) {
		if (text_after(at, "\\\n") || text_after(at, "\\\r\n")) {
			at = strchr(at, '\n');
			kept = value.length;
		} else if (text_equal(at, "\\")) {
			kept = value.length;
		} else if (*at == '"') {
			quoted = !quoted;
			kept = value.length;
		} else if (quoted || !strchr(" \t\r", *at)) {
			buf_add_char(&value, (char)(*at == '\\' ? unescape(*++at) : *at));
			kept = value.length;
		} else if (value.length) {
			buf_add_char(&value, *at);
		}
	}
	*text = at;
	return arena_strndup(arena, value.data, kept);
}

/* Git reads on after a NUL, although a value ends there. */
static const char *without_nuls(struct arena *arena, const char *bytes, size_t length)
{
	char *text = arena_strndup(arena, bytes, length);

	for (char *nul = text; (nul += strlen(nul)) < text + length;)
		*nul = '#';
	return text;
}

void git_config_parse(struct arena *arena, const char *bytes, size_t length,
		      struct git_settings *settings)
{
	struct git_setting current = { .section = "" };
	const char *text = length ? without_nuls(arena, bytes, length) : "";
	const char *at = text_after(text, "\xef\xbb\xbf") ? text + 3 : text;

	while (*(at += strspn(at, " \t\r\n"))) {
		if (*at == '[') {
			take_header(arena, &at, &current);
			continue;
		}
		current.key = take_name(arena, &at);
		at += strspn(at, " \t");
		if (*current.key && *at == '=') {
			at++;
			current.value = take_value(arena, &at);
			VEC_PUSH(arena, settings, current);
		}
		at += strcspn(at, "\n");
	}
}

const char *git_pointer_parse(struct arena *arena, const char *file, const char *text,
			      const char *prefix)
{
	const char *target = text_after(text, prefix);
	size_t length = target ? strlen(target) : 0;

	while (length && (target[length - 1] == '\n' || target[length - 1] == '\r'))
		length--;
	return length ? path_join(arena, path_parent(arena, file),
				  arena_strndup(arena, target, length))
		      : NULL;
}
