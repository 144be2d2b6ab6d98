/* The proxies through which the host reaches the network, and how to ask one for a tunnel. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/cursor.h"
#include "base/error.h"
#include "ns/relay/endpoint.h"

struct upstream {
	struct endpoint endpoint;
	bool is_socks;
	const char *user, *password; /* Both NULL, or neither. */
	const char *fields; /* What an HTTP request to it needs, as whole lines. */
};

/* Each member may be NULL. */
struct upstreams {
	const struct upstream *plain; /* For HTTP in the clear. */
	const struct upstream *other;
	const char *exceptions; /* As in no_proxy. */
};

/* [SCHEME://][USER[:PASSWORD]@]HOST[:PORT]. An error never quotes it. Returns NULL on failure. */
const struct upstream *upstream_parse(struct arena *arena, const char *url, struct error *err);
/* NULL if the destination is reached directly. */
const struct upstream *upstream_choose(const struct upstreams *upstreams,
				       const struct endpoint *destination, bool is_plain_http);

/* Set the first two members, and zero the rest. */
struct handshake {
	const struct upstream *upstream;
	const struct endpoint *destination;
	enum { SENT_NOTHING, SENT_GREETING, SENT_PASSWORD, SENT_REQUEST } stage;
	unsigned status; /* The proxy's own code, once it has refused. */
};

/*
 * Consumes the proxy's answer from `input`, and appends what to send it next to `out`. Once the
 * result is PARSED_WHOLE, the rest of the input comes from the destination.
 */
enum parsed handshake_continue(struct handshake *handshake, struct cursor *input, struct buf *out);
