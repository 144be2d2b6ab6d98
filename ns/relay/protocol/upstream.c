#include "ns/relay/protocol/upstream.h"

#include <ctype.h>
#include <sodium/utils.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/text.h"
#include "ns/relay/protocol/socks.h"

enum { SOCKS_CREDENTIAL_MAX = 255, PASSWORD_VERSION = 1 };

static const char *percent_decode(struct arena *arena, const char *text, const char *end)
{
	char *decoded = arena_alloc(arena, (size_t)(end - text) + 1);

	for (char *out = decoded; text < end; text++, out++) {
		if (*text == '%' && end - text > 2 &&
		    sodium_hex2bin((unsigned char *)out, 1, text + 1, 2, NULL, NULL, NULL) == 0)
			text += 2;
		else
			*out = *text;
	}
	return decoded;
}

static void parse_credentials(struct arena *arena, const char *text, const char *end,
			      struct upstream *upstream)
{
	const char *colon = memchr(text, ':', (size_t)(end - text));

	upstream->user = percent_decode(arena, text, colon ? colon : end);
	upstream->password = percent_decode(arena, colon ? colon + 1 : end, end);

	const char *pair = arena_printf(arena, "%s:%s", upstream->user, upstream->password);
	size_t size = sodium_base64_encoded_len(strlen(pair), sodium_base64_VARIANT_ORIGINAL);
	const char *encoded = sodium_bin2base64(arena_alloc(arena, size), size, (const void *)pair,
						strlen(pair), sodium_base64_VARIANT_ORIGINAL);
	upstream->fields = arena_printf(arena, "Proxy-Authorization: Basic %s\r\n", encoded);
}

static const char *parse_url(struct arena *arena, const char *text, struct upstream *upstream)
{
	static const char socks_schemes[][sizeof "socks5h://"] = { "socks://", "socks5://",
								   "socks5h://" };
	struct url url;
	const char *problem = endpoint_parse_url(text, &url);

	if (problem)
		return problem;
	ARRAY_EACH(scheme, socks_schemes)
		upstream->is_socks |= strncasecmp(text, *scheme, strlen(*scheme)) == 0;
	if (url.scheme.length && !upstream->is_socks && strncasecmp(text, "http://", 7) != 0)
		return "only http:// and socks5:// proxies can be used";
	upstream->endpoint = url.endpoint;
	if (!url.credentials.length)
		return NULL;
	parse_credentials(arena, url.credentials.text,
			  url.credentials.text + url.credentials.length, upstream);
	if (upstream->is_socks && (strlen(upstream->user) > SOCKS_CREDENTIAL_MAX ||
				   strlen(upstream->password) > SOCKS_CREDENTIAL_MAX))
		return "the user name or password is too long for SOCKS";
	return NULL;
}

const struct upstream *upstream_parse(struct arena *arena, const char *url, struct error *err)
{
	struct upstream *upstream = arena_alloc(arena, sizeof *upstream);

	upstream->fields = "";
	const char *problem = parse_url(arena, url, upstream);
	if (problem) {
		error_add(err, 0, "%s", problem);
		return NULL;
	}
	if (!upstream->endpoint.port)
		upstream->endpoint.port = PORT_HTTP;
	return upstream;
}

static bool range_has(const char *range, const char *slash, const char *host)
{
	struct endpoint first;
	struct address network, address;

	if (endpoint_parse_host(range, (size_t)(slash - range), &first) ||
	    !address_parse(first.host, &network) || !address_parse(host, &address) ||
	    !isdigit((unsigned char)slash[1]))
		return false;
	unsigned long bits = strtoul(slash + 1, NULL, 10),
		      skipped = address_is_v4(&network) ? 96 : 0;
	return bits <= 128 - skipped &&
	       address_within(&address, &network, (unsigned)(bits + skipped));
}

/* An entry of no_proxy is "*", a range, or a host with the names below it and perhaps a port. */
static bool is_excepted(const char *entry, size_t length, const struct endpoint *destination)
{
	const char *slash = memchr(entry, '/', length);
	size_t prefix = strspn(entry, "*.");
	struct endpoint excepted;

	if (length == 1 && *entry == '*')
		return true;
	if (slash)
		return range_has(entry, slash, destination->host);
	return !endpoint_parse(entry + prefix, length - prefix, &excepted) &&
	       (!excepted.port || excepted.port == destination->port) &&
	       (text_equal(destination->host, excepted.host) ||
		host_is_below(destination->host, excepted.host));
}

