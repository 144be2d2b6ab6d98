#include "runtime/network/guest.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "base/user.h"
#include "ns/relay/hosts_file.h"

enum { HOSTS_FILE_MAX = 256 << 20 };
enum proxy_variable { FOR_HTTP, FOR_HTTPS, FOR_ALL, EXCEPTIONS };

/* Lower case wins, as in curl. */
static const char variables[][2][sizeof "https_proxy"] = {
	[FOR_HTTP] = { "http_proxy", "HTTP_PROXY" },
	[FOR_HTTPS] = { "https_proxy", "HTTPS_PROXY" },
	[FOR_ALL] = { "all_proxy", "ALL_PROXY" },
	[EXCEPTIONS] = { "no_proxy", "NO_PROXY" },
};

/* The spelling in which the host has set the variable, or NULL. */
static const char *host_spelling(enum proxy_variable variable)
{
	ARRAY_EACH(name, variables[variable])
		if (user_variable(*name))
			return *name;
	return NULL;
}

static int read_upstream(struct arena *arena, enum proxy_variable variable,
			 const struct upstream **out, struct error *err)
{
	const char *name =
		host_spelling(variable) ? host_spelling(variable) : host_spelling(FOR_ALL);

	if (name && !(*out = upstream_parse(arena, user_variable(name), err)))
		return fail(err, 0, "cannot reach the allowed hosts through $%s", name);
	return 0;
}

static void set_unless_given(struct arena *arena, const struct run_settings *settings,
			     struct plan *plan, const char *name, const char *value)
{
	VEC_EACH(given, &settings->env) {
		const char *rest = text_after(given->value, name);
		if (rest && *rest == '=')
			return;
	}
	plan_setenv(arena, plan, name, value);
}

static bool is_host_proxy(const char *value)
{
	for (enum proxy_variable variable = FOR_HTTP; variable < EXCEPTIONS; variable++)
		if (host_spelling(variable) &&
		    text_equal(user_variable(host_spelling(variable)), value))
			return true;
	return false;
}

/* Tools' own variables, such as npm_config_proxy, that name the host's proxy. */
static void list_copies(struct arena *arena, const struct plan *plan, struct strings *names)
{
	VEC_EACH(entry, &plan->environment) {
		const char *suffix = strcasestr(*entry, "_proxy="), *equals = strchr(*entry, '=');
		if (suffix && suffix < equals && is_host_proxy(equals + 1))
			VEC_PUSH(arena, names,
				 arena_strndup(arena, *entry, (size_t)(equals - *entry)));
	}
}

/* The command's own servers, under each name that they may have. */
static const char *own_hosts(struct arena *arena, const struct relay_plan *relay)
{
	static const char loopback[] =
		"localhost,.localhost,127.0.0.1,::1,0.0.0.0,127.0.0.0/8," RELAY_COMMAND_ADDRESS_TEXT;
	struct endpoint own = { 0 };

	if (endpoint_parse_host(relay->hostname, strlen(relay->hostname), &own))
		return loopback;
	return arena_printf(arena, "%s,%s", loopback, own.host);
}

int guest_set_variables(struct arena *arena, const struct run_settings *settings,
			struct relay_plan *relay, struct plan *plan, struct error *err)
{
	/* Not socks5://, even for all_proxy: some clients need an optional module for that. */
	const char *proxy =
		arena_printf(arena, "http://" RELAY_ADDRESS_TEXT ":%d", RELAY_PROXY_PORT);
	struct strings names = { 0 };

	if (read_upstream(arena, FOR_HTTP, &relay->upstreams.plain, err) < 0 ||
	    read_upstream(arena, FOR_HTTPS, &relay->upstreams.other, err) < 0)
		return -1;
	if (host_spelling(EXCEPTIONS))
		relay->upstreams.exceptions = user_variable(host_spelling(EXCEPTIONS));

	list_copies(arena, plan, &names);
	for (enum proxy_variable variable = FOR_HTTP; variable < EXCEPTIONS; variable++)
		ARRAY_EACH(name, variables[variable])
			VEC_PUSH(arena, &names, *name);
	VEC_EACH(name, &names)
		set_unless_given(arena, settings, plan, *name, proxy);
	ARRAY_EACH(name, variables[EXCEPTIONS])
		set_unless_given(arena, settings, plan, *name, own_hosts(arena, relay));
	return 0;
}

/* Returns false if the host has no such file to mount on. */
static bool replace_file(struct arena *arena, struct plan *plan, const char *path, const char *data)
{
	char target[PATH_MAX];

	if (!realpath(path, target))
		return false;
	VEC_PUSH(arena, &plan->steps,
		 (struct step){ .kind = STEP_DATA,
				.target = arena_strdup(arena, target),
				.data = data,
				.fd = -1,
				.mode = 0644,
				.read_only = true,
				.lasting = true,
				.reason = "sends lookups to the network relay",
				.origin = "--allow-host" });
	return true;
}

int guest_add_files(struct arena *arena, struct relay_plan *relay, struct plan *plan,
		    struct error *err)
{
	AUTO_BUF struct buf hosts = { 0 };
	AUTO_BUF struct buf filtered = { 0 };

	/* The dot keeps resolvers from taking a search domain from the host's name. */
	relay->resolver_on_loopback = !replace_file(
		arena, plan, "/etc/resolv.conf", "nameserver " RELAY_ADDRESS_TEXT "\nsearch .\n");
	if (file_read(AT_FDCWD, "/etc/hosts", HOSTS_FILE_MAX, &hosts, err) < 0) {
		if (err->code != ENOENT && err->code != EACCES)
			return -1;
		error_clear(err);
	}
	relay->hosts_file = arena_strdup(arena, buf_text(&hosts));
	/* Or else the command would connect to the address, and not to the name. */
	if (hosts_file_filter(relay->hosts_file, &relay->allowed, &filtered))
		replace_file(arena, plan, "/etc/hosts", arena_strdup(arena, buf_text(&filtered)));
	return 0;
}
