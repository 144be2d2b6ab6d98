#include <criterion/criterion.h>
#include <sys/param.h>

#include "base/array.h"
#include "base/text.h"
#include "ns/relay/protocol/dns.h"
#include "ns/relay/protocol/inspect.h"
#include "ns/relay/protocol/socks.h"
#include "ns/relay/protocol/upstream.h"

#define BYTES(literal) literal, sizeof(literal) - 1

/* The names found in a stream that arrives `step` bytes at a time, then how it ends. */
static const char *follow(struct arena *arena, const char *bytes, size_t length, size_t step)
{
	AUTO_BUF struct buf seen = { 0 };
	struct inspector inspector = { 0 };
	struct finding finding = { FOUND_DATA };

	for (size_t used = 0, arrived = 0; used < length && finding.kind != FOUND_MALFORMED;) {
		bool wants_more =
			finding.kind == FOUND_INCOMPLETE || finding.kind == FOUND_HARMLESS;
		if (wants_more && arrived == length)
			break;
		if (wants_more || used == arrived)
			arrived = MIN(length, arrived + step);
		inspect(&inspector, bytes + used, arrived - used, &finding);
		used += finding.length;
		if (finding.kind == FOUND_HELLO)
			buf_printf(&seen, "tls=%s ", finding.server_name.host);
		if (finding.kind == FOUND_REQUEST)
			buf_printf(&seen, "%s>%s ", finding.request.target.host,
				   finding.request.host.host);
	}
	return arena_printf(arena, "%s%s", buf_text(&seen),
			    finding.kind == FOUND_MALFORMED    ? "malformed"
			    : finding.kind == FOUND_INCOMPLETE ? "held"
							       : "passed");
}

static void expect_stream(const char *bytes, size_t length, const char *expected)
{
	static const size_t steps[] = { 1, 2, 3, 7, 1000, 1 << 20 };
	AUTO_ARENA struct arena arena = { 0 };

	ARRAY_EACH(step, steps)
		cr_expect_str_eq(follow(&arena, bytes, length, *step), expected,
				 "%.80s in steps of %zu: %s", bytes, *step,
				 follow(&arena, bytes, length, *step));
}

Test(relay_protocol, every_request_of_a_connection_is_seen)
{
	static const char *const cases[][2] = {
		{ "GET / HTTP/1.1\r\nhOsT:  A.org.:80 \r\n\r\n", ">a.org passed" },
		{ "\r\n GET / HTTP/1.0\nHost: a\n\n\r\nGET http://b?q HTTP/1.1\r\nHost: c\r\n\r\n",
		  ">a b>c passed" },
		{ "PUT / HTTP/1.1\r\nContent-Length: 11\r\n\r\nHost: x\r\n\r\nGET / HTTP/1.1\r\nHost: b\r\n\r\n",
		  "> >b passed" },
		{ "PUT / HTTP/1.1\r\nTransfer-Encoding: Chunked\r\n\r\nA;x=y\r\n0123456789\r\n0\r\nSum: 1\r\n\r\n"
		  "GET / HTTP/1.1\r\nHost: b\r\n\r\n",
		  "> >b passed" },
		{ "GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n\x81\x01x", "> passed" },
		{ "GET / HTTP/1.1\r\nUpgrade: h2c\r\n\r\nGET / HTTP/1.1\r\nHost: b\r\n\r\n",
		  "> >b passed" },
		{ "GET / HTTP/1.1\r\n\r\n\x81\x01x", "> malformed" },
		{ "GET / HTTP/1.1\r\nHost: a\r\n", "held" },
	};

	ARRAY_EACH(row, cases)
		expect_stream((*row)[0], strlen((*row)[0]), (*row)[1]);
}

Test(relay_protocol, other_protocols_are_never_held)
{
	static const char *const cases[] = { "hello",
					     "GET key",
					     "PING\r\n",
					     "SSH-2.0-x y\r\n",
					     "*1\r\n",
					     "{\"a\": 1}",
					     "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
					     "\x16\x01" };

	ARRAY_EACH(text, cases)
		expect_stream(*text, strlen(*text), "passed");
	expect_stream(BYTES("\x16\x03\0\0\0\0\0\0"), "passed");
}

