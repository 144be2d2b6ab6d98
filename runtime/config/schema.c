#include "runtime/config/schema.h"

#include <ctype.h>
#include <inttypes.h>

#include "audit/policy/policy.h"
#include "base/path.h"
#include "base/quantity.h"
#include "base/text.h"
#include "base/user.h"
#include "runtime/network/hosts.h"
#include "runtime/run/options.h"

enum key_kind {
	/* Lists, which add to what earlier files gave. */
	KEY_PATHS,
	KEY_HOSTS,
	KEY_PORTS,
	KEY_PUBLISHED,
	KEY_VARIABLES,
	/* Single values, which replace it. */
	KEY_SWITCH,
	KEY_DURATION,
	KEY_SIZE,
	KEY_COUNT,
	KEY_POLICY,
	KEY_ENFORCEMENT,
	KEY_EXPLAIN,
	KEY_NETWORK, /* Read along with the other keys of the network. */
};

#define FIELD(name) offsetof(struct run_settings, name)

/* The name, its kind, and the field that it sets or the kind of grant that it makes. */
#define KEYS(X)                                            \
	X(read_only, KEY_SWITCH, FIELD(read_only))         \
	X(write, KEY_PATHS, GRANT_WRITE)                   \
	X(read, KEY_PATHS, GRANT_READ)                     \
	X(hide, KEY_PATHS, GRANT_HIDE)                     \
	X(deny_read, KEY_PATHS, GRANT_HIDE)                \
	X(socket, KEY_PATHS, GRANT_SOCKET)                 \
	X(device, KEY_PATHS, GRANT_DEVICE)                 \
	X(network, KEY_NETWORK, 0)                         \
	X(sandbox, KEY_NETWORK, 0)                         \
	X(allow_host, KEY_HOSTS, FIELD(allow_hosts))       \
	X(host_port, KEY_PORTS, FIELD(host_ports))         \
	X(publish, KEY_PUBLISHED, FIELD(publish))          \
	X(env, KEY_VARIABLES, FIELD(env))                  \
	X(timeout, KEY_DURATION, FIELD(limits.timeout_ms)) \
	X(memory, KEY_SIZE, FIELD(limits.memory_bytes))    \
	X(processes, KEY_COUNT, FIELD(limits.processes))   \
	X(idle, KEY_DURATION, FIELD(idle_ms))              \
	X(allow_nested, KEY_SWITCH, FIELD(allow_nested))   \
	X(policy, KEY_POLICY, 0)                           \
	X(enforcement, KEY_ENFORCEMENT, 0)                 \
	X(explain, KEY_EXPLAIN, 0)

#define KEY_ROW(name, kind, field) { #name, kind, field },
#define KEY_WORD(name, kind, field) " " #name

static const struct key {
	char name[16];
	enum key_kind kind;
	unsigned field;
} keys[] = { KEYS(KEY_ROW) };
static const char key_words[] = KEYS(KEY_WORD);

struct reader {
	struct arena *arena;
	struct run_settings *settings;
	struct error *err;
};

const char *schema_origin(struct arena *arena, const struct toml_value *value)
{
	return arena_printf(arena, "%s:%u", value->file, value->line);
}

static int blame(const struct reader *reader, const struct toml_value *value)
{
	return toml_fail(reader->err, value, "'%s'", value->key);
}

/* TOML puts a key that is added at the end of a file into that file's last table. */
static int expect_table(const struct reader *reader, const struct toml_value *table,
			const char *words)
{
	ARRAY_EACH(key, keys) {
		const struct toml_value *stray =
			key->kind == KEY_NETWORK ? NULL : toml_get(table, key->name);
		if (stray)
			return toml_fail(
				reader->err, stray,
				"'%s' belongs to no table; move it above the first [table]",
				stray->key);
	}
	return toml_expect_keys(table, words, reader->err);
}

/* A string, or an integer as it would be typed after the flag. */
static const char *as_typed(const struct reader *reader, const struct toml_value *value)
{
	if (value->type == TOML_INTEGER)
		return arena_printf(reader->arena, "%" PRId64, value->integer);
	return toml_expect(value, TOML_STRING, reader->err) < 0 ? NULL : value->string;
}

