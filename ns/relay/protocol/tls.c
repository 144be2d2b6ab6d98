#include "ns/relay/protocol/tls.h"

#include "base/buf.h"

enum {
	RECORD_ALERT = 21,
	RECORD_HANDSHAKE = 22,
	MAJOR_VERSION = 3,
	CLIENT_HELLO = 1,
	ALERT_WARNING = 1,
	EXTENSION_SERVER_NAME = 0,
	RECORDS_MAX = 64,
};

enum tls_start tls_recognize(const char *bytes, size_t length)
{
	/* Some servers skip a warning and read the hello after it, so that counts as TLS too. */
	_Static_assert(CLIENT_HELLO == ALERT_WARNING, "one test serves for both");

	if ((length > 0 && bytes[0] != RECORD_HANDSHAKE && bytes[0] != RECORD_ALERT) ||
	    (length > 1 && bytes[1] != MAJOR_VERSION))
		return TLS_IS_NOT;
	if (length <= 5)
		return TLS_MAY_BE;
	/* Others skip an empty record. With a zero third byte it is a little-endian length. */
	bool is_empty = bytes[2] && !bytes[3] && !bytes[4];
	return is_empty || bytes[5] == CLIENT_HELLO ? TLS_IS : TLS_IS_NOT;
}

/* With two names, we and the server might each pick another. */
static bool parse_server_name(struct cursor extension, struct endpoint *name)
{
	struct cursor list = cursor_field(&extension, 2);
	bool is_host_name = cursor_number(&list, 1) == 0;
	struct cursor text = cursor_field(&list, 2);

	return is_host_name && !list.failed && !list.left && !extension.left && !name->host[0] &&
	       !endpoint_parse_host(text.at, text.left, name);
}

static bool parse_body(struct cursor hello, struct endpoint *name)
{
	cursor_take(&hello, 2 + 32); /* The version and the random bytes. */
	cursor_field(&hello, 1); /* The session. */
	cursor_field(&hello, 2); /* Cipher suites. */
	cursor_field(&hello, 1); /* Compression methods. */
	if (!hello.left)
		return !hello.failed;

	struct cursor extensions = cursor_field(&hello, 2);
	while (extensions.left) {
		uint32_t type = cursor_number(&extensions, 2);
		struct cursor extension = cursor_field(&extensions, 2);
		if (type == EXTENSION_SERVER_NAME && !parse_server_name(extension, name))
			return false;
	}
	return !extensions.failed && !hello.left;
}

enum parsed tls_parse_hello(const char *bytes, size_t length, struct endpoint *name)
{
	AUTO_BUF struct buf joined = { 0 };
	struct cursor records = { bytes, length };

	name->host[0] = '\0';
	for (int count = 0; count < RECORDS_MAX; count++) {
		bool is_handshake = cursor_number(&records, 3) >> 16 == RECORD_HANDSHAKE;
		struct cursor fragment = cursor_field(&records, 2);
		if (records.failed)
			return PARSED_PARTLY;
		if (!is_handshake || !fragment.left)
			break;
		buf_add(&joined, fragment.at, fragment.left);

		struct cursor message = { joined.data, joined.length };
		if (cursor_number(&message, 1) != CLIENT_HELLO)
			break;
		struct cursor body = cursor_field(&message, 3);
		if (!message.failed)
			return parse_body(body, name) ? PARSED_WHOLE : PARSED_MALFORMED;
	}
	return PARSED_MALFORMED;
}