Test(relay_protocol, ambiguous_requests_are_malformed)
{
	static const char *const heads[] = {
		"GET  / HTTP/1.1",
		"GET\t/\tHTTP/1.1",
		"GET / HTTP/1.2",
		"GET / HTTP/1.1 ",
		"GET http://a@b/ HTTP/1.1",
		"GET http://a\\@b/ HTTP/1.1",
		"GET ftp://a/ HTTP/1.1",
		"CONNECT a HTTP/1.1",
		"GET / HTTP/1.1\r\nHost: a\r\nHost: b",
		"GET / HTTP/1.1\r\nHost : b",
		"GET / HTTP/1.1\r\nHost: a\r\n b",
		"GET / HTTP/1.1\r\nX: y\rHost: b",
		"GET / HTTP/1.1\r\nHost: a, b",
		"PUT / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked",
		"PUT / HTTP/1.1\r\nContent-Length: +1",
		"PUT / HTTP/1.1\r\nContent-Length: 18446744073709551615",
		"PUT / HTTP/1.1\r\nTransfer-Encoding: identity",
		"PUT / HTTP/1.0\r\nTransfer-Encoding: chunked",
	};
	static const char *const bodies[] = { "1\nx\r\n",
					      "1\r\nxy\r\n",
					      "0x1\r\n",
					      "-1\r\n",
					      "ffffffffffffffff\r\n",
					      "0\r\n\n",
					      "0\r\nGET / HTTP/1.1\r\n" };
	AUTO_ARENA struct arena arena = { 0 };

	ARRAY_EACH(head, heads)
		expect_stream(arena_printf(&arena, "%s\r\n\r\n", *head), strlen(*head) + 4,
			      "malformed");
	ARRAY_EACH(body, bodies) {
		const char *text = arena_printf(
			&arena, "PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n%s", *body);
		expect_stream(text, strlen(text), "> malformed");
	}
}

Test(relay_protocol, a_head_has_a_limit_and_other_data_has_none)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *format[][2] = { { "GET / HTTP/1.1\r\nX: ", "malformed" },
				    { "GET /", "malformed" },
				    { "say ", "passed" } };

	ARRAY_EACH(row, format) {
		const char *text = arena_printf(&arena, "%s%0*d", (*row)[0], INSPECT_HEAD_MAX, 0);
		expect_stream(text, strlen(text), (*row)[1]);
	}
	const char *largest =
		arena_printf(&arena, "GET / HTTP/1.1\r\nX: %0*d\r\n\r\n", INSPECT_HEAD_MAX - 23, 0);
	expect_stream(largest, INSPECT_HEAD_MAX, "> passed");
}

Test(relay_protocol, requests_are_rewritten_for_their_next_hop)
{
	AUTO_BUF struct buf out = { 0 };
	struct http_request request;

	cr_assert_null(http_parse_request(
		BYTES("GET http://A.org:81?q HTTP/1.1\nproxy-authorization: x\nAccept: */*\n\n"),
		&request));
	http_add_request(&out, &request, &request.target, NULL);
	http_add_request(&out, &request, &request.target, "Key: 1\r\n");
	cr_expect_str_eq(
		out.data,
		"GET /?q HTTP/1.1\r\nHost: a.org:81\r\nAccept: */*\r\n\r\n"
		"GET http://a.org:81/?q HTTP/1.1\r\nHost: a.org:81\r\nAccept: */*\r\nKey: 1\r\n\r\n");
}

static void add_field(struct buf *out, const void *bytes, size_t length)
{
	buf_add(out, &(uint16_t){ htons((uint16_t)length) }, 2);
	buf_add(out, bytes, length);
}

static void expect_hello(const char *extensions, size_t length, size_t record_bytes,
			 const char *expected)
{
	AUTO_BUF struct buf body = { 0 };
	AUTO_BUF struct buf message = { 0 };
	AUTO_BUF struct buf records = { 0 };

	buf_add(&body, (char[2 + 32]){ 3, 3 }, 2 + 32);
	buf_add(&body, BYTES("\0\0\2\x13\1\1\0"));
	add_field(&body, extensions, length);
	buf_add(&message, BYTES("\1\0"));
	add_field(&message, body.data, body.length);
	for (size_t at = 0; at < message.length; at += record_bytes) {
		buf_add(&records, BYTES("\x16\3\1"));
		add_field(&records, message.data + at, MIN(record_bytes, message.length - at));
	}
	expect_stream(records.data, records.length, expected);
	if (text_after(expected, "tls="))
		expect_stream(records.data, records.length - 1, "held");
}

#define SERVER_NAME(five_bytes) "\0\0\0\12\0\10\0\0\5" five_bytes

