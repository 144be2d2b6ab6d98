/* --file-system-sandbox-policy and --network-sandbox-policy, as sandbox-guard sends them. */
#include "base/text.h"
#include "runtime/compat/dialect.h"

static const char file_option[] = "--file-system-sandbox-policy";

/* Each list of choices is in the order of its enum. */
static const char accesses[] = "write read none";
_Static_assert(GRANT_WRITE == 0 && GRANT_READ == 1 && GRANT_HIDE == 2, "the order of accesses");

static const char specials[] =
	"root current_working_directory slash_tmp tmpdir minimal project_roots unknown";
enum special { SPECIAL_ROOT, SPECIAL_CWD, SPECIAL_SLASH_TMP, SPECIAL_TMPDIR };

/* Only a writable path has to exist. */
static void add_path(struct dialect *dialect, enum grant_kind access, const char *path)
{
	if (text_equal(path, "/")) {
		dialect->reads_root = access != GRANT_HIDE;
		if (access != GRANT_WRITE)
			return;
	}
	dialect_grant(dialect,
		      (struct grant){ access, path, file_option, .optional = access != GRANT_WRITE,
				      .reserves = access == GRANT_HIDE });
}

static int read_special(struct json_field value, struct dialect *dialect, enum grant_kind access,
			struct error *err)
{
	int kind = field_object(value, err) < 0
			   ? -1
			   : field_choice(field_member(value, "kind"), specials, err);

	if (kind == SPECIAL_ROOT)
		add_path(dialect, access, "/");
	else if (kind == SPECIAL_CWD && access == GRANT_WRITE)
		dialect->writes_cwd = true;
	else if (kind == SPECIAL_CWD)
		add_path(dialect, access, dialect->cwd);
	else if (kind == SPECIAL_SLASH_TMP)
		dialect_grant(dialect,
			      (struct grant){ access, "/tmp", file_option, .optional = true });
	else if (kind == SPECIAL_TMPDIR && dialect->tmpdir)
		dialect_grant(dialect, (struct grant){ access, dialect->tmpdir, file_option,
						       .optional = true });
	return kind < 0 ? -1 : 0;
}

static int read_entry(struct json_field entry, void *context, struct error *err)
{
	struct json_field place = field_member(entry, "path"), path = field_member(place, "path");
	int access = 0, special = 0;

	if (field_object(entry, err) < 0 || field_object(place, err) < 0 ||
	    (special = field_choice(field_member(place, "type"), "path special", err)) < 0 ||
	    (access = field_choice(field_member(entry, "access"), accesses, err)) < 0)
		return -1;
	if (special)
		return read_special(field_member(place, "value"), context, (enum grant_kind)access,
				    err);
	const char *text = cJSON_GetStringValue(path.value);
	if (!text || *text != '/')
		return field_wrong(path, "an absolute path", err);
	add_path(context, (enum grant_kind)access, dialect_canonical(context, text));
	return 0;
}

static int read_files(struct json_field policy, struct dialect *dialect, struct error *err)
{
	static const char protected_names[][16] = { ".git", ".agents", ".copilot-shell" };
	int open = 0;

	if (field_object(policy, err) < 0 ||
	    (open = field_choice(field_member(policy, "kind"),
				 "restricted unrestricted external-sandbox", err)) < 0)
		return -1;
	if (open) {
		add_path(dialect, GRANT_WRITE, "/");
		return 0;
	}
	ARRAY_EACH(name, protected_names)
		VEC_PUSH(dialect->arena, &dialect->protected_names, *name);
	return field_each(field_member(policy, "entries"), read_entry, dialect, err);
}

static int read_network(struct json_field policy, struct dialect *dialect, struct error *err)
{
	int enabled = field_choice(policy, "restricted enabled", err);

	dialect->network = enabled == 1 ? NETWORK_FULL : NETWORK_DENIED;
	return enabled < 0 ? -1 : 0;
}

int dialect_read_file_policy(struct dialect *dialect, const char *json, struct error *err)
{
	return dialect_read(dialect, file_option, json, read_files, err);
}

int dialect_read_network_policy(struct dialect *dialect, const char *json, struct error *err)
{
	static const char option[] = "--network-sandbox-policy";

	if (text_equal(json, "restricted") || text_equal(json, "enabled"))
		return fail(err, 0, "%s takes a JSON string, with its quotes: '\"%s\"'", option,
			    json);
	return dialect_read(dialect, option, json, read_network, err);
}