const struct upstream *upstream_choose(const struct upstreams *upstreams,
				       const struct endpoint *destination, bool is_plain_http)
{
	const char *rest = upstreams->exceptions;

	if (host_is_loopback(destination->host))
		return NULL;
	for (struct span entry; rest && span_next(&rest, ", \t", &entry);)
		if (is_excepted(entry.text, entry.length, destination))
			return NULL;
	return is_plain_http ? upstreams->plain : upstreams->other;
}

static enum parsed continue_http(struct handshake *handshake, struct cursor *input, struct buf *out)
{
	char text[ENDPOINT_TEXT_SIZE];

	if (handshake->stage == SENT_NOTHING) {
		endpoint_format(handshake->destination, text);
		buf_printf(out, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", text, text,
			   handshake->upstream->fields);
		handshake->stage = SENT_REQUEST;
		return PARSED_PARTLY;
	}
	const char *end = memmem(input->at, input->left, "\n\r\n", 3);
	const char *bare_end = memmem(input->at, input->left, "\n\n", 2);
	end = bare_end && (!end || bare_end < end) ? bare_end + 2 : end ? end + 3 : NULL;
	if (!end)
		return PARSED_PARTLY;

	struct cursor head = cursor_take(input, (size_t)(end - input->at));
	if (head.left < sizeof "HTTP/1.1 200" || memcmp(head.at, "HTTP/1.", 7) != 0)
		return PARSED_MALFORMED;
	for (const char *digit = head.at + 9;
	     digit < head.at + 12 && isdigit((unsigned char)*digit); digit++)
		handshake->status = handshake->status * 10 + (unsigned)(*digit - '0');
	return handshake->status / 100 == 2 ? PARSED_WHOLE : PARSED_MALFORMED;
}

static void add_credential(struct buf *out, const char *text)
{
	buf_add_char(out, (char)strlen(text));
	buf_add_text(out, text);
}

/* The answers to the greeting and to the password (RFC 1929) are a version and a code. */
static enum parsed log_in_to_socks(struct handshake *handshake, struct cursor *input,
				   struct buf *out)
{
	const struct upstream *upstream = handshake->upstream;

	if (input->left < 2)
		return PARSED_PARTLY;
	handshake->status = cursor_number(input, 2) & 0xff;
	if (handshake->status == SOCKS_OK) {
		socks_add_message(out, SOCKS_CONNECT, handshake->destination);
		handshake->stage = SENT_REQUEST;
	} else if (handshake->stage == SENT_GREETING && handshake->status == SOCKS_PASSWORD &&
		   upstream->user) {
		buf_add_char(out, PASSWORD_VERSION);
		add_credential(out, upstream->user);
		add_credential(out, upstream->password);
		handshake->stage = SENT_PASSWORD;
	} else {
		return PARSED_MALFORMED;
	}
	return PARSED_PARTLY;
}

static enum parsed continue_socks(struct handshake *handshake, struct cursor *input,
				  struct buf *out)
{
	struct socks_message reply;
	size_t used = 0;

	if (handshake->stage == SENT_NOTHING) {
		uint8_t count = handshake->upstream->user ? 2 : 1;
		buf_add(out, (uint8_t[]){ SOCKS_VERSION, count, SOCKS_ANONYMOUS, SOCKS_PASSWORD },
			2U + count);
		handshake->stage = SENT_GREETING;
		return PARSED_PARTLY;
	}
	if (handshake->stage != SENT_REQUEST)
		return log_in_to_socks(handshake, input, out);

	enum parsed parsed = socks_parse_message(input->at, input->left, &reply, &used);
	if (parsed != PARSED_WHOLE)
		return parsed;
	cursor_take(input, used);
	handshake->status = reply.code;
	return reply.code == SOCKS_OK ? PARSED_WHOLE : PARSED_MALFORMED;
}

enum parsed handshake_continue(struct handshake *handshake, struct cursor *input, struct buf *out)
{
	return handshake->upstream->is_socks ? continue_socks(handshake, input, out)
					     : continue_http(handshake, input, out);
}
