#include <criterion/criterion.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/text.h"
#include "runtime/compat/bwrap_plan.h"
#include "runtime/compat/bwrap_table.h"
#include "runtime/compat/bwrap_words.h"
#include "runtime/compat/dialect.h"
#include "runtime/compat/proxies.h"

static struct arena arena;
static struct bwrap_request request;
static struct dialect dialect;
static struct error err;

static void release(void)
{
	arena_free(&arena);
}

TestSuite(bwrap, .fini = release);
TestSuite(dialect, .fini = release);

/* Parses and checks words that have spaces between them. */
static bool parses(const char *line)
{
	VEC(char *) words = { 0 };
	char *rest = arena_strdup(&arena, line);

	while (rest)
		VEC_PUSH(&arena, &words, strsep(&rest, " "));
	VEC_PUSH(&arena, &words, NULL);
	request = bwrap_request_empty();
	error_clear(&err);
	return bwrap_options_parse(&arena, &request, words.items, &err) &&
	       bwrap_prepare(&arena, &request, 0, &err) == 0;
}

Test(bwrap, the_table_is_whole)
{
	for (const struct bwrap_option *option = bwrap_table; *option->name; option++) {
		cr_assert(memchr(option->name, 0, sizeof option->name) &&
			  memchr(option->operands, 0, sizeof option->operands) &&
			  memchr(option->help, 0, sizeof option->help));
		cr_assert_eq(bwrap_table_find(option->name), option, "%s", option->name);
	}
}

Test(bwrap, modifiers_apply_to_one_step)
{
	cr_assert(parses("--size 0x1000 --perms 0700 --tmpfs /a --tmpfs /b --overlay-src x "
			 "--overlay-src y --overlay up work /c"));
	const struct step *steps = request.plan.steps.items;
	cr_assert(steps[0].mode == 0700 && steps[0].size == 4096);
	cr_assert(steps[1].mode == 0755 && steps[1].size == 0);
	cr_assert_str_eq(steps[2].layers.items[1], "y");
	cr_assert_str_eq(steps[2].source, "up");
	cr_assert_str_eq(steps[2].work, "work");
	cr_assert_str_eq(steps[2].target, "/c");
}

Test(bwrap, later_options_win)
{
	cr_assert(parses("--unshare-all --share-net --cap-drop ALL --cap-add cap_kill"));
	cr_assert_not(request.plan.unshare & CLONE_NEWNET);
	struct plan plan = plan_empty();
	plan.capabilities = UINT64_MAX;
	bwrap_amend(&arena, &request, &plan);
	cr_assert_eq(plan.capabilities, 1 << 5);

	cr_assert(parses("--share-net --unshare-all --chdir /a --chdir /b"));
	cr_assert(request.plan.unshare & CLONE_NEWNET);
	cr_assert_str_eq(request.directory, "/b");
	cr_assert_str_eq(request.warnings.items[0],
			 "Only the last --chdir option will take effect");
}

Test(bwrap, misuse_is_named)
{
	static const char *const cases[][2] = {
		{ "--bind /a", "--bind takes two arguments" },
		{ "--bind=/a", "Unknown option --bind=/a" },
		{ "--perms 0700 --bind a b", "--perms must be followed" },
		{ "--perms 8", "octal argument" },
		{ "--perms 10000", "octal argument" },
		{ "--size 1 --dir a", "--size must be followed by --tmpfs" },
		{ "--size 1k", "non-zero number" },
		{ "--size -1", "non-zero number" },
		{ "--size 99999999999999999999", "is limited to" },
		{ "--overlay-src a", "must be followed by another" },
		{ "--overlay-src a --ro-overlay b", "at least two" },
		{ "--sync-fd 4294967299", "Invalid fd: 4294967299" },
		{ "--gid x", "Invalid gid: x" },
		{ "--uid 7777", "requires --unshare-user or --userns" },
		{ "--unshare-all --disable-userns", "requires --unshare-user" },
		{ "--setenv A=B c", "setenv failed" },
		{ "--cap-add chown", "unknown cap: chown" },
		{ "--file 999 /a", "Bad file descriptor" },
		{ "--info-fd 999", "--info-fd 999" },
	};

	ARRAY_EACH(row, cases) {
		cr_expect_not(parses((*row)[0]), "%s", (*row)[0]);
		cr_expect(strstr(err.text, (*row)[1]), "%s: %s", (*row)[0], err.text);
	}
}

