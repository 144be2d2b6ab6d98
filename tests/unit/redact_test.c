#include "audit/redact.h"

#include <criterion/criterion.h>

#include "base/array.h"
#include "base/text.h"

/* In these examples, ‹ and › enclose what must be replaced. All else must stay. */
static const char *const examples[] = {
	"sqlplus -s scott/‹tiger›@orcl @sql/run.sql; sqlplus / as sysdba; ls a/b",
	"expdp userid=system/‹tiger› dumpfile=out/a.dmp; sqlplus scott/$PASSWORD@db",
	"scp me:‹hunter›@host:/a me@host:b; app --dsn 'root:‹p@ss›@tcp(db:3306)/shop'",
	"docker pull node:22-alpine3@sha256:0a1b; npm i npm:base64js@1; open mailto:me1234@a.org",
	"curl -d '{\"passwords\": [\"‹a›\", \"‹b c›\"], \"tokens\":[\"the\",\"‹a1b2c3d4e5f6g7›\"]}' x",
	"python -c \"get(url, auth=('‹me›','‹abc›'))\"; mysql -e \"SET a = PASSWORD('‹abc›')\"",
	"curl -d '[{\"name\":\"DB_PASSWORD\",\"value\":\"‹abc›\"},{\"name\":\"A\",\"value\":\"b\"}]' x",
	"aws deploy ParameterKey=DbPassword,ParameterValue=‹abc› ParameterKey=A,ParameterValue=b",
	"mc alias set m https://example.com me ‹abc›; pulumi config set --secret db ‹abc›",
	"wpa_passphrase home ‹abc›; poetry config http-basic.corp me ‹abc›",
	"mysql -uroot -p‹hunter2› shop",
	"mysql -e 'select 1; select 2' -p'‹two words›' shop",
	"sudo docker exec db /usr/bin/mysqldump -p‹123456› shop | gzip -p",
	"bash -c 'mysql -p'\\''‹a b›'\\'' shop'",
	"sshpass -p ‹hunter2› ssh -p 2222 host",
	"docker login -u me -p ‹hunter2› registry.example.com",
	"deploy -u admin -p ‹hunter›; deploy -p ‹hunter2›; deploy -p staging; deploy -p 8080",
	"TOKEN='‹$ABC›' TOKEN=‹${A:-b}› TOKEN=${A} TOKEN+=‹abc› KEY=‹abc› tool --auth ‹abc›",
	"echo machine host login me password ‹abc› >>.netrc",
	"kubectl create secret generic db --from-literal=url=‹abc›",
	"mkdir -p x && cp -p a b && ssh -p 22 host && git log -p main",
	"docker run --name mysql -u 1000 -p 3306:3306 mysql:8",
	"mysql -p shop; mysql -p ‹hunter2› shop",
	"echo 'PASS: all is well'; alias pwd='pwd -P'",
	"mysql --version; mkdir -p out",
	"redis-cli -a ‹hunter2› ping; ls -a src",
	"curl -sSu me:‹hunter2› https://example.com; sort -u a:b",
	"curl --user 'me:‹two words›' https://example.com",
	"xfreerdp /u:me /p:‹hunter› /v:host; signtool sign /f a.pfx /p ‹hunter› a.exe",
	"tool /user:me /password:‹hunter› /pass:'‹a b›'; msbuild /p:Mode=Fast /p:Password=‹abc›",
	"docker run -v /secret:/secret -v /p:/p vault/token:1.2; ls /p /token",
	"htpasswd -b users me ‹hunter2›",
	"rar a -hp‹abc› a.rar a; net rpc user -U me%‹abc›; echo -n ‹abc› | gcloud secrets create db",
	"ssh-keygen -N '' -f id; ssh-keygen -N '‹a b›' -f id",
	"openssl enc -passin pass:‹hunter2› -in a",
	"keytool -storepass ‹changeit› -list",
	"tool --password ‹hunter2› --api-key=‹abc› --client-secret \"‹a \\\" b›\" -v",
	"tool --password-file pw.txt --no-password db --token-ttl 1h --max-tokens 100",
	"tool --password --verbose --key server.key --private-key ~/.ssh/id",
	"run([\"tool\", \"--password\", \"‹hunter2›\", \"-v\"])",
	"PGPASSWORD=‹hunter2› psql; export GITHUB_TOKEN='‹a b›';make",
	"TOKEN=‹abc'd e'f› make",
	"TOKEN= make; TOKEN=$OTHER make; TOKEN=\"$(cat file)\" make; USE_TOKEN=true",
	"sh -c 'TOKEN=‹abc› make install'",
	"docker run -e \"DB_PASSWORD=‹two words›\" -e MODE=fast image",
	"java -Dspring.datasource.password=‹hunter2› -jar app.jar",
	"sqlcmd 'Server=db;User Id=sa;Pwd=‹a&b›;Database=shop'",
	"psql 'host=db password=‹hunter2› dbname=shop'",
	"curl -H 'Authorization: Bearer ‹abc.def›' -H 'Accept: text/plain' example.com",
	"curl -H \"Authorization: Bearer $TOKEN\" -H \"X-Api-Key: ‹abc›\" example.com",
	"curl -H 'Cookie: ‹a=1; b=2›' example.com",
	"curl -d 'user=me&password=‹hunter2›&next=home' example.com",
	"curl -d '{\"user\":\"me\",\"password\":\"‹a, b›\",\"n\":1}' example.com",
	"curl -d \"{\\\"apiKey\\\": \\\"‹abc›\\\"}\" example.com",
	"curl 'https://example.com/?q=1&access_token=‹abc›&key=‹a1b2c3d4e5f6g7›&key=name'",
	"git clone https://me:‹p@ss›@example.com/repo.git https://me:‹a/b#c›@example.com",
	"git clone https://‹0123456789abcdef0123456789abcdef›@example.com/repo.git",
	"git clone https://‹a1b2c3d4e5f6›@example.com/a.git https://me2@example.com/b.git",
	"git clone ssh://git@example.com:22/a@b; curl http://localhost:8080/@me",
	"psql postgres://me:$PASSWORD@db/shop redis://:‹hunter2›@cache",
	"curl https://hooks.slack.com/services/‹T0/B0/abc› -d hi",
	"cat >.env <<EOF\nit's here\nPORT=1\nSECRET_KEY=‹a;b›\nTOKEN='‹abc›'\nEOF",
	"cat >a.yml <<EOF\ndb:\n  password: ‹correct horse›\n  user: me\nEOF",
	"python -c 'os.environ[\"API_TOKEN\"] = \"‹abc›\"; token = lexer.next()'",
	"echo '<password>‹hunter2›</password>' >settings.xml",
	"psql -c \"ALTER USER me WITH PASSWORD '‹hunter2›'\"",
	"mysql -e \"CREATE USER me IDENTIFIED BY '‹hunter2›'\"",
	"aws configure set aws_secret_access_key ‹abc/def›",
	"npm config set //registry.example.com/:_authToken ‹abc›",
	"echo ‹hunter2› | sudo -S true; echo hello | wc; echo a | tee /etc/passwd",
	"docker login --password-stdin <<< '‹hunter2›'",
	"git commit -m 'token: fix the refresh of a user password field'",
	"grep -rn password src/token.py:12 tests/test_secret.py::test_token",
	"git checkout 3f2a9c1d5e7b4a6f8091a2b3c4d5e6f708192a3b; sort --key=2",
	"pip install sk-learn-compatible-estimators task-0123456789abcdefghijklmn",
};

