#include "runtime/network/network.h"

#include <sys/timerfd.h>
#include <sys/utsname.h>

#include "base/fd.h"
#include "base/text.h"
#include "ns/relay/relay.h"
#include "runtime/cli/say.h"
#include "runtime/network/guest.h"
#include "runtime/network/hosts.h"

enum {
	LINES_MAX = 20, /* On stderr. Every refusal is recorded. */
	/* A refused program prints its own error at once, and ours must not land inside that. */
	LINE_DELAY_MS = 200,
};

struct network {
	struct arena *arena;
	struct hosts hosts;
	struct relay relay;
	bool has_relay;
	bool has_died;
	struct run_record *record;
	size_t destinations; /* That have been reported. */
	struct strings unsaid;
	int timer_fd;
};

static int parse_published(const char *text, const struct relay_plan *relay,
			   struct published_port *out, struct error *err)
{
	if (hosts_parse_published(text, out, err) < 0)
		return -1;
	if (allowlist_find(&relay->allowed, &(struct endpoint){ "localhost", out->inside }))
		return fail(err, 0, "inside, port %u already leads to the host", out->inside);
	VEC_EACH(earlier, &relay->published)
		if (earlier->outside == out->outside && earlier->inside != out->inside)
			return fail(err, 0, "the host's port %u already shows port %u",
				    out->outside, earlier->inside);
	return 0;
}

static int read_published(struct arena *arena, const struct run_settings *settings,
			  struct relay_plan *relay, struct error *err)
{
	if (settings->publish.count > HOSTS_MAX)
		return fail(err, 0, "--publish takes at most %d values", HOSTS_MAX);
	VEC_EACH(setting, &settings->publish) {
		struct published_port port = { 0 };
		bool is_new = true;
		if (parse_published(setting->value, relay, &port, err) < 0)
			return hosts_blame(setting, "--publish", err);
		if (settings->network == NETWORK_FULL && port.inside != port.outside) {
			error_add(err, 0,
				  "with --network full the command has the host's own ports");
			return hosts_blame(setting, "--publish", err);
		}
		VEC_EACH(earlier, &relay->published)
			is_new = is_new && earlier->outside != port.outside;
		if (is_new)
			VEC_PUSH(arena, &relay->published, port);
	}
	return 0;
}

static const char *sandbox_hostname(struct arena *arena, const struct plan *plan)
{
	struct utsname system = { 0 };

	uname(&system);
	return plan->hostname ? plan->hostname : arena_strdup(arena, system.nodename);
}

struct network *network_plan(struct arena *arena, const struct run_settings *settings,
			     struct plan *plan, struct error *err)
{
	struct network *network = arena_alloc(arena, sizeof *network);
	struct relay_plan *relay = &network->relay.plan;

	if (hosts_read(arena, settings, &network->hosts, err) < 0)
		return NULL;
	relay->allowed = network->hosts.allowed;
	if (read_published(arena, settings, relay, err) < 0)
		return NULL;
	if (settings->network != NETWORK_ALLOWLIST ||
	    !(settings->allow_hosts.count || settings->host_ports.count || settings->publish.count))
		return network;

	network->arena = arena;
	network->has_relay = true;
	network->relay.control_fd = network->timer_fd = -1;
	plan->relay = &network->relay;
	relay->hostname = sandbox_hostname(arena, plan);
	relay->serves_hosts = settings->allow_hosts.count > 0;
	if (relay->serves_hosts && (guest_set_variables(arena, settings, relay, plan, err) < 0 ||
				    guest_add_files(arena, relay, plan, err) < 0))
		return NULL;
	return network;
}

int network_start(struct network *network, struct run_record *record, struct error *err)
{
	network->record = record;
	return network->has_relay ? relay_start(&network->relay, err) : 0;
}

static void describe_refusal(struct network *network, const struct relay_report *report,
			     const char *target, struct buf *line)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct host_verdict verdict = hosts_judge(&arena, &network->hosts, report->missing);
	const char *rule = report->detail[0] ? report->detail : verdict.rule;

	record_denial(network->record,
		      &(struct run_denial){ "connect", target, rule, verdict.grant });
	buf_printf(line, "refused to connect to %s", target);
	if (report->detail[0])
		buf_printf(line, " (%s)", report->detail);
	if (verdict.grant)
		buf_printf(line, "; allow it with %s", verdict.grant);
	else
		buf_printf(line, ": %s", verdict.rule);
	if (verdict.origin)
		buf_printf(line, " (%s)", verdict.origin);
}

static bool say_unsaid(void *context)
{
	struct network *network = context;

	VEC_EACH(line, &network->unsaid)
		say("%s", *line);
	network->unsaid.count = 0;
	timerfd_settime(network->timer_fd, 0, &(struct itimerspec){ 0 }, NULL);
	return true;
}

static void say_soon(struct network *network, const char *line)
{
	const struct itimerspec delay = { .it_value.tv_nsec = LINE_DELAY_MS * 1000000L };

	VEC_PUSH(network->arena, &network->unsaid, arena_strdup(network->arena, line));
	if (network->unsaid.count == 1 && timerfd_settime(network->timer_fd, 0, &delay, NULL) < 0)
		say_unsaid(network);
}

static bool take_report(struct network *network)
{
	AUTO_BUF struct buf line = { 0 };
	struct relay_report report;
	char target[ENDPOINT_TEXT_SIZE];

	if (!relay_read_report(&network->relay, &report))
		return false;
	if (!report.target.host[0]) {
		say_soon(network, report.detail);
		return true;
	}
	endpoint_format(&report.target, target);
	if (report.missing.host[0])
		describe_refusal(network, &report, target, &line);
	else
		buf_printf(&line, "cannot connect to %s: %s", target, report.detail);
	if (++network->destinations <= LINES_MAX)
		say_soon(network, buf_text(&line));
	else if (network->destinations == LINES_MAX + 1)
		say_soon(network,
			 "more destinations were refused; 'linux-sandbox events' lists them");
	return true;
}

static bool report_ready(void *context)
{
	struct network *network = context;

	/* network_flush() may have been quicker. */
	if (network->has_died || !relay_has_report(&network->relay))
		return !network->has_died;
	network->has_died = !take_report(network);
	if (network->has_died)
		say_soon(network, "the network relay has ended, so the command has no network");
	return !network->has_died;
}

void network_watch(struct network *network, struct sandbox *sandbox)
{
	if (!network->has_relay)
		return;
	sandbox_watch(sandbox, network->relay.control_fd, report_ready, network);
	network->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (network->timer_fd >= 0)
		sandbox_watch(sandbox, network->timer_fd, say_unsaid, network);
}

void network_forget(struct network *network)
{
	network->destinations = 0;
	if (network->has_relay)
		relay_tell(&network->relay, MESSAGE_FORGET);
}

void network_flush(struct network *network)
{
	if (!network->has_relay)
		return;
	while (relay_has_report(&network->relay) && report_ready(network))
		continue;
	say_unsaid(network);
}

void network_stop(struct network *network)
{
	if (!network->has_relay || network->relay.control_fd < 0)
		return;
	if (!network->has_died) {
		relay_tell(&network->relay, MESSAGE_FINISH);
		while (take_report(network))
			continue;
	}
	relay_stop(&network->relay);
	say_unsaid(network);
	fd_release(&network->timer_fd);
}
