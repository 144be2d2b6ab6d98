#include "runtime/explain/connections.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/explain/names.h"
#include "runtime/explain/noise.h"

enum {
	DNS_PORT = 53,
	PORTS = 1 << 16,
	STACK_BYTES = 8192,
	SLEEP_CHECKS = 200,
};

struct connections {
	struct arena *arena;
	const struct run_settings *settings;
	const struct plan *plan;
	struct denials *denials;
	struct hosts hosts;
	bool has_proxy;
	/* A bit for each port on which the host listens and that is yet to be judged. */
	uint8_t *host_ports;
	const char *host_sockets; /* Its /proc/net/unix. */
};

struct connections *connections_prepare(struct arena *arena, const struct run_settings *settings,
					const struct plan *plan, struct denials *denials)
{
	struct connections *connections = arena_alloc(arena, sizeof *connections);

	*connections = (struct connections){ arena, settings, plan, denials };
	hosts_read(arena, settings, &connections->hosts, &(struct error){ 0 });
	connections->has_proxy = settings->allow_hosts.count;
	return connections;
}

static void refuse(struct connections *connections, struct arena *scratch, struct endpoint endpoint)
{
	struct host_verdict verdict = hosts_judge(scratch, &connections->hosts, endpoint);

	if (verdict.allowed ||
	    denials_have(connections->denials, OPERATION_CONNECT, verdict.target))
		return;
	struct denial denial = { OPERATION_CONNECT,
				 { OUTCOME_REFUSED, verdict.target, verdict.rule,
				   .origin = verdict.origin },
				 advice_for_host(scratch, connections->settings,
						 connections->plan->tier, endpoint, &verdict) };
	denials_add(connections->denials, &denial);
}

static void refuse_unknown(struct connections *connections, const char *what)
{
	const char *note = connections->plan->tier == TIER_LANDLOCK
				   ? "allow it with --network full"
				   : "allow the host that it wants with --allow-host";

	denials_add(connections->denials,
		    &(struct denial){ OPERATION_CONNECT,
				      { OUTCOME_REFUSED, what, "the network is denied" },
				      { .note = note } });
}

/* The kernel tells it only once the thread has gone to sleep. 0 if it does not. */
static uint64_t stack_pointer(struct arena *scratch, pid_t thread)
{
	const char *path = arena_printf(scratch, "/proc/%d/syscall", thread);
	char *line = file_text(scratch, AT_FDCWD, path);

	for (int check = 0; text_after(line, "running") && check < SLEEP_CHECKS; check++) {
		usleep(100);
		line = file_text(scratch, AT_FDCWD, path);
	}
	/* The line ends with the stack pointer and the program counter. */
	char *last = strrchr(line, ' ');
	if (last)
		*last = '\0';
	last = strrchr(line, ' ');
	return last ? strtoull(last, NULL, 16) : 0;
}

/*
 * Without a route to the name server, glibc's connect(2) fails and the query is never sent. But it
 * has been composed by then, a few frames up the stack.
 */
static struct strings find_names(struct arena *scratch, const struct attempt *attempt)
{
	unsigned char bytes[STACK_BYTES];
	struct strings names = { 0 };
	uint64_t start =
		attempt->payload ? attempt->payload : stack_pointer(scratch, attempt->thread);
	size_t size = attempt->payload && attempt->payload_length < sizeof bytes
			      ? attempt->payload_length
			      : sizeof bytes;
	ssize_t got = observe_read(attempt->thread, start, bytes, size);

	if (got > 0)
		names_find_queried(scratch, bytes, (size_t)got, &names);
	return names;
}

static void notice_lookup(struct connections *connections, struct arena *scratch,
			  const struct attempt *attempt)
{
	struct strings names = find_names(scratch, attempt);
	const char *resolv_conf = file_text(scratch, AT_FDCWD, "/etc/resolv.conf");
	const char *command = noise_command_of(scratch, attempt->thread);
	struct utsname system = { 0 };

	uname(&system);
	VEC_EACH(asked, &names) {
		const char *name = names_without_search_domain(scratch, *asked, resolv_conf);
		struct endpoint endpoint = { 0 };
		bool own = strcasecmp(name, system.nodename) == 0 ||
			   strcasecmp(*asked, system.nodename) == 0 || host_is_localhost(name);
		if (!own && noise_classify(OPERATION_CONNECT, name, command) == NOISE_NONE &&
		    !endpoint_parse_host(name, strlen(name), &endpoint))
			refuse(connections, scratch, endpoint);
	}
	if (!names.count)
		refuse_unknown(connections, "a name server");
}

/* `process` is a directory of /proc, and stands for its network namespace. */
static uint8_t *list_ports(struct arena *arena, const char *process)
{
	static const char tables[][8] = { "tcp", "tcp6" };
	static const char listening[] = ":0000 0A "; /* No peer, and the state. */
	AUTO_ARENA struct arena scratch = { 0 };
	uint8_t *ports = arena_alloc(arena, PORTS / 8);

	ARRAY_EACH(table, tables) {
		char *rest = file_text(&scratch, AT_FDCWD,
				       arena_printf(&scratch, "%s/net/%s", process, *table));
		for (const char *line; (line = strsep(&rest, "\n"));) {
			if (!strstr(line, listening))
				continue;
			/* "N: ADDRESS:PORT ADDRESS:0000 0A" */
			const char *colon = strchr(strchr(line, ':') + 1, ':');
			unsigned long port = colon ? strtoul(colon + 1, NULL, 16) % PORTS : 0;
			ports[port / 8] |= (uint8_t)(1 << port % 8);
		}
	}
	return ports;
}

