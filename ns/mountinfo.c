#include "ns/mountinfo.h"

#include <string.h>

#include "base/array.h"

/* In place. The kernel writes a space, tab, newline or backslash as three octal digits. */
static const char *unescape(char *field)
{
	char *end = field;

	for (const char *at = field; *at; at++) {
		bool escaped = at[0] == '\\' && strspn(at + 1, "01234567") >= 3;
		*end++ = (char)(escaped ? (at[1] & 7) << 6 | (at[2] & 7) << 3 | (at[3] & 7) : *at);
		at += escaped ? 3 : 0;
	}
	*end = '\0';
	return field;
}

bool mountinfo_next(char **table, struct mountinfo_line *line)
{
	enum { DEVICE = 2, ROOT, PATH, FIELDS };
	char *fields[FIELDS], *rest = strsep(table, "\n");

	ARRAY_EACH(field, fields)
		*field = strsep(&rest, " ");
	if (rest)
		*line = (struct mountinfo_line){ fields[DEVICE], unescape(fields[PATH]),
						 unescape(fields[ROOT]), strstr(rest, " - proc ") };
	return rest;
}
