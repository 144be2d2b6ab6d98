/* The server's side of DNS (RFC 1035), as far as a stub with only IPv4 addresses needs it. */
#pragma once

#include <arpa/nameser.h>

#include "base/buf.h"
#include "ns/relay/endpoint.h"

enum dns_status { DNS_OK = 0, DNS_SERVER_FAILURE = 2, DNS_NO_SUCH_NAME = 3 };

struct dns_query {
	struct endpoint name; /* The host is empty unless the question has a valid host name. */
	unsigned type; /* Such as ns_t_a. 0 for a class other than the internet's. */
	const char *packet;
	size_t question_end;
};

/* False for anything but a query with one question. `out` points into `packet`. */
bool dns_parse_query(const char *packet, size_t length, struct dns_query *out);
/* `address` is IPv4 or NULL, and is left out unless the query asks for one. */
void dns_add_answer(struct buf *out, const struct dns_query *query, enum dns_status status,
		    const struct address *address);
