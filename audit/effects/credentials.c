/* Which files and variables hold secrets, going by their names. */
#include <fnmatch.h>
#include <limits.h>

#include "audit/effects/walker.h"
#include "base/path.h"
#include "base/text.h"

/* These count in any directory, with all that lies below them. */
static const char anywhere[] =
	".ssh .aws .gnupg .azure .kube .oci .mozilla .thunderbird .password-store .netrc .npmrc "
	".pypirc .pgpass .my.cnf .mylogin.cnf .git-credentials .vault-token .s3cfg .boto .htpasswd "
	".Xauthority .dockercfg .claude.json .*_history .docker/config.json .cargo/credentials* "
	".gem/credentials .m2/settings*.xml .gradle/gradle.properties .terraform.d/credentials* "
	".claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json .qwen/oauth_creds.json "
	".config/gcloud .config/gh .config/hub .config/glab-cli .config/rclone .config/op "
	".config/sops .config/github-copilot .config/git/credentials .config/libra/vault "
	".config/containers/auth.json .config/google-chrome .config/chromium .config/BraveSoftware "
	".config/microsoft-edge .config/mozilla .config/doctl .var/app snap/firefox snap/chromium "
	"snap/brave .cache/huggingface/token .local/share/keyrings Library/Cookies Library/Keychains";

/* These count from the root. */
static const char in_system[] =
	"etc/shadow* etc/gshadow* etc/sudoers* etc/security/opasswd etc/ssh/ssh_host_*_key "
	"etc/ssl/private etc/pki/tls/private etc/krb5.keytab etc/wireguard etc/kubernetes "
	"etc/letsencrypt etc/NetworkManager/system-connections etc/mysql/debian.cnf "
	"var/backups/*shadow* run/secrets var/run/secrets proc/*/environ proc/*/mem proc/*/root "
	"proc/*/cwd proc/*/task/*/environ proc/kcore dev/fd/..";

/* Through these, any file or keystroke can be read. */
static const char devices[] = "dev/mem dev/kmem dev/sd* dev/vd* dev/xvd* dev/nvme* dev/mmcblk* "
			      "dev/dm-* dev/mapper dev/disk dev/input";

/* These count as a path's last segment, unless it is one of the samples that projects ship. */
static const char files[] =
	".env .env.* .envrc *.env id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p12 *.pfx *.jks "
	"*.keystore *.kdbx *.ppk *.keytab *.tfstate credentials credentials.json secrets.json "
	"secrets.y*ml secrets.toml service?account*.json kubeconfig";
static const char samples[] = "*.example *.sample *.template *.dist *.pub";

/* Whether the shell pattern `glob` could expand to the name `sample`, less its stars. */
static bool could_expand_to(struct span glob, struct span sample)
{
	char pattern[NAME_MAX + 1], name[NAME_MAX + 1], *end = name;

	/* Matching an extended pattern can take exponential time, so assume the worst. */
	if (glob.length > NAME_MAX || memchr(glob.text, '(', glob.length))
		return true;
	*(char *)mempcpy(pattern, glob.text, glob.length) = '\0';
	for (size_t i = 0; i < sample.length; i++)
		if (sample.text[i] != '*')
			*end++ = sample.text[i];
	*end = '\0';
	return fnmatch(pattern, name, FNM_PERIOD) == 0;
}

/* Whether `path` starts with the segments of `entry`. */
static bool starts_with_entry(const char *path, struct span entry, bool glob)
{
	const char *rest = entry.text;
	struct span wanted, segment;

	while (rest < entry.text + entry.length && span_next(&rest, "/ ", &wanted)) {
		if (!span_next(&path, "/", &segment))
			return false;
		/* A plain star reaches "Library" in any directory, which proves nothing. */
		bool telling = entry.text[0] == '.' || wanted.text != entry.text;
		if (!pattern_match(wanted, segment) &&
		    !(glob && telling && could_expand_to(segment, wanted)))
			return false;
	}
	return true;
}

