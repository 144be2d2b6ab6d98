#include "runtime/profile/secrets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"

/* Directories look empty, so that their tools carry on unconfigured. Files cannot be opened. */
enum style {
	FILE_CLOSED,
	FILE_EMPTY, /* Its tools read it unasked, and fail if they cannot. */
	FILES_LISTED, /* Its variable may name several, with colons between. */
	DIRECTORY,
	DIRECTORY_OF_KEYS, /* Dotfile managers put symlinks in it, whose targets are hidden too. */
};

/* The strings lie in the rows, since a pointer would cost every launch a relocation. */
static const struct credential {
	char path[40]; /* Below HOME. XDG's variables move the ones in .config and .local/share. */
	unsigned char style;
	char variable[28]; /* Names another place for it, or for its directory if `in_variable`. */
	bool in_variable;
} credentials[] = {
	{ ".ssh", DIRECTORY_OF_KEYS },
	{ ".gnupg", DIRECTORY_OF_KEYS, "GNUPGHOME" },
	{ ".netrc", FILE_EMPTY, "NETRC" },
	{ ".env", FILE_EMPTY },
	{ ".git-credentials" },
	{ ".config/git/credentials" },
	{ ".pgpass", FILE_EMPTY },
	{ ".my.cnf", FILE_EMPTY },
	{ ".vault-token" },
	{ ".config/op", DIRECTORY },
	{ ".config/sops", DIRECTORY },
	{ ".password-store", DIRECTORY, "PASSWORD_STORE_DIR" },
	{ ".local/share/keyrings", DIRECTORY },
	{ ".Xauthority", FILE_CLOSED, "XAUTHORITY" },
	/* Clouds and forges */
	{ ".aws", DIRECTORY_OF_KEYS },
	{ "", FILE_CLOSED, "AWS_SHARED_CREDENTIALS_FILE" },
	{ ".azure", DIRECTORY, "AZURE_CONFIG_DIR" },
	{ ".config/gcloud", DIRECTORY, "CLOUDSDK_CONFIG" },
	{ ".oci", DIRECTORY_OF_KEYS },
	{ ".config/doctl", DIRECTORY },
	{ ".config/rclone", DIRECTORY },
	{ ".s3cfg" },
	{ ".boto", FILE_EMPTY },
	{ ".docker", DIRECTORY_OF_KEYS, "DOCKER_CONFIG" },
	{ ".config/containers/auth.json" },
	{ ".kube", DIRECTORY_OF_KEYS },
	{ "", FILES_LISTED, "KUBECONFIG" },
	{ ".terraform.d/credentials.tfrc.json" },
	{ ".config/gh", DIRECTORY_OF_KEYS, "GH_CONFIG_DIR" },
	{ ".config/hub" },
	{ ".config/glab-cli", DIRECTORY },
	{ ".config/libra/vault", DIRECTORY },
	/* Package registries */
	{ ".npmrc", FILE_EMPTY, "NPM_CONFIG_USERCONFIG" },
	{ ".pypirc" },
	{ ".cargo/credentials", FILE_CLOSED, "CARGO_HOME", true },
	{ ".cargo/credentials.toml", FILE_CLOSED, "CARGO_HOME", true },
	{ ".gem/credentials" },
	{ ".local/share/gem/credentials" },
	{ ".cache/huggingface/token", FILE_EMPTY, "HF_HOME", true },
	{ ".cache/huggingface/stored_tokens", FILE_EMPTY, "HF_HOME", true },
	{ ".huggingface/token", FILE_EMPTY },
	/* People type tokens into command lines */
	{ ".bash_history", FILE_EMPTY },
	{ ".zsh_history", FILE_EMPTY },
	/* Browsers and mail */
	{ ".thunderbird", DIRECTORY },
	{ ".mozilla", DIRECTORY },
	{ ".config/mozilla", DIRECTORY },
	{ ".config/google-chrome", DIRECTORY },
	{ ".config/chromium", DIRECTORY },
	{ ".config/BraveSoftware", DIRECTORY },
	{ ".config/microsoft-edge", DIRECTORY },
	{ "snap/firefox", DIRECTORY },
	{ "snap/chromium", DIRECTORY },
	{ "snap/brave", DIRECTORY },
	{ ".var/app", DIRECTORY },
	/* Agents */
	{ ".claude.json" },
	{ ".claude/.credentials.json", FILE_CLOSED, "CLAUDE_CONFIG_DIR", true },
	{ ".codex/auth.json", FILE_CLOSED, "CODEX_HOME", true },
	{ ".codex/.credentials.json", FILE_CLOSED, "CODEX_HOME", true },
	{ ".gemini/oauth_creds.json" },
	{ ".gemini/mcp-oauth-tokens.json" },
	{ ".gemini/.env" },
	{ ".qwen/oauth_creds.json" },
	{ ".qwen/.env" },
	{ ".copilot-shell/oauth_creds.json" },
	{ ".copilot-shell/.env" },
	{ ".config/cursor/auth.json" },
	{ ".config/github-copilot", DIRECTORY },
	{ ".local/share/opencode/auth.json" },
};

