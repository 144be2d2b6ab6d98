#include "ns/relay/server/dial.h"

#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fd.h"
#include "ns/relay/porter.h"
#include "ns/relay/server/lookup.h"
#include "ns/relay/server/report.h"
#include "ns/relay/server/side.h"

enum {
	PATIENCE_S = 30, /* For each of the lookup, the last address, and the proxy's answer. */
	NEXT_ADDRESS_S = 3,
	PROXIED_LOOKUP_S = 2,
	KEEPALIVE_S = 60,
	ANSWER_BYTES_MAX = 32 * 1024,
};

struct dial {
	struct server *server;
	struct dial_request request;
	dial_callback *done;
	void *context;

	void (*on_timer)(struct dial *dial);
	struct event timer;
	struct lookup *lookup;
	struct addresses addresses;
	size_t tried;
	int error; /* Of the last address that was tried. */
	struct side socket;
	struct handshake handshake;
	struct buf answer;
};

static void timer_ready(int fd, short what, void *context)
{
	struct dial *dial = context;

	(void)fd, (void)what;
	dial->on_timer(dial);
}

static void after(struct dial *dial, int seconds, void (*action)(struct dial *dial))
{
	dial->on_timer = action;
	event_add(&dial->timer, &(struct timeval){ .tv_sec = seconds });
}

static void stop_lookup(struct dial *dial)
{
	if (dial->lookup)
		lookup_cancel(dial->lookup);
	dial->lookup = NULL;
}

void dial_cancel(struct dial *dial)
{
	stop_lookup(dial);
	event_del(&dial->timer);
	side_close(&dial->socket);
	buf_free(&dial->answer);
	free(dial);
}

static void conclude(struct dial *dial, const struct dial_result *result)
{
	dial->done(dial->context, result);
	dial_cancel(dial);
}

static void succeed(struct dial *dial, struct cursor early)
{
	side_watch(&dial->socket, NULL, 0, NULL, NULL);
	conclude(dial, &(struct dial_result){ .fd = fd_take(&dial->socket.fd), .early = early });
}

static void give_up(struct dial *dial, const char *problem)
{
	const struct upstream *upstream = dial->request.upstream;
	char proxy[ENDPOINT_TEXT_SIZE], text[2 * ENDPOINT_TEXT_SIZE];

	if (upstream) {
		snprintf(text, sizeof text, "the host's proxy %s: %s",
			 endpoint_format(&upstream->endpoint, proxy), problem);
		problem = text;
	}
	/* A loopback port with no server on it is plain to the client, and often polled. */
	if (!host_is_loopback(dial->request.destination.host))
		report_failure(dial->server, &dial->request.destination, problem);
	conclude(dial, &(struct dial_result){ .fd = -1, .problem = problem });
}

static void time_out(struct dial *dial)
{
	give_up(dial, dial->lookup ? "the name's lookup timed out" : strerror(ETIMEDOUT));
}

static void handshake_ready(int fd, short what, void *context)
{
	struct dial *dial = context;
	char problem[sizeof "it refused with code 4294967295"];

	(void)fd;
	if (what & EV_READ)
		side_read(&dial->socket, ANSWER_BYTES_MAX, &dial->answer);

	struct cursor input = { buf_text(&dial->answer), dial->answer.length };
	enum parsed parsed = handshake_continue(&dial->handshake, &input, &dial->socket.queue);
	if (parsed == PARSED_WHOLE) {
		succeed(dial, input);
	} else if (parsed == PARSED_MALFORMED && dial->handshake.status) {
		snprintf(problem, sizeof problem, "it refused with code %u",
			 dial->handshake.status);
		give_up(dial, problem);
	} else if (parsed == PARSED_MALFORMED || dial->socket.ended ||
		   input.left > ANSWER_BYTES_MAX) {
		give_up(dial, "it gave no valid answer");
	} else {
		side_consume(&dial->answer, dial->answer.length - input.left);
		side_flush(&dial->socket);
		side_watch(&dial->socket, dial->server->base,
			   dial->socket.queue.length ? EV_READ | EV_WRITE : EV_READ,
			   handshake_ready, dial);
	}
}

static void try_next_address(struct dial *dial);

static void connect_ready(int fd, short what, void *context)
{
	struct dial *dial = context;
	int error = 0;

	(void)what;
	getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof error });
	if (error) {
		dial->error = error;
		try_next_address(dial);
	} else if (dial->request.upstream && !dial->request.no_tunnel) {
		after(dial, PATIENCE_S, time_out);
		handshake_ready(fd, 0, dial);
	} else {
		succeed(dial, (struct cursor){ "" });
	}
}

