/* The server name in a TLS ClientHello (RFC 8446, RFC 6066). */
#pragma once

#include "base/cursor.h"
#include "ns/relay/endpoint.h"

enum tls_start { TLS_IS_NOT, TLS_MAY_BE, TLS_IS };

enum tls_start tls_recognize(const char *bytes, size_t length);
/* The hello may span records. `name` gets an empty host if it has no server name. */
enum parsed tls_parse_hello(const char *bytes, size_t length, struct endpoint *name);
