#include <criterion/criterion.h>

#include "base/text.h"
#include "ns/relay/hosts_file.h"
#include "ns/relay/protocol/upstream.h"
#include "runtime/network/hosts.h"

static struct endpoint endpoint(const char *text)
{
	struct endpoint parsed;

	cr_assert_null(endpoint_parse(text, strlen(text), &parsed), "%s", text);
	return parsed;
}

static struct setting_list words(struct arena *arena, const char *text, const char *origin)
{
	struct setting_list list = { 0 };
	char *rest = arena_strdup(arena, text);

	for (const char *word; (word = strsep(&rest, " ")) && *word;)
		VEC_PUSH(arena, &list, (struct setting){ word, origin });
	return list;
}

/* `limit` is the repository's list, or NULL. */
static struct hosts hosts_of(struct arena *arena, const char *allowed, const char *limit)
{
	struct run_settings settings = { .network = NETWORK_ALLOWLIST,
					 .allow_hosts = words(arena, allowed, "config.toml:3"),
					 .narrows_hosts = limit,
					 .narrowing_hosts =
						 words(arena, limit ? limit : "", "repo:1") };
	struct error err = { 0 };
	struct hosts hosts;

	cr_assert_eq(hosts_read(arena, &settings, &hosts, &err), 0, "%s", err.text);
	return hosts;
}

static const char *listed(struct arena *arena, struct hosts hosts)
{
	struct host_services services = hosts_list(arena, &hosts);
	AUTO_BUF struct buf text = { 0 };

	VEC_EACH(service, &services) {
		buf_printf(&text, "%s%s", text.length ? " " : "", service->host);
		VEC_EACH(port, &service->ports)
			buf_printf(&text, "/%u", *port);
	}
	return arena_strdup(arena, buf_text(&text));
}

Test(relay_hosts, endpoints_have_one_spelling)
{
	static const char *const cases[][2] = {
		{ "Example.COM.", "example.com" },
		{ "example.com.:0443", "example.com:443" },
		{ "_a-1.0x.example", "_a-1.0x.example" },
		{ "[2001:DB8:0::1]:22", "[2001:db8::1]:22" },
		{ "2001:db8::1", "2001:db8::1" },
		{ "[::ffff:7f00:1]:80", "127.0.0.1:80" },
	};
	char text[ENDPOINT_TEXT_SIZE];

	ARRAY_EACH(row, cases) {
		struct endpoint parsed = endpoint((*row)[0]);
		cr_expect_str_eq(endpoint_format(&parsed, text), (*row)[1]);
	}
}

Test(relay_hosts, ambiguous_endpoints_are_refused)
{
	static const char *const cases[] = { "",
					     ".",
					     "a..b",
					     ".a",
					     "a..",
					     "a b",
					     "a%00.b",
					     "u@a",
					     "a/b",
					     "a\\b",
					     "a\r\n",
					     "\xc3\xbcx.de",
					     "2130706433",
					     "127.1",
					     "0x7f.0.0.1",
					     "0177.0.0.1",
					     "1.2.3.0x4",
					     "1.2.3.4.5",
					     "a:",
					     "a:0",
					     "a:65536",
					     "a:4294967376",
					     "a:+80",
					     "a:80:80",
					     "[::1",
					     "[::1]80",
					     "[a]:80",
					     "[1.2.3.4]",
					     "fe80::1%eth0",
					     "*.a" };
	struct endpoint parsed;
	char name[300];

	ARRAY_EACH(text, cases)
		cr_expect_not_null(endpoint_parse(*text, strlen(*text), &parsed), "%s", *text);
	cr_expect_not_null(endpoint_parse("evil.org\0.example.com", 21, &parsed));
	memset(name, 'a', sizeof name);
	cr_expect(!endpoint_parse(name, 63, &parsed) && endpoint_parse(name, 64, &parsed));
	name[60] = name[120] = name[180] = name[240] = '.';
	cr_expect(!endpoint_parse(name, 253, &parsed) && endpoint_parse(name, 254, &parsed));
}