static const char *args_option(const char *bytes, size_t length)
{
	int fd = memfd_create("args", 0);

	cr_assert(fd_write_all(fd, bytes, length) == 0 && lseek(fd, 0, SEEK_SET) == 0);
	return arena_printf(&arena, "--args %d", fd);
}
#define ARGS(bytes) args_option(bytes, sizeof(bytes) - 1)

Test(bwrap, args_come_from_a_descriptor_once)
{
	const char *option = ARGS("--setenv\0A\0\0--chdir\0a b");

	cr_assert(parses(option));
	cr_assert_str_eq(request.env_edits.items[0].value, "");
	cr_assert_str_eq(request.directory, "a b");
	cr_assert_not(parses(option));
	cr_assert_not(parses(ARGS("--args\0"
				  "0\0")));
	cr_assert(parses(ARGS("stray\0--unshare-net\0")));
	cr_assert(strstr(request.warnings.items[0], "ignoring 'stray'"));
}

Test(bwrap, messages_take_its_words)
{
	cr_assert_str_eq(bwrap_words(&arena, &(struct error){ 0, "cannot mount proc on /proc" }),
			 "Can't mount proc on /proc");
	cr_assert_str_eq(bwrap_words(&arena, &(struct error){ 0, "cannot run x: no" }),
			 "execvp x: no");
	cr_assert_str_eq(bwrap_words(&arena, &(struct error){ 0, "Invalid fd: x" }),
			 "Invalid fd: x");
}

/* The JSON has ' for ". */
static bool reads(int (*read)(struct dialect *, const char *, struct error *), const char *text)
{
	char *json = arena_strdup(&arena, text);

	for (char *quote = json; (quote = strchr(quote, '\''));)
		*quote = '"';
	dialect = (struct dialect){ &arena, "/made-up/cwd", "/made-up/tmp" };
	error_clear(&err);
	return read(&dialect, json, &err) == 0;
}

static const char *grants(void)
{
	const char *text = "";

	VEC_EACH(grant, &dialect.grants)
		text = arena_printf(&arena, "%s%c:%s ", text, "wrh"[grant->kind], grant -> path);
	return text;
}

#define SPECIAL(kind, access) \
	"{'path':{'type':'special','value':{'kind':'" kind "'}},'access':'" access "'}"
#define LITERAL(path, access) "{'path':{'type':'path','path':'" path "'},'access':'" access "'}"
#define RESTRICTED(entries) "{'kind':'restricted','entries':[" entries "]}"

Test(dialect, entries_become_grants)
{
	cr_assert(
		reads(dialect_read_file_policy,
		      RESTRICTED(SPECIAL("root", "read") "," SPECIAL("tmpdir", "write") "," SPECIAL(
			      "minimal", "write") "," LITERAL("/a/../b/", "none"))));
	cr_assert(dialect.reads_root && !dialect.writes_cwd);
	cr_assert_str_eq(grants(), "w:/made-up/tmp h:/b ");
	cr_assert(reads(dialect_read_file_policy, "{'kind':'restricted','other':1}"));
	cr_assert(!dialect.reads_root && !dialect.grants.count);
}

