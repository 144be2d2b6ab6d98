#include "runtime/explain/names.h"

#include "base/text.h"
#include "ns/relay/protocol/dns.h"

enum { RECURSION_DESIRED = 0x01, AUTHENTIC_DATA = 0x20 };

/* One question, no answers, and at most the record of EDNS. */
static bool is_query_header(const unsigned char *header)
{
	return header[2] == RECURSION_DESIRED && !(header[3] & ~AUTHENTIC_DATA) &&
	       memcmp(header + 4, "\0\1\0\0\0\0\0", 7) == 0 && header[11] <= 1;
}

void names_find_queried(struct arena *arena, const unsigned char *bytes, size_t length,
			struct strings *names)
{
	struct dns_query query;

	for (size_t at = 0; at + NS_HFIXEDSZ < length; at++)
		if (is_query_header(bytes + at) &&
		    dns_parse_query((const char *)bytes + at, length - at, &query) &&
		    *query.name.host && (query.type == ns_t_a || query.type == ns_t_aaaa))
			VEC_PUSH(arena, names, arena_strdup(arena, query.name.host));
}

const char *names_without_search_domain(struct arena *arena, const char *name,
					const char *resolv_conf)
{
	char *lines = arena_strdup(arena, resolv_conf);
	size_t length = strlen(name);

	for (char *line; (line = strsep(&lines, "\n"));) {
		const char *word = strsep(&line, " \t");
		struct endpoint domain = { 0 };
		if (!text_equal(word, "search") && !text_equal(word, "domain"))
			continue;
		while ((word = strsep(&line, " \t\r")))
			if (!endpoint_parse_host(word, strlen(word), &domain) &&
			    host_is_below(name, domain.host) &&
			    strlen(name) - strlen(domain.host) - 1 < length)
				length = strlen(name) - strlen(domain.host) - 1;
	}
	return arena_strndup(arena, name, length);
}