Test(relay_hosts, addresses_are_classified)
{
	static const char *const cases[][2] = {
		{ "public",
		  "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 "
		  "169.253.255.255 192.169.0.0 198.18.0.1 203.0.113.9 223.255.255.255 2001:db8::1 "
		  "::ffff:203.0.113.9 64:ff9b::203.0.113.9 2002:cb00:7109::1" },
		{ "loopback",
		  "127.0.0.1 127.255.255.254 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::" },
		{ "private",
		  "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.1 100.64.0.0 "
		  "100.100.100.200 168.63.129.16 192.0.0.192 fc00:: fd00:ec2::254 fec0::1 "
		  "::ffff:10.0.0.1 64:ff9b:1::1 2002:c0a8:1::" },
		{ "link-local",
		  "169.254.169.254 ::ffff:a9fe:a9fe 64:ff9b::a9fe:a9fe fe80::1 febf::1" },
		{ "reserved",
		  "0.0.0.0 0.1.2.3 224.0.0.1 240.0.0.1 255.255.255.255 :: ::7f00:1 ff02::1 "
		  "::ffff:0:7f00:1 2001::1 100::1" },
	};
	AUTO_ARENA struct arena arena = { 0 };
	struct address address;

	ARRAY_EACH(row, cases) {
		struct setting_list list = words(&arena, (*row)[1], NULL);
		VEC_EACH(each, &list) {
			cr_assert(address_parse(each->value, &address), "%s", each->value);
			cr_expect_str_eq(address_kind_name(address_classify(&address)), (*row)[0],
					 "%s", each->value);
		}
	}
}

Test(relay_hosts, a_name_leads_inward_only_with_a_rule_for_the_address_and_port)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct hosts hosts = hosts_of(&arena, "db.example:5432 10.0.0.5:5432", NULL);
	struct address allowed, other, metadata, outside;

	address_parse("::ffff:10.0.0.5", &allowed);
	address_parse("10.0.0.6", &other);
	address_parse("169.254.169.254", &metadata);
	address_parse("203.0.113.9", &outside);
	cr_expect(allowlist_admits(&hosts.allowed, &allowed, 5432));
	cr_expect(allowlist_admits(&hosts.allowed, &outside, 5432));
	cr_expect(!allowlist_admits(&hosts.allowed, &allowed, 80));
	cr_expect(!allowlist_admits(&hosts.allowed, &other, 5432));
	cr_expect(!allowlist_admits(&hosts.allowed, &metadata, 5432));
}

Test(relay_hosts, verdicts_name_the_rule_or_the_grant)
{
	static const char *const cases[][2] = {
		{ "EXAMPLE.com.", "--allow-host example.com" },
		{ "http://example.com/a:b", "--allow-host example.com" },
		{ "a.b.wild.org:22", "--allow-host *.wild.org:22" },
		{ "ssh://git@a.wild.org/b.git", "--allow-host *.wild.org:22" },
		{ "HTTPS://me:p@ss@pypi.org/@scope", "--allow-host @pypi" },
		{ "git://example.com/a", "no: --allow-host example.com:9418" },
		{ "pypi.org:443", "--allow-host @pypi" },
		{ "example.com:22", "no: --allow-host example.com:22" },
		{ "www.example.com:80", "no: --allow-host www.example.com" },
		{ "example.com.evil.org", "no: --allow-host example.com.evil.org" },
		{ "wild.org:22", "no: --allow-host wild.org:22" },
		{ "notwild.org:22", "no: --allow-host notwild.org:22" },
		{ "127.0.0.1:8000", "no: --host-port 8000" },
		{ "[2001:db8::1]:22", "no: --allow-host '[2001:db8::1]:22'" },
	};
	AUTO_ARENA struct arena arena = { 0 };
	struct hosts hosts = hosts_of(&arena, "example.com *.wild.org:22 @pypi", NULL);
	struct error err = { 0 };
	struct endpoint target;

	ARRAY_EACH(row, cases) {
		cr_assert_eq(hosts_parse_target((*row)[0], &target, &err), 0, "%s", err.text);
		struct host_verdict verdict = hosts_judge(&arena, &hosts, target);
		cr_expect_str_eq(verdict.allowed ? verdict.rule
						 : arena_printf(&arena, "no: %s", verdict.grant),
				 (*row)[1]);
		cr_expect_eq(verdict.allowed, verdict.origin != NULL);
	}
}

Test(relay_hosts, an_empty_list_allows_nothing)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct hosts hosts = hosts_of(&arena, "", NULL);

	cr_expect(!hosts_judge(&arena, &hosts, endpoint("example.com")).allowed);
}

Test(relay_hosts, a_repository_can_only_narrow)
{
	static const char *const cases[][3] = {
		{ "b.org a.org:22 a.org a.org:80", NULL, "a.org/22/80/443 b.org/80/443" },
		{ "a.org b.org", "a.org:443 a.org:22 c.org:443", "a.org/443" },
		{ "*.a.org", "x.a.org:80 *.y.a.org:443 a.org:80", "*.y.a.org/443 x.a.org/80" },
		{ "x.a.org *.y.a.org", "*.a.org:443", "*.y.a.org/443 x.a.org/443" },
		{ "127.0.0.1:81", "localhost:81", "127.0.0.1/81" },
		{ "a.org", "", "" },
	};
	AUTO_ARENA struct arena arena = { 0 };

	ARRAY_EACH(row, cases)
		cr_expect_str_eq(listed(&arena, hosts_of(&arena, (*row)[0], (*row)[1])), (*row)[2]);

	struct hosts hosts = hosts_of(&arena, "a.org b.org", "a.org");
	struct host_verdict verdict = hosts_judge(&arena, &hosts, endpoint("b.org"));
	cr_expect(!verdict.allowed && !verdict.grant && text_equal(verdict.origin, "repo:1"));
}

