/* SOCKS5 messages (RFC 1928). The parsers set `used` when the message is whole. */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"
#include "ns/relay/endpoint.h"

enum { SOCKS_VERSION = 5, SOCKS_CONNECT = 1 };
enum socks_method { SOCKS_ANONYMOUS = 0, SOCKS_PASSWORD = 2, SOCKS_NO_METHOD = 0xff };
enum socks_status { SOCKS_OK = 0, SOCKS_FAILURE = 1, SOCKS_NOT_ALLOWED = 2, SOCKS_UNREACHABLE = 4 };

/* Requests and replies have one layout. */
struct socks_message {
	unsigned code; /* A command or a status. */
	struct endpoint endpoint;
};

/* A greeting that does not offer SOCKS_ANONYMOUS counts as malformed. */
enum parsed socks_parse_greeting(const char *bytes, size_t length, size_t *used);
enum parsed socks_parse_message(const char *bytes, size_t length, struct socks_message *out,
				size_t *used);
void socks_add_message(struct buf *out, unsigned code, const struct endpoint *endpoint);
