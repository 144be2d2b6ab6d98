#include "runtime/network/hosts.h"

#include <stdlib.h>

#include "base/text.h"
#include "runtime/network/sets.h"

static const char *parse_pattern(const char *text, size_t length, struct endpoint *endpoint,
				 bool *wildcard)
{
	struct address address;
	size_t skipped = length >= 2 && text_after(text, "*.") ? 2 : 0;

	*wildcard = skipped;
	if (memchr(text + skipped, '*', length - skipped))
		return "'*' can only start a name, as in *.example.com; --network full allows every host";
	if (text_after(text, "udp://") || text_ends_with(text, "/udp") ||
	    text_ends_with(text, ":udp"))
		return "a UDP service cannot be allowed: the relay carries only TCP";
	if (memchr(text, '/', length))
		return "give a host name or one address, not a URL or a range";
	if (memchr(text, ',', length))
		return "give each host on its own";
	const char *problem = endpoint_parse(text + skipped, length - skipped, endpoint);
	if (problem || !address_parse(endpoint->host, &address))
		return problem;
	if (*wildcard)
		return "'*.' needs a name after it, not an address";
	return address_classify(&address) == ADDRESS_RESERVED ? "no server can have this address"
							      : NULL;
}

static int add_pattern(struct arena *arena, struct allowlist *list, const char *text, size_t length,
		       struct host_rule rule, struct error *err)
{
	struct endpoint endpoint;
	bool wildcard;
	const char *problem = parse_pattern(text, length, &endpoint, &wildcard);

	if (problem)
		return fail(err, 0, "%s", problem);
	rule.host = arena_printf(arena, "%s%s", wildcard ? "*." : "", endpoint.host);
	rule.port = endpoint.port ? endpoint.port : PORT_HTTP;
	VEC_PUSH(arena, list, rule);
	if (!endpoint.port) {
		rule.port = PORT_HTTPS;
		VEC_PUSH(arena, list, rule);
	}
	return 0;
}

static int add_host(struct arena *arena, struct allowlist *list, const char *value,
		    struct host_rule rule, struct error *err)
{
	if (*value != '@')
		return add_pattern(arena, list, value, strlen(value), rule, err);

	const char *hosts = sets_find(value, err);
	if (!hosts)
		return -1;
	for (struct span host; span_next(&hosts, " ", &host);)
		if (add_pattern(arena, list, host.text, host.length, rule, err) < 0)
			return -1;
	return 0;
}

static int add_host_port(struct arena *arena, struct allowlist *list, const char *value,
			 struct host_rule rule, struct error *err)
{
	const char *problem = endpoint_parse_port(value, strlen(value), &rule.port);

	if (problem)
		return fail(err, 0, "%s", problem);
	rule.host = "localhost";
	rule.unchecked = true; /* It may be a proxy, whose requests name other hosts. */
	VEC_PUSH(arena, list, rule);
	return 0;
}

static int add_each(struct arena *arena, struct allowlist *list, const struct setting_list *values,
		    const char *flag, __typeof__(add_host) *add, struct error *err)
{
	if (values->count > HOSTS_MAX)
		return fail(err, 0, "%s takes at most %d values", flag, HOSTS_MAX);
	VEC_EACH(setting, values) {
		struct host_rule rule = { .origin = setting->origin };
		rule.text = arena_printf(arena, "%s %s", flag, setting->value);
		if (add(arena, list, setting->value, rule, err) < 0)
			return hosts_blame(setting, flag, err);
	}
	return 0;
}

int hosts_blame(const struct setting *setting, const char *flag, struct error *err)
{
	if (setting->origin && !text_after(setting->origin, flag))
		return fail(err, 0, "%s: '%.300s'", setting->origin, setting->value);
	return fail(err, 0, "%s '%.300s'", flag, setting->value);
}

int hosts_check(const char *text, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };

	return add_host(&arena, &(struct allowlist){ 0 }, text, (struct host_rule){ 0 }, err);
}

const char *hosts_with_port(struct arena *arena, const char *host, uint16_t port)
{
	bool bare_ipv6 = *host != '[' && strchr(host, ':') != strrchr(host, ':');

	return arena_printf(arena, bare_ipv6 ? "[%s]:%u" : "%s:%u", host, port);
}

int hosts_parse_published(const char *text, struct published_port *out, struct error *err)
{
	const char *colon = strchr(text, ':'), *inside = colon ? colon + 1 : text;

	if (endpoint_parse_port(text, strcspn(text, ":"), &out->outside) ||
	    endpoint_parse_port(inside, strlen(inside), &out->inside))
		return fail(err, 0, "expected PORT or HOSTPORT:PORT, with ports from 1 to 65535");
	return 0;
}

