#include "ns/relay/endpoint.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"

enum { LABEL_MAX = 63 };

/* Resolvers read "2130706433", "0x7f.1" and "0177.0.0.1" as addresses, each in its own way. */
static bool is_number(const char *label)
{
	const char *hexadecimal = text_after(label, "0x");

	return hexadecimal ? !hexadecimal[strspn(hexadecimal, "0123456789abcdef")]
			   : !label[strspn(label, "0123456789")];
}

static const char *check_name(const char *name)
{
	for (const char *label = name;;) {
		size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyz0123456789-_");
		if (label[length] & 0x80)
			return "write an international name in its xn-- form";
		if (label[length] && label[length] != '.')
			return "a host name has only letters, digits, '-', '_' and dots";
		if (!length)
			return "the host name has an empty part";
		if (length > LABEL_MAX)
			return "a part of the host name is longer than 63 characters";
		if (!label[length])
			return is_number(label) ? "write an address as four decimal numbers" : NULL;
		label += length + 1;
	}
}

const char *endpoint_parse_host(const char *text, size_t length, struct endpoint *out)
{
	struct address address;

	if (length && text[length - 1] == '.')
		length--;
	if (!length)
		return "the host is missing";
	if (length > HOST_MAX)
		return "the host name is longer than 253 characters";
	if (memchr(text, '\0', length))
		return "the host name holds a NUL";
	for (size_t i = 0; i < length; i++)
		out->host[i] = (char)tolower((unsigned char)text[i]);
	out->host[length] = '\0';
	if (!address_parse(out->host, &address))
		return check_name(out->host);
	address_format(&address, out->host);
	return NULL;
}

const char *endpoint_parse_port(const char *text, size_t length, uint16_t *out)
{
	unsigned port = 0;
	size_t used = 0;

	for (; used < length && isdigit((unsigned char)text[used]) && port <= UINT16_MAX; used++)
		port = port * 10 + (unsigned)(text[used] - '0');
	if (used < length || !port || port > UINT16_MAX)
		return "a port is a number from 1 to 65535";
	*out = (uint16_t)port;
	return NULL;
}

const char *endpoint_parse(const char *text, size_t length, struct endpoint *out)
{
	const char *end = text + length, *colon = memrchr(text, ':', length);
	const char *host_end = colon && colon == memchr(text, ':', length) ? colon : end;
	const char *rest = host_end;

	if (length && *text == '[') {
		host_end = memchr(text, ']', length);
		if (!host_end || !memchr(text, ':', (size_t)(host_end - text)))
			return "brackets must enclose an IPv6 address";
		text++;
		rest = host_end + 1;
	}
	out->port = 0;
	const char *problem = endpoint_parse_host(text, (size_t)(host_end - text), out);
	if (problem || rest == end)
		return problem;
	if (*rest != ':')
		return "only a port can follow the address";
	return endpoint_parse_port(rest + 1, (size_t)(end - rest - 1), &out->port);
}

const char *endpoint_parse_url(const char *text, struct url *out)
{
	static const struct {
		char start[12];
		uint16_t port;
	} schemes[] = { { "http://", PORT_HTTP },
			{ "https://", PORT_HTTPS },
			{ "socks", PORT_SOCKS },
			{ "ssh://", 22 },
			{ "git://", 9418 } };
	const char *scheme_end = strstr(text, "://"), *start = scheme_end ? scheme_end + 3 : text;
	const char *end = start + strcspn(start, "/?#");
	const char *at = memrchr(start, '@', (size_t)(end - start)), *host = at ? at + 1 : start;

	out->scheme = (struct span){ text, scheme_end ? (size_t)(scheme_end - text) : 0 };
	out->credentials = (struct span){ start, at ? (size_t)(at - start) : 0 };
	const char *problem = endpoint_parse(host, (size_t)(end - host), &out->endpoint);
	ARRAY_EACH(scheme, schemes)
		if (!problem && !out->endpoint.port && scheme_end &&
		    strncasecmp(text, scheme->start, strlen(scheme->start)) == 0)
			out->endpoint.port = scheme->port;
	return problem;
}

struct endpoint endpoint_from_address(const struct address *address, uint16_t port)
{
	struct endpoint endpoint = { .port = port };

	address_format(address, endpoint.host);
	return endpoint;
}

bool endpoint_equal(const struct endpoint *a, const struct endpoint *b)
{
	return a->port == b->port && text_equal(a->host, b->host);
}

const char *endpoint_format(const struct endpoint *endpoint, char text[ENDPOINT_TEXT_SIZE])
{
	if (!endpoint->port)
		snprintf(text, ENDPOINT_TEXT_SIZE, "%s", endpoint->host);
	else if (strchr(endpoint->host, ':'))
		snprintf(text, ENDPOINT_TEXT_SIZE, "[%.45s]:%u", endpoint->host, endpoint->port);
	else
		snprintf(text, ENDPOINT_TEXT_SIZE, "%s:%u", endpoint->host, endpoint->port);
	return text;
}

bool host_is_localhost(const char *host)
{
	return text_equal(host, "localhost") || text_equal(host, "127.0.0.1") ||
	       text_equal(host, "::1");
}

/* No domain ends in a number, so no address is below one. */
bool host_is_below(const char *host, const char *domain)
{
	size_t length = strlen(host), tail = strlen(domain);

	return length > tail && host[length - tail - 1] == '.' &&
	       text_equal(host + length - tail, domain);
}

bool host_is_address(const char *host)
{
	struct address address;

	return address_parse(host, &address);
}

bool host_is_loopback(const char *host)
{
	struct address address;

	return host_is_localhost(host) ||
	       (address_parse(host, &address) && address_is_v4(&address) &&
		address_classify(&address) == ADDRESS_LOOPBACK);
}