static void expect_redaction(const char *example)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_BUF struct buf input = { 0 };
	AUTO_BUF struct buf expected = { 0 };

	for (bool secret = false; *example;) {
		const char *rest = text_after(example, secret ? "›" : "‹");
		if (rest && (secret = !secret))
			buf_add_text(&expected, REDACTED);
		if (!rest)
			buf_add_char(&input, *example);
		if (!rest && !secret)
			buf_add_char(&expected, *example);
		example = rest ? rest : example + 1;
	}
	cr_expect_str_eq(redact_text(&arena, input.data), expected.data, "\n got %s\nwant %s",
			 redact_text(&arena, input.data), expected.data);
	cr_expect_str_eq(redact_text(&arena, expected.data), expected.data, "\ntwice: %s",
			 redact_text(&arena, expected.data));
}

Test(redact, hides_secrets_and_nothing_else)
{
	ARRAY_EACH(example, examples)
		expect_redaction(*example);
}

/* Put together here, so that no scanner takes this file for a leak. */
Test(redact, knows_tokens_by_their_form)
{
	static const char *const prefixes[] = { "ghp_",
						"github_pat_",
						"glpat-",
						"sk-ant-api03-",
						"xoxb-",
						"sk_live_",
						"AKIA",
						"AIza",
						"npm_",
						"hf_",
						"eyJhbGciOiJ9.eyJzdWIifQ." };
	static const char body[] = "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8";
	AUTO_ARENA struct arena arena = { 0 };

	ARRAY_EACH(prefix, prefixes) {
		expect_redaction(arena_printf(&arena, "use ‹%s%s› now", *prefix, body));
		expect_redaction(arena_printf(&arena, "printf 'a\\n‹%s%s›'", *prefix, body));
		cr_expect(redact_is_secret_variable("X",
						    arena_printf(&arena, "%s%s", *prefix, body)));
	}
	const char *label = "RSA PRIVATE KEY-----";
	expect_redaction(arena_printf(&arena, "echo '‹-----BEGIN %s\n%s\nab==\n-----END %s›' >key",
				      label, body, label));
	expect_redaction(arena_printf(&arena, "echo '‹-----BEGIN %s\\n%s›' >key", label, body));
	expect_redaction(arena_printf(&arena, "grep -e '-----BEGIN %s' notes", label));
}