Test(relay_hosts, bad_values_say_what_is_wrong)
{
	static const char *const cases[][2] = {
		{ "*", "--network full" },	  { "a.*.org", "can only start" },
		{ "https://a.org", "not a URL" }, { "10.0.0.0/8", "range" },
		{ "a.org,b.org", "on its own" },  { "*.1.2.3.4", "not an address" },
		{ "0.0.0.0", "no server" },	  { "@cargo", "@crates" },
		{ "a.org:53/udp", "UDP" },	  { "udp://a.org:53", "UDP" },
		{ "a.org:53:udp", "UDP" },	  { "", "missing" },
	};

	ARRAY_EACH(row, cases) {
		struct error err = { 0 };
		cr_expect(hosts_check((*row)[0], &err) < 0 && strstr(err.text, (*row)[1]), "%s: %s",
			  (*row)[0], err.text);
	}
}

Test(relay_hosts, every_set_is_valid)
{
	AUTO_ARENA struct arena arena = { 0 };

	cr_expect_geq(hosts_of(&arena, "@npm @PyPI @crates @go @github", NULL).allowed.count, 20);
}

Test(relay_hosts, the_hosts_file_loses_only_allowed_names)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUF struct buf out = { 0 };
	struct hosts hosts = hosts_of(&arena, "*.a.org localhost:81 10.0.0.1", NULL);

	cr_expect(
		hosts_file_filter("127.0.0.1 localhost\r\n10.0.0.1\tX.a.org. b.org y.a.org#z.a.org",
				  &hosts.allowed, &out));
	cr_expect_str_eq(out.data, "127.0.0.1 localhost\r\n10.0.0.1\t b.org #z.a.org");
	cr_expect(!hosts_file_filter("10.0.0.1 a.org\n", &hosts.allowed, &out));
}

Test(relay_hosts, the_hosts_file_is_read_as_people_save_it)
{
	static const char text[] = "\xef\xbb\xbf"
				   "10.0.0.1 A.org\r\n"
				   "10.0.0.9 x.a.org a.org.uk aa.org # a.org\n"
				   "#10.0.0.9 a.org\nbad a.org\na.org\n"
				   "  10.0.0.2\tb.org\ta.org.#c\n10.0.0.3 a.org";
	struct address found[4];

	cr_assert_eq(hosts_file_find(text, "a.org", found, 4), 3);
	for (uint32_t i = 0; i < 3; i++)
		cr_expect_eq(address_to_v4(&found[i]), 0x0a000001 + i);
	cr_expect_eq(hosts_file_find(text, "a.org", found, 1), 1);
}

Test(relay_hosts, upstream_urls)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct error err = { 0 };
	const struct upstream *http =
		upstream_parse(&arena, "HTTP://me:p%40ss@Proxy.org:8080/", &err);
	const struct upstream *socks = upstream_parse(&arena, "socks5h://[::1]", &err);

	cr_assert(http && socks && upstream_parse(&arena, "proxy.org:3128", &err));
	cr_expect_str_eq(http->fields, "Proxy-Authorization: Basic bWU6cEBzcw==\r\n");
	cr_expect(text_equal(http->endpoint.host, "proxy.org") && http->endpoint.port == 8080);
	cr_expect(socks->is_socks && socks->endpoint.port == 1080 && !http->is_socks);
	cr_expect(!upstream_parse(&arena, "https://me:secret@proxy.org", &err) &&
		  !strstr(err.text, "secret"));
}

Test(relay_hosts, upstream_exceptions)
{
	static const char *const direct[] = { "a.org:443",    "x.a.org:80",   "x.b.org:443",
					      "c.org:22",     "10.9.8.7:443", "[fd00::1]:443",
					      "127.0.0.2:80", "localhost:80" };
	static const char *const proxied[] = { "nota.org:443", "c.org:443", "11.0.0.1:443" };
	const struct upstream proxy = { 0 };
	struct upstreams upstreams = { &proxy, &proxy,
				       " A.org, *.b.org,,c.org:22 10.0.0.0/8,fd00::/8,1.1.1.1/99" };
	struct endpoint target;

	ARRAY_EACH(text, direct) {
		target = endpoint(*text);
		cr_expect_null(upstream_choose(&upstreams, &target, false), "%s", *text);
	}
	ARRAY_EACH(text, proxied) {
		target = endpoint(*text);
		cr_expect_not_null(upstream_choose(&upstreams, &target, false), "%s", *text);
	}
	upstreams.exceptions = "*";
	cr_expect_null(upstream_choose(&upstreams, &target, false));
}
