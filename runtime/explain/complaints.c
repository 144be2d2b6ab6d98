#include "runtime/explain/complaints.h"

#include "base/text.h"
#include "ns/relay/endpoint.h"

/* Rust's tools, for one, name the file some lines above the cause. */
enum { LINES_ABOVE = 3, LINE_BYTES_MAX = 8192 };

#define SEPARATORS " \t\r\"'`(),;<>="

/* In any case. The first that a line holds counts. */
static const struct phrase {
	char text[40];
	unsigned char kind;
	bool names_host; /* As the next word. */
	uint16_t port;
} phrases[] = {
	{ "read-only file system", COMPLAINT_READ_ONLY },
	{ "resource busy", COMPLAINT_BUSY },
	{ "permission denied", COMPLAINT_PERMISSION },
	{ "no such file or directory", COMPLAINT_MISSING },
	{ "cannot connect to the docker daemon", COMPLAINT_MISSING },
	{ "could not resolve hostname ", COMPLAINT_LOOKUP, true, 22 },
	{ "could not resolve host: ", COMPLAINT_LOOKUP, true },
	{ "unable to resolve host address ", COMPLAINT_LOOKUP, true },
	{ "temporary failure resolving ", COMPLAINT_LOOKUP, true },
	{ "getaddrinfo EAI_AGAIN ", COMPLAINT_LOOKUP, true },
	{ "getaddrinfo ENOTFOUND ", COMPLAINT_LOOKUP, true },
	{ "dial tcp: lookup ", COMPLAINT_LOOKUP, true },
	{ "temporary failure in name resolution", COMPLAINT_LOOKUP },
	{ "network is unreachable", COMPLAINT_LOOKUP },
	{ "connect ENETUNREACH", COMPLAINT_CONNECTION },
	{ "connect ECONNREFUSED", COMPLAINT_CONNECTION },
	{ "connection refused", COMPLAINT_CONNECTION },
	{ "failed to connect to", COMPLAINT_CONNECTION },
};

struct word {
	const char *text;
	size_t offset;
	bool quoted;
};

struct words {
	struct word *items;
	size_t count, capacity;
};

/* Coreutils print typographic quotes, which become plain ones here. */
static char *copy_line(struct arena *arena, const char *text, size_t length)
{
	char *line = arena_alloc(arena, length + 1), *to = line;

	for (size_t at = 0; at < length; at++) {
		bool quote = text_after(text + at, "\u2018") || text_after(text + at, "\u2019");
		*to++ = (char)(quote ? '\'' : text[at]);
		at += quote ? strlen("\u2018") - 1 : 0;
	}
	return line;
}

/* Spaces belong to a word in quotes, and to an absolute path between colons. */
static const char *end_of_word(const char *line, const char *start, bool *quoted)
{
	const char *end = NULL;

	if (start > line && strchr("\"'`", start[-1]) && (start - 1 == line || start[-2] == ' '))
		end = strpbrk(start, start[-1] == '`' ? "`'" : (char[]){ start[-1], 0 });
	*quoted = end;
	if (!end && *start == '/' && start - line >= 2 && text_after(start - 2, ": "))
		end = strstr(start, ": ");
	return end ? end : start + strcspn(start, SEPARATORS);
}

static struct words split(struct arena *arena, const char *line)
{
	struct words words = { 0 };

	for (const char *start = line, *end; *(start += strspn(start, SEPARATORS)); start = end) {
		bool quoted;
		size_t length = (size_t)((end = end_of_word(line, start, &quoted)) - start);
		while (!quoted && length && strchr(":.", start[length - 1]))
			length--;
		if (length)
			VEC_PUSH(arena, &words,
				 { arena_strndup(arena, start, length), (size_t)(start - line),
				   quoted });
	}
	return words;
}

static const char *as_path(const struct word *word)
{
	const char *socket = text_after(word->text, "unix://");

	if (socket || strstr(word->text, "://"))
		return socket;
	return word->quoted || strchr(word->text, '/') ? word->text : NULL;
}

