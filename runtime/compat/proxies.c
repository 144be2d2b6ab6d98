#include "runtime/compat/proxies.h"

#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "ns/relay/endpoint.h"

static const char *after_any_case(const char *text, const char *prefix)
{
	return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool proxies_is_variable(const char *entry)
{
	static const char stems[][20] = {
		"HTTP",
		"HTTPS",
		"ALL",
		"FTP",
		"PIP",
		"NPM_CONFIG",
		"YARN_HTTP",
		"YARN_HTTPS",
		"NPM_CONFIG_HTTP",
		"NPM_CONFIG_HTTPS",
		"BUNDLE_HTTP",
		"BUNDLE_HTTPS",
		"DOCKER_HTTP",
		"DOCKER_HTTPS",
	};

	ARRAY_EACH(stem, stems) {
		const char *rest = after_any_case(entry, *stem);
		if (rest && after_any_case(rest, "_PROXY="))
			return true;
	}
	return false;
}

uint16_t proxies_loopback_port(const char *text)
{
	struct url url;

	if (endpoint_parse_url(text, &url) || !host_is_localhost(url.endpoint.host))
		return 0;
	return url.endpoint.port ? url.endpoint.port : PORT_HTTP;
}