static int choose(const struct reader *reader, const struct toml_value *value,
		  const char *const *names)
{
	if (toml_expect(value, TOML_STRING, reader->err) < 0)
		return -1;
	int choice = run_choose(value->string, names, reader->err);
	return choice < 0 ? blame(reader, value) : choice;
}

/* Taken as they stand, these spellings would hide nothing, and nobody would notice. */
static const char *misspelling(const char *path)
{
	if (*path == '$' || (*path == '~' && path[1] && path[1] != '/'))
		return "only ~/ is expanded; put ./ before a name that starts so";
	if (isspace((unsigned char)*path) || isspace((unsigned char)path[strlen(path) - 1]))
		return "it starts or ends with a blank";
	if (!strchr(path, '/') && strchr(path, '\\'))
		return "write / between names; put ./ before a name with a backslash";
	return NULL;
}

static int read_path(const struct reader *reader, const struct toml_value *value, const char **out)
{
	if (toml_expect(value, TOML_STRING, reader->err) < 0)
		return -1;
	const char *path = value->string;
	if (!*path)
		return toml_fail(reader->err, value, "'%s' has an empty path", value->key);
	if (misspelling(path))
		return toml_fail(reader->err, value, "'%s': %s", path, misspelling(path));
	*out = *path == '~' ? user_home_path(reader->arena, path + 1 + strspn(path + 1, "/"))
			    : path_join(reader->arena, reader->settings->workspace, path);
	return *out ? 0 : toml_fail(reader->err, value, "'%s': there is no home directory", path);
}

static int add_grant(const struct reader *reader, const struct toml_value *item,
		     enum grant_kind kind)
{
	/* One file serves many workspaces, and not each of them has the path. */
	struct grant grant = { kind, .origin = schema_origin(reader->arena, item),
			       .optional = true };

	if (read_path(reader, item, &grant.path) < 0)
		return -1;
	VEC_PUSH(reader->arena, &reader->settings->grants, grant);
	return 0;
}

static int parse_port(const char *text, uint16_t *port, struct error *err)
{
	const char *problem = endpoint_parse_port(text, strlen(text), port);

	return problem ? fail(err, 0, "%s", problem) : 0;
}

static int check_item(enum key_kind kind, const char *text, struct error *err)
{
	if (kind == KEY_HOSTS)
		return hosts_check(text, err);
	if (kind == KEY_VARIABLES)
		return strcspn(text, "=") ? 0 : fail(err, 0, "write NAME or NAME=VALUE");
	if (kind == KEY_PUBLISHED)
		return hosts_parse_published(text, &(struct published_port){ 0 }, err);
	return parse_port(text, &(uint16_t){ 0 }, err);
}

static int add_item(const struct reader *reader, const struct key *key,
		    const struct toml_value *item)
{
	struct setting_list *list = (void *)((char *)reader->settings + key->field);
	bool numeric = key->kind == KEY_PORTS || key->kind == KEY_PUBLISHED;

	if (!numeric && toml_expect(item, TOML_STRING, reader->err) < 0)
		return -1;
	const char *text = as_typed(reader, item);
	if (!text)
		return -1;
	if (check_item(key->kind, text, reader->err) < 0)
		return toml_fail(reader->err, item, "%s '%.*s'", key->name, (int)strcspn(text, "="),
				 text);
	VEC_PUSH(reader->arena, list, { text, schema_origin(reader->arena, item) });
	return 0;
}

static int read_list(const struct reader *reader, const struct key *key,
		     const struct toml_value *value)
{
	if (toml_expect(value, TOML_ARRAY, reader->err) < 0)
		return -1;
	TOML_EACH(item, value)
		if ((key->kind == KEY_PATHS ? add_grant(reader, item, (enum grant_kind)key->field)
					    : add_item(reader, key, item)) < 0)
			return -1;
	return 0;
}

