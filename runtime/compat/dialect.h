/* The two JSON dialects: sandbox-guard's, with a file policy and a network policy, and libra's. */
#pragma once

#include "runtime/compat/json_field.h"
#include "runtime/run/settings.h"

/* What a policy asks for. Set the first three; zero the rest, which then allows nothing. */
struct dialect {
	struct arena *arena;
	const char *cwd; /* Canonical: the base of relative paths. */
	const char *tmpdir; /* $TMPDIR, or NULL. */

	bool reads_root, writes_cwd;
	VEC(struct grant) grants;
	struct strings protected_names; /* Read-only in each writable root. */

	enum network_mode network;
	struct setting_list allow_hosts;
	struct strings warnings;
};

/* Each takes the value of one option, which its errors name. */
int dialect_read_file_policy(struct dialect *dialect, const char *json, struct error *err);
int dialect_read_network_policy(struct dialect *dialect, const char *json, struct error *err);
int dialect_read_libra_policy(struct dialect *dialect, const char *json, struct error *err);

/*
 * After reading. Where grants meet at one path the stricter wins, and `writes_cwd` comes to say
 * what the innermost grant around the cwd does.
 */
int dialect_settle(struct dialect *dialect, struct error *err);

/* For those readers. */

typedef int dialect_reader(struct json_field document, struct dialect *dialect, struct error *err);
int dialect_read(struct dialect *dialect, const char *option, const char *json,
		 dialect_reader *read, struct error *err);

/* Makes the path canonical. The caller's roots never lift what we hide or guard. */
void dialect_grant(struct dialect *dialect, struct grant grant);
/* Only normalized if it does not exist. A relative path starts at the cwd. */
const char *dialect_canonical(const struct dialect *dialect, const char *path);