static bool has_port(const uint8_t *ports, uint16_t port)
{
	return ports[port / 8] >> port % 8 & 1;
}

/* True only once for each port. */
static bool take_host_port(struct connections *connections, uint16_t port)
{
	if (!connections->host_ports)
		connections->host_ports = list_ports(connections->arena, "/proc/self");
	bool listens = has_port(connections->host_ports, port);
	connections->host_ports[port / 8] &= (uint8_t) ~(1 << port % 8);
	return listens;
}

/* The sandbox is to blame only if the host has a server there, and the command has none. */
static void notice_loopback(struct connections *connections, struct arena *scratch, pid_t thread,
			    uint16_t port)
{
	if (take_host_port(connections, port) &&
	    !has_port(list_ports(scratch, arena_printf(scratch, "/proc/%d", thread)), port))
		refuse(connections, scratch, (struct endpoint){ "localhost", port });
}

static bool is_tcp(struct arena *scratch, const struct attempt *attempt)
{
	char protocol[32] = "";

	getxattr(arena_printf(scratch, "/proc/%d/fd/%d", attempt->thread, attempt->socket),
		 "system.sockprotoname", protocol, sizeof protocol - 1);
	return strstr(protocol, "TCP");
}

static void notice_internet(struct connections *connections, struct arena *scratch,
			    const struct attempt *attempt)
{
	uint16_t port = 0;
	struct address address =
		address_from_socket((const struct sockaddr *)&attempt->address, &port);
	struct address any_v4 = address_from_v4(INADDR_ANY), any_v6 = { 0 };
	bool loopback = address_classify(&address) == ADDRESS_LOOPBACK ||
			address_equal(&address, &any_v4) || address_equal(&address, &any_v6);
	bool open = connections->hosts.mode == NETWORK_FULL;

	connections->denials->used_network |= (open || connections->has_proxy) && !loopback;
	if (open || !port || (connections->has_proxy && port == DNS_PORT))
		return;
	if (port == DNS_PORT)
		notice_lookup(connections, scratch, attempt);
	else if (loopback)
		notice_loopback(connections, scratch, attempt->thread, port);
	else if (connections->has_proxy && address_is_v4(&address))
		return;
	/* Connecting a datagram socket sends nothing; programs do it to learn their own address. */
	else if (is_tcp(scratch, attempt))
		refuse(connections, scratch, endpoint_from_address(&address, port));
	else if (attempt->payload)
		denials_add(connections->denials,
			    &(struct denial){ OPERATION_CONNECT,
					      { OUTCOME_REFUSED,
						hosts_judge(scratch, &connections->hosts,
							    endpoint_from_address(&address, port))
							.target,
						"only TCP passes an allowlist" },
					      { "--network full" } });
}

static bool lists_socket(const char *table, struct arena *scratch, const char *name)
{
	return strstr(table, arena_printf(scratch, " %s\n", name));
}

static void notice_abstract(struct connections *connections, struct arena *scratch,
			    const struct attempt *attempt)
{
	const struct sockaddr_un *local = (const struct sockaddr_un *)&attempt->address;
	const char *name = arena_printf(scratch, "@%s", local->sun_path + 1);

	if (!connections->host_sockets)
		connections->host_sockets =
			file_text(connections->arena, AT_FDCWD, "/proc/net/unix");
	/* On a shared network, the table has the command's own sockets too. */
	if (connections->hosts.mode == NETWORK_FULL ||
	    !lists_socket(connections->host_sockets, scratch, name) ||
	    lists_socket(file_text(scratch, AT_FDCWD,
				   arena_printf(scratch, "/proc/%d/net/unix", attempt->thread)),
			 scratch, name))
		return;
	denials_add(connections->denials,
		    &(struct denial){ OPERATION_CONNECT,
				      verdict_for_abstract_socket(connections->plan, name) });
}

void connections_notice(struct connections *connections, const struct attempt *attempt)
{
	AUTO_ARENA struct arena scratch = { 0 };
	sa_family_t family = attempt->address.ss_family;

	if (family == AF_INET || family == AF_INET6)
		notice_internet(connections, &scratch, attempt);
	else if (family == AF_UNIX)
		notice_abstract(connections, &scratch, attempt);
}

void connections_failed(struct connections *connections, const char *target)
{
	AUTO_ARENA struct arena scratch = { 0 };
	struct endpoint endpoint;
	/* With an allowlist, the relay has named what it refused. */
	bool denied = connections->hosts.mode != NETWORK_FULL && !connections->has_proxy;

	if (!target || endpoint_parse(target, strlen(target), &endpoint)) {
		if (denied)
			refuse_unknown(connections, "other hosts");
	} else if (host_is_loopback(endpoint.host)) {
		if (take_host_port(connections, endpoint.port))
			refuse(connections, &scratch,
			       (struct endpoint){ "localhost", endpoint.port });
	} else if (denied) {
		refuse(connections, &scratch, endpoint);
	}
}