Test(relay_protocol, the_server_name_is_found_however_the_hello_is_cut)
{
	for (size_t record_bytes = 2; record_bytes < 80; record_bytes++)
		expect_hello(BYTES("\0\27\0\0" SERVER_NAME("A.org")), record_bytes,
			     "tls=a.org passed");
	expect_hello(BYTES("\0\27\0\0"), 999, "tls= passed");
	expect_hello(BYTES(SERVER_NAME("a\0org")), 999, "malformed");
	expect_hello(BYTES(SERVER_NAME("a.org") SERVER_NAME("b.org")), 999, "malformed");
	expect_hello(BYTES("\0\0\0\12\0\10\0\0\1a\0\0\1b"), 999, "malformed");
	expect_hello(BYTES("\0\27\0\1"), 999, "malformed");
	expect_stream(BYTES("\x15\3\1\0\2\1\0\x16\3\1"), "malformed");
	expect_stream(BYTES("\x16\3\1\0\0\x16\3\1"), "malformed");
}

#define QUERY_HEADER "\x12\x34\1\0\0\1\0\0\0\0\0\0"

Test(relay_protocol, dns_queries)
{
	AUTO_BUF struct buf out = { 0 };
	struct address address = address_from_v4(0x01020304);
	struct dns_query query;

	cr_assert(dns_parse_query(BYTES(QUERY_HEADER "\1A\3org\0\0\1\0\1extra"), &query));
	cr_expect_str_eq(query.name.host, "a.org");
	dns_add_answer(&out, &query, DNS_OK, &address);
	cr_expect_eq(out.length, 39);
	cr_expect_arr_eq(
		out.data,
		"\x12\x34\x85\x80\0\1\0\1\0\0\0\0\1A\3org\0\0\1\0\1\xc0\14\0\1\0\1\0\0\0\74\0\4\1\2\3\4",
		39);

	cr_expect(dns_parse_query(BYTES(QUERY_HEADER "\1a\0\0\34\0\1"), &query) &&
		  query.type != ns_t_a);
	cr_expect(dns_parse_query(BYTES(QUERY_HEADER "\5a.org\0\0\1\0\1"), &query) &&
		  !query.name.host[0]);
	cr_expect(dns_parse_query(BYTES(QUERY_HEADER "\2a\0\3org\0\0\1\0\1"), &query) &&
		  !query.name.host[0]);
	cr_expect(!dns_parse_query(BYTES(QUERY_HEADER "\xc0\14\0\1\0\1"), &query));
	cr_expect(!dns_parse_query(BYTES(QUERY_HEADER "\1a\0\0\1\0"), &query));
	cr_expect(!dns_parse_query(out.data, out.length, &query));
}

Test(relay_protocol, socks_messages_read_back)
{
	static const struct endpoint endpoints[] = { { "a.org", 443 },
						     { "1.2.3.4", 1 },
						     { "2001:db8::1", 65535 } };
	struct socks_message message;
	size_t used;

	ARRAY_EACH(endpoint, endpoints) {
		AUTO_BUF struct buf out = { 0 };
		socks_add_message(&out, SOCKS_CONNECT, endpoint);
		for (size_t length = 0; length < out.length; length++)
			cr_expect_eq(socks_parse_message(out.data, length, &message, &used),
				     PARSED_PARTLY);
		cr_assert_eq(socks_parse_message(out.data, out.length + 1, &message, &used),
			     PARSED_WHOLE);
		cr_expect(used == out.length && endpoint_equal(&message.endpoint, endpoint));
	}
	cr_expect_eq(socks_parse_message(BYTES("\5\1\0\3\7b\0.a.org\0\1"), &message, &used),
		     PARSED_MALFORMED);
	cr_expect_eq(socks_parse_greeting(BYTES("\5\2\2\0"), &used), PARSED_WHOLE);
	cr_expect_eq(socks_parse_greeting(BYTES("\5\1\2"), &used), PARSED_MALFORMED);
}

Test(relay_protocol, a_tunnel_starts_right_after_the_upstream_answer)
{
	AUTO_BUF struct buf out = { 0 };
	const struct upstream upstream = { .fields = "" };
	const struct endpoint destination = { "a.org", 22 };
	struct handshake handshake = { &upstream, &destination };
	struct cursor input = { "" };

	cr_expect_eq(handshake_continue(&handshake, &input, &out), PARSED_PARTLY);
	cr_expect_str_eq(out.data, "CONNECT a.org:22 HTTP/1.1\r\nHost: a.org:22\r\n\r\n");
	struct handshake refused = handshake;
	input = (struct cursor){ BYTES("HTTP/1.0 200 OK\r\nVia: x\r\n\r\nSSH\n\n") };
	cr_expect_eq(handshake_continue(&handshake, &input, &out), PARSED_WHOLE);
	cr_expect_str_eq(input.at, "SSH\n\n");
	input = (struct cursor){ BYTES("HTTP/1.1 407 Who\r\n\r\n") };
	cr_expect(handshake_continue(&refused, &input, &out) == PARSED_MALFORMED &&
		  refused.status == 407);
}