/* Runtimes put their paths after the cause, and perror(3) puts one before. */
static bool add_paths(struct arena *arena, const struct words *words, size_t phrase_at,
		      enum complaint_kind kind, struct complaints *found)
{
	const char *before = NULL;
	size_t count = found->count;

	VEC_EACH(word, words) {
		const char *path = as_path(word);
		if (path && word->offset > phrase_at)
			VEC_PUSH(arena, found, { kind, path });
		/* A path that starts the line is the program's, unless the cause comes next. */
		else if (path && (word->offset || words->count < 2 || word[1].offset >= phrase_at))
			before = path;
	}
	if (found->count == count && before)
		VEC_PUSH(arena, found, { kind, before });
	return found->count > count;
}

static bool is_numeric_host(const char *host)
{
	return host_is_address(host) || host_is_localhost(host);
}

/* "HOST:PORT" or "HOST ... port PORT". Names are left out, since module names look the same. */
static const char *find_endpoint(struct arena *arena, const struct words *words)
{
	struct endpoint found = { 0 }, candidate;
	char text[ENDPOINT_TEXT_SIZE];

	VEC_EACH(word, words) {
		size_t length = strlen(word->text);
		if (!endpoint_parse(word->text, length, &candidate) &&
		    is_numeric_host(candidate.host))
			found = candidate;
		else if (*found.host && text_equal(word[-1].text, "port") &&
			 endpoint_parse_port(word->text, length, &found.port))
			found.port = 0;
		if (found.port)
			return arena_strdup(arena, endpoint_format(&found, text));
	}
	return NULL;
}

static const char *find_host(struct arena *arena, const struct words *words, size_t from,
			     uint16_t port)
{
	struct endpoint endpoint = { .port = port };
	char text[ENDPOINT_TEXT_SIZE];

	VEC_EACH(word, words)
		if (word->offset >= from)
			return endpoint_parse_host(word->text, strlen(word->text), &endpoint)
				       ? NULL
				       : arena_strdup(arena, endpoint_format(&endpoint, text));
	return NULL;
}

/* `lines` has the line itself, and then those above it. */
static void read_line(struct arena *arena, const char *const *lines, struct complaints *found)
{
	const struct phrase *phrase = phrases;
	const char *at;

	while (!(at = strcasestr(*lines, phrase->text)))
		if (++phrase == phrases + ARRAY_COUNT(phrases))
			return;
	struct words words = split(arena, *lines);
	size_t phrase_at = (size_t)(at - *lines);
	if (phrase->kind >= COMPLAINT_LOOKUP) {
		VEC_PUSH(arena, found,
			 { phrase->kind,
			   phrase->names_host
				   ? find_host(arena, &words, phrase_at + strlen(phrase->text),
					       phrase->port)
				   : find_endpoint(arena, &words) });
		return;
	}
	bool starts_line = !words.count || words.items->offset >= phrase_at;
	for (int above = 1; !add_paths(arena, &words, phrase_at, phrase->kind, found) &&
			    starts_line && above <= LINES_ABOVE && lines[above];
	     above++, phrase_at = SIZE_MAX)
		words = split(arena, lines[above]);
}

void complaints_find(struct arena *arena, const char *output, struct complaints *found)
{
	const char *lines[1 + LINES_ABOVE] = { NULL };
	size_t length = strlen(output);

	if (length > COMPLAINTS_OUTPUT_BYTES)
		output += length - COMPLAINTS_OUTPUT_BYTES;
	for (; *output; output += length + !!output[length]) {
		length = strcspn(output, "\n");
		memmove(lines + 1, lines, LINES_ABOVE * sizeof *lines);
		*lines = length > LINE_BYTES_MAX ? "" : copy_line(arena, output, length);
		read_line(arena, lines, found);
	}
}
