/*
 * The head of an HTTP/1 request (RFC 9112). Whatever a server could read differently from us, in
 * the host or in where the request ends, is malformed.
 */
#pragma once

#include "base/buf.h"
#include "base/words.h"
#include "ns/relay/endpoint.h"

/* The spans point into the head. */
struct http_request {
	struct span method, path, version, fields;
	bool is_connect;
	bool is_secure; /* The target is an https URL. */
	/* From the first line, always with a port; and from the Host field. Each may be empty. */
	struct endpoint target, host;
	bool upgrades; /* Another protocol may follow. */
	bool chunked;
	uint64_t content_length;
};

bool http_is_token_char(char byte);

/* `head` ends with its empty line. Returns NULL, or else what is wrong. */
const char *http_parse_request(const char *head, size_t length, struct http_request *out);
/* These take one line of a chunked body, with its end. They return false if it is malformed. */
bool http_parse_chunk_size(const char *line, size_t length, uint64_t *size);
bool http_is_trailer(const char *line, size_t length);

/*
 * Appends the head as `destination` should get it, without the fields that were meant for us.
 * With `proxy_fields`, which are whole lines or none, it has the form for another proxy.
 */
void http_add_request(struct buf *out, const struct http_request *request,
		      const struct endpoint *destination, const char *proxy_fields);