int hosts_read(struct arena *arena, const struct run_settings *settings, struct hosts *out,
	       struct error *err)
{
	struct allowlist *allowed = &out->allowed, hosts = { 0 };

	*out = (struct hosts){ .mode = settings->network, .limited = settings->narrows_hosts };
	if (add_each(arena, allowed, &settings->host_ports, "--host-port", add_host_port, err) <
		    0 ||
	    add_each(arena, &hosts, &settings->allow_hosts, "--allow-host", add_host, err) < 0 ||
	    add_each(arena, &out->limit, &settings->narrowing_hosts, "host", add_host, err) < 0)
		return -1;
	if (out->limited)
		hosts = allowlist_intersect(arena, &hosts, &out->limit);
	VEC_EACH(rule, &hosts)
		VEC_PUSH(arena, allowed, *rule);
	if (out->mode != NETWORK_ALLOWLIST)
		allowed->count = 0;
	return 0;
}

static int compare_rules(const void *a, const void *b)
{
	const struct host_rule *first = a, *second = b;
	int order = strcmp(first->host, second->host);

	return order ? order : first->port - second->port;
}

struct host_services hosts_list(struct arena *arena, const struct hosts *hosts)
{
	struct host_services services = { 0 };
	struct allowlist sorted = { 0 };

	VEC_EACH(rule, &hosts->allowed)
		VEC_PUSH(arena, &sorted, *rule);
	if (sorted.items)
		qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_rules);
	VEC_EACH(rule, &sorted) {
		if (!services.count || !text_equal(rule[-1].host, rule->host))
			VEC_PUSH(arena, &services, (struct host_service){ .host = rule->host });
		else if (rule[-1].port == rule->port)
			continue;
		VEC_PUSH(arena, &services.items[services.count - 1].ports, rule->port);
	}
	return services;
}

static void find_grant(struct arena *arena, struct endpoint endpoint, struct host_verdict *verdict)
{
	AUTO_BUF struct buf grant = { 0 };
	char text[ENDPOINT_TEXT_SIZE];
	struct address address;
	bool local = host_is_localhost(endpoint.host);

	if (address_parse(endpoint.host, &address) &&
	    address_classify(&address) == ADDRESS_RESERVED)
		return;
	if (!local && (endpoint.port == PORT_HTTP || endpoint.port == PORT_HTTPS))
		endpoint.port = 0;
	verdict->grant_value = local ? arena_printf(arena, "%u", endpoint.port)
				     : arena_strdup(arena, endpoint_format(&endpoint, text));
	buf_add_text(&grant, local ? "--host-port " : "--allow-host ");
	text_add_shell_word(&grant, verdict->grant_value);
	verdict->grant = arena_strdup(arena, grant.data);
}

struct host_verdict hosts_judge(struct arena *arena, const struct hosts *hosts,
				struct endpoint endpoint)
{
	char text[ENDPOINT_TEXT_SIZE];
	struct host_verdict verdict = { .target = arena_strdup(arena,
							       endpoint_format(&endpoint, text)) };

	if (!endpoint.port)
		endpoint.port = PORT_HTTPS;
	const struct host_rule *rule = allowlist_find(&hosts->allowed, &endpoint);
	verdict.allowed = rule || hosts->mode == NETWORK_FULL;
	if (verdict.allowed) {
		verdict.rule = rule ? rule->text : "--network full";
		verdict.origin = rule ? rule->origin : NULL;
	} else if (hosts->limited && !host_is_localhost(endpoint.host) &&
		   !allowlist_find(&hosts->limit, &endpoint)) {
		verdict.rule = "not in the repository's list of hosts";
		verdict.origin = hosts->limit.count ? hosts->limit.items[0].origin : NULL;
	} else {
		verdict.rule = hosts->mode == NETWORK_DENIED ? "the network is denied"
							     : "not an allowed host";
		find_grant(arena, endpoint, &verdict);
	}
	return verdict;
}

int hosts_parse_target(const char *text, struct endpoint *out, struct error *err)
{
	struct url url;
	const char *problem = endpoint_parse_url(text, &url);
	const char *at = strrchr(text, '@'); /* A password may come before it. */

	if (problem)
		return fail(err, 0, "'%.300s': %s", at ? at + 1 : text, problem);
	*out = url.endpoint;
	return 0;
}