Test(dialect, libra_adds_the_cwd_only_without_roots)
{
	cr_assert(reads(dialect_read_libra_policy,
			"{'type':'workspace-write','network_access':true}"));
	cr_assert(dialect.writes_cwd && dialect.network == NETWORK_FULL);
	cr_assert_str_eq(grants(), "w:/tmp w:/made-up/tmp ");
	cr_assert(reads(
		dialect_read_libra_policy,
		"{'type':'workspace-write','writable_roots':['a'],'exclude_slash_tmp':true}"));
	cr_assert(!dialect.writes_cwd && dialect.network == NETWORK_DENIED);
	cr_assert_str_eq(grants(), "w:/made-up/cwd/a w:/made-up/tmp ");
	cr_assert(reads(dialect_read_libra_policy, "{'type':'read-only','network_access':true}"));
	cr_assert(!dialect.grants.count && dialect.network == NETWORK_DENIED);
}

#define SERVICES(list) \
	"{'type':'workspace-write','network_access':{'mode':'allowlist','services':[" list "]}}"

Test(dialect, services_become_hosts)
{
	cr_assert(reads(
		dialect_read_libra_policy,
		SERVICES(
			"{'host':'*.a.example','ports':[443,22]},{'host':'2001:db8::1','ports':[80]},"
			"{'host':'b.example','ports':[53],'protocol':'udp'}")));
	cr_assert_eq(dialect.allow_hosts.count, 3);
	cr_assert_str_eq(dialect.allow_hosts.items[1].value, "*.a.example:22");
	cr_assert_str_eq(dialect.allow_hosts.items[2].value, "[2001:db8::1]:80");
	cr_assert_eq(dialect.warnings.count, 1);
}

Test(dialect, errors_name_the_field)
{
	static const char *const files[][2] = {
		{ "[]", "must be an object" },
		{ "{}", "kind is missing" },
		{ "{'kind':'restricted unrestricted'}", "kind must be one of" },
		{ "{'kind':'restricted','entries':{}}", "entries must be a list" },
		{ RESTRICTED(SPECIAL("root", "read") "," SPECIAL("root", "all")),
		  "entries[1].access" },
		{ RESTRICTED(SPECIAL("home", "read")), "entries[0].path.value.kind" },
		{ RESTRICTED(LITERAL("~/a", "read")), "entries[0].path.path must be an absolute" },
	};
	static const char *const libra[][2] = {
		{ "{'type':'other'}", "type must be one of" },
		{ "{'type':'workspace-write','writable_roots':['/sys/x']}",
		  "writable_roots[0]: /sys/x" },
		{ "{'type':'workspace-write','writable_roots':['../..']}",
		  "writable_roots[0]: / " },
		{ "{'type':'workspace-write','exclude_slash_tmp':1}", "exclude_slash_tmp must be" },
		{ SERVICES("{'host':'a.example','ports':[1.5]}"), "services[0].ports[0]" },
		{ SERVICES("{'host':'a.example','ports':['1']}"), "services[0].ports[0]" },
		{ SERVICES("{'host':'*','ports':[1]}"), "services[0].host" },
		{ SERVICES("{'host':'@npm'}"), "services[0].host" },
	};

	ARRAY_EACH(row, files)
		cr_expect(!reads(dialect_read_file_policy, (*row)[0]) &&
				  strstr(err.text, (*row)[1]),
			  "%s: %s", (*row)[0], err.text);
	ARRAY_EACH(row, libra)
		cr_expect(!reads(dialect_read_libra_policy, (*row)[0]) &&
				  strstr(err.text, (*row)[1]),
			  "%s: %s", (*row)[0], err.text);
}

Test(dialect, only_loopback_proxies_count)
{
	cr_assert(proxies_is_variable("npm_config_https_proxy=x"));
	cr_assert_not(proxies_is_variable("NO_PROXY=x") || proxies_is_variable("HTTP_PROXY_X=x"));
	cr_assert_eq(proxies_loopback_port("http://user:p@ss@127.0.0.1:3128/"), 3128);
	cr_assert_eq(proxies_loopback_port("LOCALHOST:8080"), 8080);
	cr_assert_eq(proxies_loopback_port("socks5h://[::1]"), 1080);
	cr_assert_eq(proxies_loopback_port("http://127.0.0.1:1@proxy.example:3128"), 0);
	cr_assert_eq(proxies_loopback_port(""), 0);
}