Test(redact, keeps_the_words_of_an_argv_apart)
{
	static const char *const cases[][2][6] = {
		{ { "tool", "--password", "it's; a b", "next" },
		  { "tool", "--password", REDACTED, "next" } },
		{ { "mysql", "-e", "a; b", "-pa b'c", "shop" },
		  { "mysql", "-e", "a; b", "-p<redacted>", "shop" } },
		{ { "env", "TOKEN=a b;c", "", "make" }, { "env", "TOKEN=" REDACTED, "", "make" } },
		{ { "tool", "--token=a'b \"c", "d" }, { "tool", "--token=" REDACTED, "d" } },
		{ { "sh", "-c", "TOKEN=a make; mkdir -p x" },
		  { "sh", "-c", "TOKEN=" REDACTED " make; mkdir -p x" } },
		{ { "curl", "-H", "Authorization: Basic abc", "url" },
		  { "curl", "-H", "Authorization: Basic " REDACTED, "url" } },
	};
	AUTO_ARENA struct arena arena = { 0 };

	ARRAY_EACH(row, cases) {
		AUTO_BUF struct buf got = { 0 };
		AUTO_BUF struct buf expected = { 0 };
		text_add_shell_words(&got, redact_argv(&arena, (*row)[0]));
		text_add_shell_words(&expected, (*row)[1]);
		cr_expect_str_eq(got.data, expected.data, "%s", got.data);
	}
}

Test(redact, tells_secret_variables_from_ordinary_ones)
{
	static const char *const secret[][2] = {
		{ "AWS_SECRET_ACCESS_KEY", "/abc" },
		{ "GITHUB_TOKEN", "abc" },
		{ "PGPASSWORD", "abc" },
		{ "MYSQL_PWD", "abc" },
		{ "STRIPE_KEY", "abc" },
		{ "OPENAI_API_KEY_2", "abc" },
		{ "npm_config__auth", "abc" },
		{ "SSHPASS", "abc" },
		{ "DATABASE_URL", "pg://a:b@c/d" },
		{ "JAVA_OPTS", "-Ddb.password=abc" },
	};
	static const char *const ordinary[][2] = {
		{ "PATH", "/bin" },
		{ "PWD", "/x/token=1a" },
		{ "OLDPWD", "/x" },
		{ "SSH_AUTH_SOCK", "/x/agent.1" },
		{ "SSH_ASKPASS", "askpass" },
		{ "GIT_AUTHOR_NAME", "test" },
		{ "GIT_CONFIG_KEY_0", "user.name" },
		{ "XAUTHORITY", "/x/.Xauthority" },
		{ "TOKENIZERS_PARALLELISM", "false" },
		{ "MAX_THINKING_TOKENS", "31999" },
		{ "KEYMAP", "us" },
		{ "LS_COLORS", "*.key=01:*password=01;31" },
		{ "GITHUB_SHA", "3f2a9c1d5e7b4a6f8091a2b3c4d5e6f708192a3b" },
		{ "XDG_SESSION_ID", "c2" },
		{ "DESKTOP_SESSION", "gnome" },
		{ "PASSWORD_STORE_DIR", "store" },
		{ "DATABASE_URL", "postgres://me@localhost:5432/shop" },
		{ "API_TOKEN", "" },
	};

	ARRAY_EACH(row, secret)
		cr_expect(redact_is_secret_variable((*row)[0], (*row)[1]), "%s", (*row)[0]);
	ARRAY_EACH(row, ordinary)
		cr_expect(!redact_is_secret_variable((*row)[0], (*row)[1]), "%s", (*row)[0]);
}
