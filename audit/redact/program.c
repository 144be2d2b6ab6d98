/* Options and keywords that take a secret only for certain programs: mysql -p, but not mkdir -p. */
#include "audit/redact/text.h"
#include "base/array.h"

/* A program counts anywhere in its command, so that sudo, ssh and docker exec need no rules. */
static const struct program_rule {
	char programs[80];
	char subcommands[20]; /* One of these must follow, if any is given. */
	char triggers[40];
	char separator;
	unsigned char words_between;
	bool prompts; /* Alone, the option asks for the password. */
} rules[] = {
	{ " mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump ", "", " -p ",
	  .prompts = true },
	{ " mysqlbinlog mysqlsh mariadb mariadb-dump mariadb-admin ", "", " -p ", .prompts = true },
	{ " mongo mongosh mongodump mongorestore mongoexport mongoimport mycli cqlsh ", "",
	  " -p " },
	{ " sshpass 7z 7za 7zr rar unrar useradd usermod ", "", " -p " },
	{ " rar unrar ", "", " -hp " },
	{ " cypher-shell twine xfreerdp rdesktop beeline ", "", " -p " },
	{ " xfreerdp xfreerdp3 wlfreerdp sdl-freerdp ", "", " /p /gp /pth " },
	{ " signtool signtool.exe schtasks schtasks.exe ", "", " /p /P /rp /RP " },
	{ " docker podman buildah nerdctl skopeo oras crane helm az oc cf ", " login ", " -p " },
	{ " sqlcmd bcp osql isql tsql zip unzip ipmitool mosquitto_pub mosquitto_sub ", "",
	  " -P " },
	{ " redis-cli valkey-cli redis-benchmark keydb-cli ", "", " -a auth AUTH " },
	{ " ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd ", "", " -w " },
	{ " ldappasswd slappasswd ", "", " -s " },
	{ " ssh-keygen ", "", " -N -P " },
	{ " openssl ", "", " -k -K -hmac " },
	{ " openssl ", " passwd ", " -1 -5 -6 -apr1 " },
	{ " nuget ", "", " -k " },
	{ " kubectl oc ", " secret ", " --from-literal ", '=' },
	{ " security ", "", " -w -p " },
	{ " snmpget snmpwalk snmpset ", "", " -c -A -X " },
	{ " gh ", " secret ", " -b --body " },
	{ " az ", " secret ", " --value " },
	{ " aws ", " put-parameter ", " --value " },
	{ " curl ", "", " -b ", '=' },
	{ " curl etcdctl ", "", " -u -U --user --proxy-user ", ':' },
	{ " http https xh httpie ", "", " -a --auth ", ':' },
	{ " ab ", "", " -A -P ", ':' },
	{ " lftp ", "", " -u ", ',' },
	{ " smbclient smbget smbcacls rpcclient net samba-tool ", "", " -U --user ", '%' },
	{ " mysqladmin nmcli ", "", " password " },
	{ " vault cargo ", "", " login " },
	{ " ngrok ", "", " authtoken add-authtoken " },
	{ " htpasswd ", "", " -nb -bn -nbB -Bbn -bnB -nBb -Bnb ", .words_between = 1 },
	{ " htpasswd mosquitto_passwd ", "", " -b -bc -cb -bB -Bb -Bbc -cbB -bcB ",
	  .words_between = 2 },
	{ " mc ", " alias ", " set ", .words_between = 3 },
	{ " pulumi ", " set ", " --secret ", .words_between = 1 },
	{ " rabbitmqctl ", "", " add_user change_password ", .words_between = 1 },
};
_Static_assert(ARRAY_COUNT(rules) <= 64, "each rule has a bit in struct program_state");

/* The triggers above that are not options. */
static const char keywords[] = " auth password login authtoken add-authtoken add_user"
			       " change_password set ";
