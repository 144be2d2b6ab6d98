#include "runtime/named/command.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/file.h>

#include "base/clock.h"
#include "base/directory.h"
#include "base/fd.h"
#include "base/json_write.h"
#include "base/text.h"
#include "runtime/cli/say.h"
#include "runtime/named/wire.h"

enum { PATIENCE_MS = 5000 };

struct list_flags {
	bool json;
};

static const struct option_spec list_options[] = {
	{ "--json", OPTION_FLAG, offsetof(struct list_flags, json), NULL, "print JSON" },
	{ 0 },
};

static int complain(const struct error *err, int status)
{
	say("%s", err->text);
	return status;
}

/* Like wire_request(), but it removes the socket of a keeper that was killed. */
static int request_or_tidy(int directory_fd, const char *name, enum request request)
{
	flock(directory_fd, LOCK_EX);
	int fd = wire_request(directory_fd, name, request);
	if (fd < 0 && errno == ECONNREFUSED)
		unlinkat(directory_fd, name, 0);
	flock(directory_fd, LOCK_UN);
	return fd;
}

static uint64_t idle_s(const struct greeting *sandbox)
{
	return sandbox->commands ? 0 : (clock_ms() - sandbox->last_used_ms) / 1000;
}

static void put_json(struct json_writer *json, const char *name, const struct greeting *sandbox)
{
	json_open_object(json, NULL);
	json_put_string(json, "name", name);
	json_put_string(json, "workspace", sandbox->workspace);
	json_put_string(json, "grants", sandbox->grants);
	json_put_integer(json, "pid", sandbox->pid);
	json_put_integer(json, "commands", sandbox->commands);
	json_put_integer(json, "age_s", (int64_t)(clock_ms() - sandbox->started_ms) / 1000);
	json_put_integer(json, "idle_s", (int64_t)idle_s(sandbox));
	json_close_object(json);
}

static void put_row(struct buf *out, int width, const char *name, const struct greeting *sandbox)
{
	if (!out->length)
		buf_printf(out, "%-*s  %8s  %8s  %8s  WORKSPACE\n", width, "NAME", "PID",
			   "COMMANDS", "IDLE");
	buf_printf(out, "%-*s  %8d  %8u  %7" PRIu64 "s  ", width, name, sandbox->pid,
		   sandbox->commands, idle_s(sandbox));
	text_add_printable(out, sandbox->workspace);
	buf_add_char(out, '\n');
}

/* One keeper that has been paused must not keep the others from being listed. */
static int hear_description(int fd, struct greeting *sandbox, struct error *err)
{
	if (poll(&(struct pollfd){ fd, POLLIN }, 1, PATIENCE_MS) == 0)
		return fail(err, 0, "its keeper does not answer; it may have been paused");
	return wire_await_greeting(fd, sandbox, NULL, err);
}

static int list_main(const struct invocation *call)
{
	AUTO_BUF struct buf out = { 0 };
	struct json_writer json = { &out, .indent = 2 };
	struct list_flags flags = { 0 };
	struct strings names = { 0 };
	struct error err = { 0 };
	size_t width = strlen("NAME");

	if (options_parse(call->arena, list_options, call->args, &flags, NULL, &err) < 0)
		return complain(&err, EXIT_SANDBOX);
	AUTO_FD int directory_fd = wire_open_directory(call->arena, &err);
	if (directory_fd < 0)
		return complain(&err, 1);
	directory_read(call->arena, directory_fd, DT_SOCK, &names);
	text_sort_unique(&names);
	VEC_EACH(name, &names)
		width = strlen(*name) > width ? strlen(*name) : width;
	if (flags.json)
		json_open_array(&json, NULL);
	VEC_EACH(name, &names) {
		AUTO_FD int fd = request_or_tidy(directory_fd, *name, REQUEST_DESCRIBE);
		struct greeting sandbox;
		int heard = fd < 0 ? 0 : hear_description(fd, &sandbox, &err);
		if (heard < 0)
			say("the sandbox '%s': %s", *name, err.text);
		else if (heard && flags.json)
			put_json(&json, *name, &sandbox);
		else if (heard)
			put_row(&out, (int)width, *name, &sandbox);
		error_clear(&err);
	}
	if (flags.json)
		json_close_array(&json);
	buf_add_text(&out, flags.json ? "\n" : out.length ? "" : "No named sandboxes.\n");
	return say_output(&out) < 0;
}

static int stop_one(int directory_fd, const char *name, struct error *err)
{
	struct greeting sandbox = { 0 };
	char byte;

	if (wire_check_name(name, err) < 0)
		return -1;
	AUTO_FD int fd = request_or_tidy(directory_fd, name, REQUEST_STOP);
	if (fd < 0)
		return fail(err, 0, "no sandbox is named '%s'; see linux-sandbox list", name);
	/* A keeper of any version obeys, so only a refusal is a failure. */
	if (wire_await_greeting(fd, &sandbox, NULL, err) < 0 &&
	    text_equal(sandbox.version, PACKAGE_VERSION))
		return fail(err, 0, "the sandbox '%s'", name);
	while (TEMP_FAILURE_RETRY(read(fd, &byte, 1)) > 0)
		;
	return 0;
}

static int stop_main(const struct invocation *call)
{
	struct strings names = { 0 };
	struct error err = { 0 };
	int status = 0;

	if (options_parse(call->arena, NULL, call->args, NULL, &names, &err) < 0)
		return complain(&err, EXIT_SANDBOX);
	if (!names.count) {
		say("stop needs a name; see linux-sandbox list");
		return EXIT_SANDBOX;
	}
	AUTO_FD int directory_fd = wire_open_directory(call->arena, &err);
	if (directory_fd < 0)
		return complain(&err, 1);
	VEC_EACH(name, &names) {
		error_clear(&err);
		if (stop_one(directory_fd, *name, &err) < 0)
			status = complain(&err, 1);
	}
	return status;
}

const struct command list_command = {
	.name = "list",
	.summary = "List your named sandboxes.",
	.options = list_options,
	.main = list_main,
};

const struct command stop_command = {
	.name = "stop",
	.operands = "NAME...",
	.summary = "End a named sandbox and everything in it.",
	.main = stop_main,
};
