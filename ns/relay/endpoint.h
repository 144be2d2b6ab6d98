/*
 * A host and a port. Every name that the relay compares, resolves or reports has come through
 * here, so the allowlist and the resolver cannot read one name in two ways.
 */
#pragma once

#include <stddef.h>

#include "base/words.h"
#include "ns/relay/address.h"

enum {
	HOST_MAX = 253,
	ENDPOINT_TEXT_SIZE = HOST_MAX + sizeof ":65535",
	PORT_HTTP = 80,
	PORT_HTTPS = 443,
	PORT_SOCKS = 1080,
};

struct endpoint {
	/* A name in lower case with no final dot, or an address as address_format() has it. */
	char host[HOST_MAX + 1];
	uint16_t port; /* 0 if none was given. */
};

/* The parsers return NULL, or else what is wrong with the text. It need not end in a NUL. */

/* A name, or an address without brackets. Leaves the port alone. */
const char *endpoint_parse_host(const char *text, size_t length, struct endpoint *out);
const char *endpoint_parse_port(const char *text, size_t length, uint16_t *out);
/* HOST or HOST:PORT. An IPv6 address needs brackets if it has a port. */
const char *endpoint_parse(const char *text, size_t length, struct endpoint *out);

/* [SCHEME://][CREDENTIALS@]HOST[:PORT][/...]. The spans point into the text, and may be empty. */
struct url {
	struct span scheme, credentials;
	struct endpoint endpoint; /* Without a port it has the scheme's, if that is known. */
};
const char *endpoint_parse_url(const char *text, struct url *out);

struct endpoint endpoint_from_address(const struct address *address, uint16_t port);
bool endpoint_equal(const struct endpoint *a, const struct endpoint *b);
/* What endpoint_parse() reads back. Returns `text`. */
const char *endpoint_format(const struct endpoint *endpoint, char text[ENDPOINT_TEXT_SIZE]);

/* "localhost", 127.0.0.1 or ::1. */
bool host_is_localhost(const char *host);
/* Whether the host is a name below `domain`, at any depth. */
bool host_is_below(const char *host, const char *domain);
bool host_is_address(const char *host);
/* "localhost", or any loopback address. */
bool host_is_loopback(const char *host);