static int read_amount(const struct reader *reader, enum key_kind kind,
		       const struct toml_value *value, uint64_t *amount)
{
	const char *text = as_typed(reader, value);

	if (!text)
		return -1;
	if ((kind == KEY_DURATION ? quantity_duration_ms(text, amount, reader->err)
	     : kind == KEY_SIZE	  ? quantity_bytes(text, amount, reader->err)
				  : quantity_count(text, 1, 1 << 22, amount, reader->err)) < 0)
		return blame(reader, value);
	return *amount ? 0 : toml_fail(reader->err, value, "'%s' must be more than 0", value->key);
}

static int read_policy(const struct reader *reader, const struct toml_value *value)
{
	if (value->type == TOML_STRING && strpbrk(value->string, "./"))
		return read_path(reader, value, &reader->settings->policy);
	reader->settings->policy = value->string;
	return toml_choose(value, PRESET_NAMES, reader->err) < 0 ? -1 : 0;
}

static int read_enforcement(const struct reader *reader, const struct toml_value *value)
{
	int choice = choose(reader, value, enforcement_names);

	if (choice < 0)
		return -1;
	reader->settings->enforcement = (enum enforcement)choice;
	return 0;
}

static int read_key(const struct reader *reader, const struct key *key,
		    const struct toml_value *value)
{
	void *field = (char *)reader->settings + key->field;

	switch (key->kind) {
	case KEY_PATHS:
	case KEY_HOSTS:
	case KEY_PORTS:
	case KEY_PUBLISHED:
	case KEY_VARIABLES:
		return read_list(reader, key, value);
	case KEY_SWITCH:
		*(bool *)field = value->boolean;
		return toml_expect(value, TOML_BOOLEAN, reader->err);
	case KEY_DURATION:
	case KEY_SIZE:
	case KEY_COUNT:
		return read_amount(reader, key->kind, value, field);
	case KEY_POLICY:
		return read_policy(reader, value);
	case KEY_ENFORCEMENT:
		return read_enforcement(reader, value);
	case KEY_EXPLAIN:
		reader->settings->explain = value->boolean ? EXPLAIN_ALL : EXPLAIN_NOTHING;
		return toml_expect(value, TOML_BOOLEAN, reader->err);
	case KEY_NETWORK:
		break;
	}
	return 0;
}

static int add_service_port(const struct reader *reader, const struct toml_value *host,
			    const struct toml_value *port, struct setting_list *hosts)
{
	uint16_t number;

	if (toml_expect(port, TOML_INTEGER, reader->err) < 0)
		return -1;
	if (parse_port(as_typed(reader, port), &number, reader->err) < 0)
		return blame(reader, port);
	const char *text = hosts_with_port(reader->arena, host->string, number);
	if (hosts_check(text, reader->err) < 0)
		return toml_fail(reader->err, host, "host '%.300s'", host->string);
	VEC_PUSH(reader->arena, hosts, { text, schema_origin(reader->arena, host) });
	return 0;
}

static int read_service(const struct reader *reader, const struct toml_value *service,
			struct setting_list *hosts)
{
	const char *const protocols[] = { "tcp", "udp", NULL };

	if (expect_table(reader, service, "host ports protocol") < 0)
		return -1;
	const struct toml_value *host = toml_get(service, "host"),
				*ports = toml_get(service, "ports"),
				*protocol = toml_get(service, "protocol");
	if (!host || !ports || (ports->type == TOML_ARRAY && !ports->count))
		return toml_fail(reader->err, service, "a service needs a 'host' and its 'ports'");
	int udp = protocol ? choose(reader, protocol, protocols) : 0;
	if (udp < 0 || toml_expect(host, TOML_STRING, reader->err) < 0 ||
	    toml_expect(ports, TOML_ARRAY, reader->err) < 0)
		return -1;
	TOML_EACH(port, ports)
		if (add_service_port(reader, host, port,
				     udp ? &(struct setting_list){ 0 } : hosts) < 0)
			return -1;
	if (udp)
		VEC_PUSH(reader->arena, &reader->settings->warnings,
			 arena_printf(
				 reader->arena,
				 "%s:%u: only TCP passes an allowlist, so UDP to %s stays closed",
				 protocol->file, protocol->line, host->string));
	return 0;
}

