#include "runtime/audit/reply.h"

#include <fcntl.h>

#include "audit/log.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/cli/say.h"

enum { OS_RELEASE_MAX = 64 * 1024 };

void reply_start(struct reply *reply)
{
	*reply = (struct reply){ .json = { &reply->text, 2 }, .started_us = clock_us() };
}

static void open_envelope(struct reply *reply, bool ok)
{
	json_open_object(&reply->json, NULL);
	json_put_bool(&reply->json, "ok", ok);
	json_open_object(&reply->json, ok ? "data" : "error");
}

struct json_writer *reply_data(struct reply *reply)
{
	open_envelope(reply, true);
	return &reply->json;
}

static void put_distribution(struct json_writer *json)
{
	AUTO_BUF struct buf release = { 0 };
	struct error ignored = { 0 };

	buf_add_char(&release, '\n');
	file_read(AT_FDCWD, "/etc/os-release", OS_RELEASE_MAX, &release, &ignored);
	char *id = strstr(release.data, "\nID=");
	if (id) {
		id += strlen("\nID=");
		id += strspn(id, "\"'");
		id[strcspn(id, "\"'\r\n")] = '\0';
	}
	json_put_string(json, "distro", id && *id ? id : "unknown");
}

static int close_envelope(struct reply *reply, const char *subsystem)
{
	struct json_writer *json = &reply->json;

	json_close_object(json);
	json_open_object(json, "meta");
	json_put_string(json, "subsystem", subsystem);
	json_put_integer(json, "duration_ms", (int64_t)(clock_us() - reply->started_us) / 1000);
	put_distribution(json);
	json_put_bool(json, "dry_run", false);
	json_close_object(json);
	json_close_object(json);
	buf_add_char(&reply->text, '\n');
	int result = say_output(&reply->text);
	buf_free(&reply->text);
	return result < 0;
}

int reply_finish(struct reply *reply)
{
	return close_envelope(reply, "audit");
}

static const char *hint_for(const char *code)
{
	if (text_equal(code, POLICY_ERROR))
		return "see linux-sandbox-policy(5)";
	if (text_equal(code, LOG_ERROR))
		return "COSH_AUDIT_LOG chooses another file";
	return "see --help";
}

static int fail_in(struct reply *reply, const char *subsystem, const char *code,
		   const struct error *err, const struct decision *decision)
{
	struct json_writer *json = &reply->json;

	open_envelope(reply, false);
	json_put_string(json, "code", code);
	json_put_string(json, "message", err->text);
	json_put_bool(json, "recoverable", false);
	json_put_string(json, "hint", hint_for(code));
	json_put_string(json, "subsystem", subsystem);
	if (decision) {
		json_open_object(json, "details");
		audit_put_decision(json, decision);
		json_close_object(json);
	} else {
		json_put_string(json, "details", NULL);
	}
	close_envelope(reply, subsystem);
	return 1;
}

int reply_failure(struct reply *reply, const char *code, const struct error *err,
		  const struct decision *decision)
{
	return fail_in(reply, "audit", code, err, decision);
}

int reply_misused(const struct invocation *call, const struct error *err)
{
	struct reply reply;

	(void)call;
	reply_start(&reply);
	return fail_in(&reply, "cli", INVALID_INPUT, err, NULL);
}
