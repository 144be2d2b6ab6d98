/* What a run's settings let it reach. Nothing here does any I/O, or resolves a name. */
#pragma once

#include "ns/relay/plan.h"
#include "runtime/run/settings.h"

enum { HOSTS_MAX = 4096 }; /* In each list of the settings. */

struct hosts {
	enum network_mode mode;
	/*
	 * The rules of --host-port and --allow-host, with sets expanded and the repository's list
	 * applied. Empty unless the mode is NETWORK_ALLOWLIST.
	 */
	struct allowlist allowed;
	bool limited; /* The repository has a list: */
	struct allowlist limit;
};

/* A bad value is an error in any mode. */
int hosts_read(struct arena *arena, const struct run_settings *settings, struct hosts *out,
	       struct error *err);
/* Whether `text` is a valid value for --allow-host. */
int hosts_check(const char *text, struct error *err);
/* Such a value, from a name or an address with or without brackets. */
const char *hosts_with_port(struct arena *arena, const char *host, uint16_t port);
/* A value of --publish. */
int hosts_parse_published(const char *text, struct published_port *out, struct error *err);
/* Puts a bad value of `flag`, and where it came from, in front of the error. Returns -1. */
int hosts_blame(const struct setting *setting, const char *flag, struct error *err);

struct host_service {
	const char *host; /* A name, "*.name" or an address. */
	VEC(uint16_t) ports; /* Ascending. */
};

struct host_services {
	struct host_service *items;
	size_t count, capacity;
};

/* What is allowed, sorted, with one entry for each host. */
struct host_services hosts_list(struct arena *arena, const struct hosts *hosts);

struct host_verdict {
	const char *target; /* In its normal form. */
	bool allowed;
	const char *rule; /* The flag that allows it, or a phrase that says why nothing does. */
	const char *origin; /* The option or "FILE:LINE" behind the rule. May be NULL. */
	const char *grant; /* The flag that would allow it. NULL if it is allowed, or none can. */
	const char *grant_value; /* Its value alone, unquoted. */
};

/* HOST[:PORT], or a URL. */
int hosts_parse_target(const char *text, struct endpoint *out, struct error *err);
/* An endpoint without a port is judged on port 443. */
struct host_verdict hosts_judge(struct arena *arena, const struct hosts *hosts,
				struct endpoint endpoint);