/* Returns the mode of [sandbox.network]. Its services count only in an allowlist. */
static int read_network_table(const struct reader *reader, const struct toml_value *table)
{
	struct setting_list unused = { 0 };

	if (expect_table(reader, table, "mode services") < 0)
		return -1;
	const struct toml_value *named = toml_get(table, "mode"),
				*services = toml_get(table, "services");
	int mode = named ? choose(reader, named, network_mode_names) : NETWORK_DENIED;
	if (mode < 0 || !services)
		return mode;
	if (toml_expect(services, TOML_ARRAY, reader->err) < 0)
		return -1;
	TOML_EACH(service, services)
		if (read_service(reader, service,
				 mode == NETWORK_ALLOWLIST ? &reader->settings->allow_hosts
							   : &unused) < 0)
			return -1;
	if (!named && services->count)
		VEC_PUSH(
			reader->arena, &reader->settings->warnings,
			arena_printf(
				reader->arena,
				"%s:%u: the network is denied, since these services come without mode = \"allowlist\"",
				services->file, services->line));
	return mode;
}

static const struct toml_value *network_table(const struct toml_value *root)
{
	const struct toml_value *sandbox = toml_get(root, "sandbox");

	return sandbox ? toml_get(sandbox, "network") : NULL;
}

static const struct toml_value *filled(const struct toml_value *root, const char *key)
{
	const struct toml_value *list = toml_get(root, key);

	return list && list->count ? list : NULL;
}

const struct toml_value *schema_network(const struct toml_value *root)
{
	const struct toml_value *table = network_table(root), *word = toml_get(root, "network");

	if (table)
		return toml_get(table, "mode") ? toml_get(table, "mode") : table;
	return word ? word : filled(root, "allow_host");
}

void schema_close_network(struct run_settings *settings)
{
	settings->network = NETWORK_DENIED;
	settings->allow_hosts.count = settings->host_ports.count = settings->publish.count = 0;
}

/* The same rules as for the flags. */
static int read_network(const struct reader *reader, const struct toml_value *root)
{
	struct run_settings *settings = reader->settings;
	const struct toml_value *sandbox = toml_get(root, "sandbox"),
				*word = toml_get(root, "network"),
				*hosts = filled(root, "allow_host"),
				*ports = filled(root, "host_port");

	if (sandbox && expect_table(reader, sandbox, "network") < 0)
		return -1;
	const struct toml_value *table = network_table(root);
	if (table && word)
		return toml_fail(reader->err, table, "line %u has set the network already",
				 word->line);
	ports = ports ? ports : filled(root, "publish");
	int mode = table  ? read_network_table(reader, table)
		   : word ? choose(reader, word, network_mode_names)
		   : hosts || (ports && settings->network == NETWORK_DENIED)
			   ? NETWORK_ALLOWLIST
			   : (int)settings->network;
	if (mode < 0)
		return -1;
	const struct toml_value *clash = hosts && mode != NETWORK_ALLOWLIST ? hosts
					 : mode == NETWORK_DENIED	    ? ports
									    : NULL;
	if (clash)
		return toml_fail(reader->err, clash, "'%s' contradicts the network mode '%s'",
				 clash->key, network_mode_names[mode]);
	settings->network = (enum network_mode)mode;
	if (mode == NETWORK_DENIED)
		schema_close_network(settings);
	if (mode == NETWORK_FULL)
		settings->allow_hosts.count = 0;
	return 0;
}

int schema_apply(struct arena *arena, const struct toml_value *root, struct run_settings *settings,
		 struct error *err)
{
	const struct reader reader = { arena, settings, err };

	if (toml_expect_keys(root, key_words + 1, err) < 0)
		return -1;
	TOML_EACH(value, root) {
		ARRAY_EACH(key, keys)
			if (text_equal(key->name, value->key) && read_key(&reader, key, value) < 0)
				return -1;
	}
	return read_network(&reader, root);
}