static int start_connecting(const struct dial *dial, const struct address *address)
{
	const struct dial_request *request = &dial->request;
	uint16_t port =
		request->upstream ? request->upstream->endpoint.port : request->destination.port;
	union socket_address name;
	socklen_t size = address_to_socket(address, port, &name);
	AUTO_FD int fd =
		request->inward
			? porter_socket(dial->server->sockets->porter, name.any.sa_family)
			: socket(name.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	/* The client's keepalives end at the relay, so it has to find dead servers by itself. */
	if (fd < 0 || setsockopt(fd, SOL_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int)) < 0 ||
	    setsockopt(fd, SOL_TCP, TCP_KEEPIDLE, &(int){ KEEPALIVE_S }, sizeof(int)) < 0 ||
	    (connect(fd, &name.any, size) < 0 && errno != EINPROGRESS))
		return -1;
	return fd_take(&fd);
}

static void try_next_address(struct dial *dial)
{
	side_close(&dial->socket);
	while (dial->tried < dial->addresses.count) {
		dial->socket.fd = start_connecting(dial, &dial->addresses.items[dial->tried++]);
		if (dial->socket.fd < 0) {
			/* A missing route for IPv6 says less than what IPv4 has met. */
			dial->error = dial->error ? dial->error : errno;
			continue;
		}
		bool is_last = dial->tried == dial->addresses.count;
		dial->error = ETIMEDOUT;
		after(dial, is_last ? PATIENCE_S : NEXT_ADDRESS_S,
		      is_last ? time_out : try_next_address);
		side_watch(&dial->socket, dial->server->base, EV_WRITE, connect_ready, dial);
		return;
	}
	give_up(dial, strerror(dial->error));
}

static void connect_to_found(void *context, const struct addresses *found, const char *problem)
{
	struct dial *dial = context;

	dial->lookup = NULL;
	dial->addresses = *found;
	if (problem)
		give_up(dial, problem);
	else
		try_next_address(dial);
}

static void find_upstream(struct dial *dial)
{
	stop_lookup(dial);
	after(dial, PATIENCE_S, time_out);
	dial->lookup = lookup_start(dial->server, &dial->request.upstream->endpoint,
				    connect_to_found, dial);
}

static void refuse(struct dial *dial, const struct address *address)
{
	struct endpoint missing = endpoint_from_address(address, dial->request.destination.port);
	char problem[sizeof missing.host + 64];

	snprintf(problem, sizeof problem, "it resolves to the %s address %s",
		 address_kind_name(address_classify(address)), missing.host);
	report_refusal(dial->server, &dial->request.destination, &missing, problem);
	conclude(dial, &(struct dial_result){ .fd = -1, .refused = true, .problem = problem });
}

static void check_found(void *context, const struct addresses *found, const char *problem)
{
	struct dial *dial = context;
	const struct dial_request *request = &dial->request;
	struct addresses admitted = { 0 };
	const struct address *barred = NULL;

	dial->lookup = NULL;
	for (const struct address *address = found->items; address < found->items + found->count;
	     address++) {
		if (request->inward || allowlist_admits(&dial->server->plan->allowed, address,
							request->destination.port))
			admitted.items[admitted.count++] = *address;
		else if (!barred)
			barred = address;
	}
	/* A proxy picks an address by itself, and may know names that our resolver does not. */
	if (barred && (request->upstream || !admitted.count))
		refuse(dial, barred);
	else if (request->upstream)
		find_upstream(dial);
	else
		connect_to_found(dial, &admitted, problem);
}

/* Where a proxy is the only way out, outside names often get no answer at all. */
static void do_without_lookup(struct dial *dial)
{
	dial->server->resolver_is_silent = true;
	find_upstream(dial);
}

struct dial *dial_start(struct server *server, const struct dial_request *request,
			dial_callback *done, void *context)
{
	struct dial *dial = memory_resize(NULL, sizeof *dial);

	*dial = (struct dial){ server,
			       *request,
			       done,
			       context,
			       .socket.fd = -1,
			       .handshake = { request->upstream, &dial->request.destination } };
	event_assign(&dial->timer, server->base, -1, 0, timer_ready, dial);
	if (!request->upstream)
		after(dial, PATIENCE_S, time_out);
	else
		after(dial, server->resolver_is_silent ? 0 : PROXIED_LOOKUP_S, do_without_lookup);
	dial->lookup = lookup_start(server, &request->destination, check_found, dial);
	return dial;
}