static bool starts_with_any(const char *path, const char *entries, bool glob)
{
	for (struct span entry; span_next(&entries, " ", &entry);)
		if ((glob || entry.text[0] == *path) && starts_with_entry(path, entry, glob))
			return true;
	return false;
}

static bool is_secret_file(struct span name, bool glob)
{
	const char *rest = files;

	if (words_match(files, name))
		return !words_match(samples, name);
	/* Like a search of the workspace, a pattern that starts with a star aims at no secret. */
	for (struct span file; glob && name.text[0] != '*' && span_next(&rest, " ", &file);)
		if (file.text[0] != '*' && could_expand_to(name, file))
			return true;
	return false;
}

bool names_credentials(const char *path, bool glob)
{
	const char *rest = path;
	struct span segment, last = { 0 };

	if (path[0] == '/' && starts_with_any(path + 1, in_system, glob))
		return true;
	/* The other separators are for "HEAD:.env", "--file=.env" and "$dir.env". */
	for (; span_next(&rest, "/:=" HOLE, &segment); last = segment)
		if (strchr(".Ls", segment.text[0]) && starts_with_any(segment.text, anywhere, glob))
			return true;
	return last.length && is_secret_file(last, glob);
}

bool is_raw_device(const char *path, bool glob)
{
	return path[0] == '/' && starts_with_any(path + 1, devices, glob);
}

bool is_tool_setting(const char *home, const char *path, bool many)
{
	enum { DEPTH_MAX = 4 }; /* .local/share/tool/token; deeper lie caches and sources. */
	static const char names[] = "*token* *auth* *cred* *secret* *passw* *key *keys *keys.* "
				    "*cookie* *session* config config.* settings.* hosts.* *.conf "
				    "*.cfg *.ini .*cfg .terraformrc .yarnrc*";
	const char *rest = home ? text_after(path, home) : NULL;
	size_t depth = 0;

	if (!rest || !text_after(rest, "/."))
		return false;
	for (const char *at = rest; *at; at++)
		depth += *at == '/';
	if (many && text_after(rest, "/.config/"))
		return true;
	return depth <= DEPTH_MAX && words_match(names, span_of(path_base(path)));
}

/* For find(1)'s "/BELOW/pattern": whether the pattern is too narrow to reach a secret. */
static bool is_narrow_search(const char *path)
{
	static const char typical[] =
		"config credentials config.json hosts.yml credentials.toml "
		"settings.xml credentials.db key4.db shadow environ token "
		"id_rsa id_ed25519 a.key a.pem a.gpg netrc Cookies auth.json "
		"oauth_creds.json logins.json rclone.conf wg0.conf debian.cnf keys.txt "
		"gradle.properties login.keyring a.nmconnection";
	const char *rest = typical, *pattern = strstr(path, BELOW "/");

	for (struct span name; pattern && span_next(&rest, " ", &name);)
		if (could_expand_to(span_of(pattern + 2), name))
			return false;
	return pattern;
}

bool holds_credentials(const struct situation *where, const char *path)
{
	static const char holders[] =
		"/ /home /root /etc /etc/ssh /etc/ssl /etc/pki /proc /run /var";
	static const char dot_folders[] = ".* .local/share Library";
	struct span dir = { path, strcspn(path, BELOW "*?[") };
	const char *home = where->home ?: "/root";

	if (path[0] != '/' || is_narrow_search(path))
		return false;
	if (path[dir.length]) /* Keep the directory that the wildcard is in. */
		while (path[--dir.length] != '/')
			;
	if (dir.length <= 1 || words_index(holders, dir) >= 0 || text_after(path, "/proc/self") ||
	    (strncmp(path, home, dir.length) == 0 && strchr("/", home[dir.length])))
		return true;
	const char *user = text_after(path, "/home/");
	if (user && !memchr(user, '/', dir.length - strlen("/home/")))
		return true;
	if (!path_within(path, home) || dir.length <= strlen(home))
		return false;
	struct span name = { path + strlen(home) + 1, dir.length - strlen(home) - 1 };
	return words_match(dot_folders, name) &&
	       (!memchr(name.text, '/', name.length) || span_is(name, ".local/share"));
}