/* Programs whose -p is known to mean something else. For the rest it may be a password. */
static const char other_p[] =
	" docker podman nerdctl ssh scp sftp rsync cp mkdir rmdir install mktemp ps git diff patch tar"
	" sudo su psql pg_dump pg_restore journalctl systemctl nc nmap lsof top strace gdb pytest"
	" unittest unshare nsenter xargs cargo go tsc mypy npx virtualenv conda uv make read type"
	" command time ls grep sed perl node tmux screen iptables unzip ";

static void note_word(struct program_state *state, struct range word)
{
	state->has_other_p = state->has_other_p || redact_listed(other_p, word);
	state->names_user =
		state->names_user || redact_listed(" -u --user --username login ", word);
	for (size_t i = 0; *word.start != '-' && i < ARRAY_COUNT(rules); i++) {
		uint64_t bit = 1ULL << i;
		if (redact_listed(rules[i].programs, word))
			*(*rules[i].subcommands ? &state->named : &state->active) |= bit;
		else if ((state->named & bit) && redact_listed(rules[i].subcommands, word))
			state->active |= bit;
	}
}

static void read_up_to(struct program_state *state, const char *end)
{
	while (state->unread < end) {
		struct range word = { state->unread, skip_name(state->unread) };
		if (range_length(word) && !is_one_of(*word.end, "/:"))
			note_word(state, word);
		state->unread = range_length(word) ? word.end : word.end + 1;
	}
}

/* Where the trigger ends within `word`: a short option may have its value attached. */
static const char *match_trigger(const struct program_rule *rule, struct range word)
{
	for (const char *trigger = rule->triggers + 1; *trigger;) {
		size_t length = strcspn(trigger, " ");
		bool letter =
			(length == 2 || strncmp(trigger, "-hp ", 4) == 0) && !rule->words_between;
		if (strncmp(word.start, trigger, length) == 0 &&
		    (length == range_length(word) ||
		     (letter && *trigger == '-' && trigger[1] != 'k')))
			return word.start + length;
		/* At the end of a cluster: curl -sSu user:password. */
		if (letter && rule->separator && word.start[0] == '-' && word.start[1] != '-' &&
		    word.end[-1] == trigger[1])
			return word.end;
		trigger += length + 1;
	}
	return NULL;
}

struct secret_operand redact_program_operand(struct program_state *state, struct range word)
{
	if (!is_one_of(*word.start, "-/") && !redact_listed(keywords, word))
		return (struct secret_operand){ 0 };
	read_up_to(state, word.start);
	for (size_t i = 0; state->active >> i; i++) {
		const struct program_rule *rule = &rules[i];
		const char *after = state->active >> i & 1 ? match_trigger(rule, word) : NULL;
		if (!after)
			continue;
		if (strcmp(rule->triggers, " -p ") == 0) /* The next: sshpass -p X ssh -p 22. */
			state->active &= ~(1ULL << i);
		return (struct secret_operand){ after, rule->words_between, rule->separator,
						rule->prompts };
	}
	if (!state->has_other_p && range_length(word) == 2 && strncmp(word.start, "-p", 2) == 0)
		return (struct secret_operand){ word.end, .guess = state->names_user
									   ? SECRET
									   : SECRET_IF_RANDOM };
	return (struct secret_operand){ 0 };
}

bool redact_program_reads_secret(struct range command)
{
	static const char signs[][24] = {
		"sudo -S",	  "sudo -kS",	     "passwd",
		"password-stdin", "token-stdin",     "--with-token",
		"-passphrase",	  "--passphrase-fd", "cryptsetup",
		"kinit",	  "secret set",	     "secret create",
		"secret put",	  "secrets create",  "secrets versions add"
	};

	ARRAY_EACH(sign, signs) {
		const char *found =
			memmem(command.start, range_length(command), *sign, strlen(*sign));
		if (found && (found == command.start || found[-1] != '/'))
			return true;
	}
	return false;
}
