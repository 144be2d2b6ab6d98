#include "ns/relay/protocol/dns.h"

#include <string.h>

#include "base/cursor.h"

enum { FLAGS_RESPONSE_AND_OPCODE = 0xf800, ANSWER_SECONDS = 60 };

/* A question comes first, so it has nothing that a compression pointer could refer to. */
static bool parse_name(struct cursor *cursor, struct endpoint *out)
{
	char text[HOST_MAX + 1];
	size_t length = 0;
	bool valid = true;

	for (struct cursor label; (label = cursor_field(cursor, 1)).left;) {
		if (label.left > NS_MAXLABEL || length + label.left >= sizeof text)
			return false;
		valid = valid && !memchr(label.at, '.', label.left);
		memcpy(text + length, label.at, label.left);
		length += label.left;
		text[length++] = '.';
	}
	if (!valid || endpoint_parse_host(text, length, out) || host_is_address(out->host))
		out->host[0] = '\0';
	return true;
}

bool dns_parse_query(const char *packet, size_t length, struct dns_query *out)
{
	struct cursor cursor = { packet, length };
	struct cursor header = cursor_take(&cursor, NS_HFIXEDSZ);

	*out = (struct dns_query){ .packet = packet };
	cursor_take(&header, 2); /* The id. */
	if ((cursor_number(&header, 2) & FLAGS_RESPONSE_AND_OPCODE) ||
	    cursor_number(&header, 2) != 1 || !parse_name(&cursor, &out->name))
		return false;
	out->type = cursor_number(&cursor, 2);
	if (cursor_number(&cursor, 2) != ns_c_in)
		out->type = 0;
	out->question_end = length - cursor.left;
	return !cursor.failed;
}

void dns_add_answer(struct buf *out, const struct dns_query *query, enum dns_status status,
		    const struct address *address)
{
	/* For the question's name, with four bytes of data. */
	static const uint8_t record[] = { 0xc0, NS_HFIXEDSZ, 0, ns_t_a,		0, ns_c_in,
					  0,	0,	     0, ANSWER_SECONDS, 0, 4 };
	const uint8_t *asked = (const uint8_t *)query->packet;
	bool answered = address && query->type == ns_t_a;
	/* An authoritative response that echoes "recursion desired" and offers recursion. */
	const uint8_t header[NS_HFIXEDSZ] = {
		asked[0], asked[1], 0x84 | (asked[2] & 1), (uint8_t)(0x80 | status), 0, 1,
		0,	  answered
	};

	buf_add(out, header, sizeof header);
	buf_add(out, asked + NS_HFIXEDSZ, query->question_end - NS_HFIXEDSZ);
	if (answered) {
		buf_add(out, record, sizeof record);
		buf_add(out, &(uint32_t){ htonl(address_to_v4(address)) }, 4);
	}
}
