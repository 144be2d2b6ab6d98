#include "ns/relay/protocol/http.h"

#include <ctype.h>
#include <string.h>

/* In any case. */
static bool is_word(struct span span, const char *text)
{
	return span.length == strlen(text) && strncasecmp(span.text, text, span.length) == 0;
}

static struct span span_take(struct span *rest, size_t length)
{
	struct span taken = { rest->text, length };

	rest->text += length;
	rest->length -= length;
	return taken;
}

/* Takes what precedes the separator, or all if there is none, and drops the separator. */
static struct span span_split(struct span *rest, char separator)
{
	const char *found = memchr(rest->text, separator, rest->length);
	struct span taken = span_take(rest, found ? (size_t)(found - rest->text) : rest->length);

	span_take(rest, found != NULL);
	return taken;
}

static struct span span_line(struct span *rest)
{
	struct span line = span_split(rest, '\n');

	if (line.length && line.text[line.length - 1] == '\r')
		line.length--;
	return line;
}

static struct span span_trim(struct span span)
{
	while (span.length && isblank((unsigned char)*span.text))
		span_take(&span, 1);
	while (span.length && isblank((unsigned char)span.text[span.length - 1]))
		span.length--;
	return span;
}

static bool span_all(struct span span, bool (*test)(char))
{
	for (size_t i = 0; i < span.length; i++)
		if (!test(span.text[i]))
			return false;
	return true;
}

bool http_is_token_char(char byte)
{
	return isalnum((unsigned char)byte) || (byte && strchr("!#$%&'*+-.^_`|~", byte));
}

static bool is_target_char(char byte)
{
	return (unsigned char)byte > ' ';
}

static bool is_value_char(char byte)
{
	return byte != '\0' && byte != '\r';
}

static bool is_token(struct span span)
{
	return span.length && span_all(span, http_is_token_char);
}

/* Takes the digits at the start. There are few enough of them that nothing overflows. */
static bool take_number(struct span *rest, unsigned base, uint64_t *out)
{
	size_t count = 0;

	for (*out = 0; count < rest->length; count++) {
		int digit = tolower((unsigned char)rest->text[count]);
		if (base == 16 ? !isxdigit(digit) : !isdigit(digit))
			break;
		if (*out >> 56)
			return false;
		*out = *out * base + (unsigned)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
	}
	span_take(rest, count);
	return count > 0;
}

static const char *parse_url(struct span url, struct http_request *out)
{
	struct span scheme = span_split(&url, ':');
	size_t length = 0;

	out->is_secure = is_word(scheme, "https") || is_word(scheme, "wss");
	if (!(out->is_secure || is_word(scheme, "http") || is_word(scheme, "ws")) ||
	    url.length < 2 || !is_word(span_take(&url, 2), "//"))
		return "the target is neither a path nor an HTTP URL";
	while (length < url.length && url.text[length] != '/' && url.text[length] != '?')
		length++;
	const char *problem = endpoint_parse(span_take(&url, length).text, length, &out->target);
	if (!out->target.port)
		out->target.port = out->is_secure ? PORT_HTTPS : PORT_HTTP;
	out->path = url;
	return problem;
}

static const char *parse_first_line(struct span line, struct http_request *out)
{
	out->method = span_split(&line, ' ');
	out->path = span_split(&line, ' ');
	out->version = line;
	if (!is_token(out->method) || !out->path.length || !span_all(out->path, is_target_char) ||
	    !(is_word(line, "HTTP/1.1") || is_word(line, "HTTP/1.0")))
		return "the request line is malformed";
	out->is_connect = out->upgrades = is_word(out->method, "CONNECT");
	if (out->is_connect) {
		const char *problem =
			endpoint_parse(out->path.text, out->path.length, &out->target);
		return problem || out->target.port ? problem : "CONNECT needs a port";
	}
	return *out->path.text == '/' || is_word(out->path, "*") ? NULL : parse_url(out->path, out);
}

static bool split_field(struct span line, struct span *name, struct span *value)
{
	size_t whole = line.length;

	*name = span_split(&line, ':');
	*value = span_trim(line);
	return name->length < whole && is_token(*name) && span_all(*value, is_value_char);
}

struct fields_seen {
	unsigned hosts, framings;
};

static const char *parse_field(struct span line, struct http_request *out, struct fields_seen *seen)
{
	struct span name, value;

	if (!split_field(line, &name, &value))
		return "a header field is malformed";
	if (is_word(name, "Host")) {
		if (seen->hosts++)
			return "the request has two Host fields";
		return value.length ? endpoint_parse(value.text, value.length, &out->host) : NULL;
	}
	if (is_word(name, "Content-Length")) {
		if (seen->framings++ || !take_number(&value, 10, &out->content_length) ||
		    value.length)
			return "the length of the body is ambiguous";
	} else if (is_word(name, "Transfer-Encoding")) {
		out->chunked = true;
		if (seen->framings++ || !is_word(value, "chunked") ||
		    is_word(out->version, "HTTP/1.0"))
			return "the length of the body is ambiguous";
	} else if (is_word(name, "Upgrade")) {
		out->upgrades = true;
	}
	return NULL;
}

const char *http_parse_request(const char *head, size_t length, struct http_request *out)
{
	struct span rest = { head, length };
	struct fields_seen seen = { 0 };

	*out = (struct http_request){ 0 };
	const char *problem = parse_first_line(span_line(&rest), out);
	out->fields = rest;
	for (struct span line; !problem && (line = span_line(&rest)).length;)
		problem = parse_field(line, out, &seen);
	return problem;
}

bool http_parse_chunk_size(const char *line, size_t length, uint64_t *size)
{
	struct span rest = { line, length };
	struct span text = span_line(&rest);

	if (text.length + 2 != length || !take_number(&text, 16, size))
		return false;
	text = span_trim(text);
	return !text.length || (*text.text == ';' && span_all(text, is_value_char));
}

bool http_is_trailer(const char *line, size_t length)
{
	struct span text = span_line(&(struct span){ line, length }), name, value;

	return text.length + 2 == length && split_field(text, &name, &value);
}

static void add_span(struct buf *out, struct span span, const char *after)
{
	buf_add(out, span.text, span.length);
	buf_add_text(out, after);
}

static void add_authority(struct buf *out, const struct endpoint *endpoint)
{
	buf_printf(out, strchr(endpoint->host, ':') ? "[%s]" : "%s", endpoint->host);
	if (endpoint->port != PORT_HTTP)
		buf_printf(out, ":%u", endpoint->port);
}

void http_add_request(struct buf *out, const struct http_request *request,
		      const struct endpoint *destination, const char *proxy_fields)
{
	struct span rest = request->fields;

	add_span(out, request->method, proxy_fields ? " http://" : " ");
	if (proxy_fields)
		add_authority(out, destination);
	if (!request->path.length || *request->path.text != '/')
		buf_add_char(out, '/');
	add_span(out, request->path, " ");
	add_span(out, request->version, "\r\n");
	if (!request->host.host[0]) {
		buf_add_text(out, "Host: ");
		add_authority(out, destination);
		buf_add_text(out, "\r\n");
	}
	for (struct span line; (line = span_line(&rest)).length;) {
		struct span name = span_split(&(struct span){ line.text, line.length }, ':');
		if (!is_word(name, "Proxy-Authorization") && !is_word(name, "Proxy-Connection") &&
		    (request->host.host[0] || !is_word(name, "Host")))
			add_span(out, line, "\r\n");
	}
	buf_printf(out, "%s\r\n", proxy_fields ? proxy_fields : "");
}
