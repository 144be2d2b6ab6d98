/* --sandbox-policy, as libra sends it to $LIBRA_LINUX_SANDBOX_EXE. */
#include "base/path.h"
#include "base/text.h"
#include "runtime/compat/dialect.h"
#include "runtime/network/hosts.h"

static const char option[] = "--sandbox-policy";

/* Each list of choices is in the order of its enum. */
static const char types[] = "read-only workspace-write danger-full-access external-sandbox";
enum type { TYPE_READ_ONLY, TYPE_WORKSPACE_WRITE, TYPE_FULL_ACCESS, TYPE_EXTERNAL };

static const char modes[] = "denied allowlist full";
_Static_assert(NETWORK_DENIED == 0 && NETWORK_ALLOWLIST == 1 && NETWORK_FULL == 2,
	       "the order of modes");

/* Writing to one of these controls the host. */
static bool is_refused_root(const char *path)
{
	static const char trees[][20] = { "/proc", "/sys", "/dev", "/run/libvirt",
					  "/var/run/libvirt" };

	ARRAY_EACH(tree, trees)
		if (path_within(path, *tree))
			return true;
	return text_equal(path, "/") || text_equal(path_base(path), "docker.sock") ||
	       text_equal(path_base(path), "containerd.sock");
}

static int read_root(struct json_field root, void *context, struct error *err)
{
	struct dialect *dialect = context;
	const char *text = field_string(root, err);

	if (!text)
		return -1;
	const char *path = dialect_canonical(dialect, text);
	if (is_refused_root(path))
		return fail(err, 0, "%s: %s cannot be a writable root, since it controls the host",
			    root.path, path);
	dialect_grant(dialect, (struct grant){ GRANT_WRITE, path, option });
	return 0;
}

static int read_roots(struct json_field policy, struct dialect *dialect, struct error *err)
{
	bool no_tmp = false, no_tmpdir = false;

	if (field_each(field_member(policy, "writable_roots"), read_root, dialect, err) < 0 ||
	    field_bool(field_member(policy, "exclude_slash_tmp"), &no_tmp, err) < 0 ||
	    field_bool(field_member(policy, "exclude_tmpdir_env_var"), &no_tmpdir, err) < 0)
		return -1;
	dialect->writes_cwd = !dialect->grants.count;
	if (!no_tmp)
		dialect_grant(dialect,
			      (struct grant){ GRANT_WRITE, "/tmp", option, .optional = true });
	if (!no_tmpdir && dialect->tmpdir)
		dialect_grant(dialect, (struct grant){ GRANT_WRITE, dialect->tmpdir, option,
						       .optional = true });
	return 0;
}

struct service {
	struct dialect *dialect;
	const char *host;
};

static int read_port(struct json_field port, void *context, struct error *err)
{
	const struct service *service = context;
	struct dialect *dialect = service->dialect;
	double number = cJSON_GetNumberValue(port.value);

	if (!(number >= 1 && number <= UINT16_MAX) || number != (int)number)
		return field_wrong(port, "a port from 1 to 65535", err);
	VEC_PUSH(dialect->arena, &dialect->allow_hosts,
		 { hosts_with_port(dialect->arena, service->host, (uint16_t)number), option });
	return 0;
}

static int read_service(struct json_field entry, void *context, struct error *err)
{
	struct json_field host = field_member(entry, "host"), ports = field_member(entry, "ports");
	struct json_field protocol = field_member(entry, "protocol");
	struct service service = { context };
	struct dialect *dialect = context;
	int udp = 0;

	if (field_object(entry, err) < 0 || !(service.host = field_string(host, err)) ||
	    (protocol.value && (udp = field_choice(protocol, "tcp udp", err)) < 0))
		return -1;
	if (*service.host == '@') /* To us that would name a set of hosts. */
		return field_wrong(host, "a host name or an address", err);
	if (hosts_check(service.host, err) < 0)
		return fail(err, 0, "%s", host.path);
	if (udp) {
		VEC_PUSH(dialect->arena, &dialect->warnings,
			 arena_printf(dialect->arena,
				      "%s stays closed to UDP, since only TCP is relayed",
				      service.host));
		return 0;
	}
	/* Without ports, a rule of ours allows those of HTTP and HTTPS. */
	if (!ports.value || (cJSON_IsArray(ports.value) && !ports.value->child))
		VEC_PUSH(dialect->arena, &dialect->allow_hosts, { service.host, option });
	return field_each(ports, read_port, &service, err);
}

static int read_network(struct json_field access, struct dialect *dialect, struct error *err)
{
	int mode = cJSON_IsTrue(access.value) ? NETWORK_FULL : NETWORK_DENIED;

	if (access.value && !cJSON_IsBool(access.value) &&
	    (field_object(access, err) < 0 ||
	     (mode = field_choice(field_member(access, "mode"), modes, err)) < 0))
		return -1;
	dialect->network = (enum network_mode)mode;
	if (mode != NETWORK_ALLOWLIST)
		return 0;
	return field_each(field_member(access, "services"), read_service, dialect, err);
}

static int read_policy(struct json_field policy, struct dialect *dialect, struct error *err)
{
	static const char protected_names[][8] = { ".git", ".libra", ".codex", ".agents" };
	int type = field_object(policy, err) < 0
			   ? -1
			   : field_choice(field_member(policy, "type"), types, err);

	dialect->reads_root = true;
	if (type < 0 || type == TYPE_READ_ONLY)
		return type < 0 ? -1 : 0;
	if (type == TYPE_WORKSPACE_WRITE) {
		ARRAY_EACH(name, protected_names)
			VEC_PUSH(dialect->arena, &dialect->protected_names, *name);
		if (read_roots(policy, dialect, err) < 0)
			return -1;
	} else {
		dialect_grant(dialect, (struct grant){ GRANT_WRITE, "/", option });
	}
	if (type != TYPE_FULL_ACCESS)
		return read_network(field_member(policy, "network_access"), dialect, err);
	dialect->network = NETWORK_FULL;
	return 0;
}

int dialect_read_libra_policy(struct dialect *dialect, const char *json, struct error *err)
{
	return dialect_read(dialect, option, json, read_policy, err);
}