/* Root keeps its uid, and with it the right to read these. */
static const char system_secrets[][32] = {
	"/etc/shadow",
	"/etc/shadow-",
	"/etc/gshadow",
	"/etc/gshadow-",
	"/etc/ssl/private",
	"/etc/ssh/ssh_host_rsa_key",
	"/etc/ssh/ssh_host_ecdsa_key",
	"/etc/ssh/ssh_host_ed25519_key",
};

static void hide(struct places *places, const char *path, enum style style)
{
	struct step step = { .mode = style == FILE_CLOSED ? 0 : 0444, .reason = "credentials" };
	struct strings links = { 0 };

	if (!path || path[0] != '/' || place_is_kernels(path))
		return;
	struct found found = place_hide(places, path, RANK_SECRET, step);
	if (style != DIRECTORY_OF_KEYS || !S_ISDIR(found.mode))
		return;
	if (directory_list(places->arena, AT_FDCWD, found.path, DT_LNK, &links) < 0)
		place_check(places, errno, found.path);
	VEC_EACH(name, &links) {
		struct found target =
			place_look(places, path_join(places->arena, found.path, *name));
		bool above_home = places->home && path_within(places->home, target.path);
		if (S_ISREG(target.mode) || (S_ISDIR(target.mode) && !above_home))
			hide(places, target.path, FILE_CLOSED);
	}
}

static void hide_elsewhere(struct places *places, const struct credential *row)
{
	const char *moved = row->variable[0] ? user_variable(row->variable) : NULL;
	const char *config = text_after(row->path, ".config/"),
		   *data = text_after(row->path, ".local/share/");

	if (moved && row->style == FILES_LISTED)
		for (char *rest = arena_strdup(places->arena, moved); rest;)
			hide(places, strsep(&rest, ":"), FILE_CLOSED);
	else if (moved)
		hide(places,
		     row->in_variable ? path_join(places->arena, moved, path_base(row->path))
				      : moved,
		     row->style);
	if (config && user_variable("XDG_CONFIG_HOME"))
		hide(places, user_path(places->arena, USER_CONFIG, config), row->style);
	if (data && user_variable("XDG_DATA_HOME"))
		hide(places, user_path(places->arena, USER_DATA, data), row->style);
}

/* The home in /etc/passwd, which keeps its keys when HOME points elsewhere. NSS is too slow. */
static const char *account_home(struct places *places)
{
	AUTO_BUF struct buf passwd = { 0 };
	uid_t uid = geteuid();

	place_read(places, "/etc/passwd", &passwd);
	for (char *rest = passwd.data, *line; (line = strsep(&rest, "\n"));) {
		const char *fields[6] = { 0 };
		ARRAY_EACH(field, fields)
			*field = strsep(&line, ":");
		if (fields[5] && fields[5][0] == '/' && strtoul(fields[2], NULL, 10) == uid)
			return arena_strdup(places->arena, fields[5]);
	}
	return NULL;
}

void secrets_hide_credentials(struct places *places)
{
	const char *account = account_home(places);
	struct found other = account ? place_look(places, account) : (struct found){ 0 };
	bool two_homes = other.mode && !(places->home && text_equal(other.path, places->home));

	ARRAY_EACH(row, credentials) {
		if (row->path[0] && places->home)
			hide(places, path_join(places->arena, places->home, row->path), row->style);
		if (row->path[0] && two_homes)
			hide(places, path_join(places->arena, other.path, row->path), row->style);
		hide_elsewhere(places, row);
	}
	ARRAY_EACH(path, system_secrets)
		if (access(*path, R_OK) == 0 ||
		    (errno != ENOENT && (errno != EACCES || geteuid() == 0)))
			hide(places, *path, FILE_CLOSED);
}

void secrets_show_known_hosts(struct places *places)
{
	if (places->settings->network == NETWORK_DENIED || !places->home ||
	    places->settings->empty_root)
		return;
	struct found found = place_find(places->arena,
					path_join(places->arena, places->home, ".ssh/known_hosts"));
	VEC_EACH(grant, &places->settings->grants)
		if (grant->kind == GRANT_HIDE && strstr(grant->path, ".ssh"))
			return;
	if (S_ISREG(found.mode) && !found.links.count)
		place_show(places, &found, RANK_SECRET,
			   (struct step){ .read_only = true, .reason = "lets ssh check servers" });
}
