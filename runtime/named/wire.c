#include "runtime/named/wire.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/profile/private_tmp.h"

enum { NAME_LENGTH_MAX = 80 };

struct greeting wire_describe(const struct run_settings *settings)
{
	struct greeting greeting = { PACKAGE_VERSION, .idle_ms = settings->idle_ms };
	AUTO_BUF struct buf identity = { 0 };

	buf_add(&identity, settings->workspace, strlen(settings->workspace) + 1);
	buf_add_text(&identity, settings->lasting_grants);
	greeting.identity = digest_of(identity.data, identity.length);
	snprintf(greeting.workspace, sizeof greeting.workspace, "%s", settings->workspace);
	snprintf(greeting.grants, sizeof greeting.grants, "%s", settings->lasting_grants);
	return greeting;
}

int wire_check_name(const char *name, struct error *err)
{
	size_t length =
		strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");

	if (!length || name[length] || length > NAME_LENGTH_MAX || *name == '.' || *name == '-')
		return fail(
			err, 0,
			"'%s' is no name for a sandbox: use up to %d letters, digits, '.', '_' and '-', and start with neither '.' nor '-'",
			name, NAME_LENGTH_MAX);
	return 0;
}

int wire_open_directory(struct arena *arena, struct error *err)
{
	const char *base = private_tmp_base(arena, err);
	AUTO_FD int base_fd = base ? file_open_private_directory(AT_FDCWD, base, err) : -1;

	return base_fd < 0 ? -1 : file_open_private_directory(base_fd, "named", err);
}

/* By descriptor, since an address holds only 107 bytes. */
static struct sockaddr_un address_of(int directory_fd, const char *name)
{
	struct sockaddr_un address = { AF_UNIX };

	snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%.*s", directory_fd,
		 NAME_LENGTH_MAX, name);
	return address;
}

int wire_listen(int directory_fd, const char *name)
{
	struct sockaddr_un address = address_of(directory_fd, name);
	AUTO_FD int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return -1;
	return fd_take(&fd);
}

int wire_request(int directory_fd, const char *name, enum request request)
{
	struct sockaddr_un address = address_of(directory_fd, name);
	AUTO_FD int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0)
		return -1;
	/* If the keeper has gone meanwhile, waiting for its greeting shows that. */
	fd_send(fd, &(char){ (char)request }, 1, NULL, 0);
	return fd_take(&fd);
}

int wire_await_greeting(int fd, struct greeting *greeting, struct entrance *entrance,
			struct error *err)
{
	size_t count = entrance ? ENTRANCE_FDS : 0;
	ssize_t got =
		fd_receive(fd, greeting, sizeof *greeting, entrance ? entrance->fds : NULL, &count);

	if (got == 0 || (got < 0 && errno == ECONNRESET))
		return 0;
	if (got < 0)
		return fail(err, errno, "cannot hear from its keeper");
	if (got != sizeof *greeting ||
	    strncmp(greeting->version, PACKAGE_VERSION, sizeof greeting->version) != 0)
		return fail(err, 0,
			    "another version of linux-sandbox started it, so stop it first");
	if (greeting->failure.text[0]) {
		*err = greeting->failure;
		return -1;
	}
	if (entrance && count != ENTRANCE_FDS)
		return fail(err, EMFILE, "cannot receive its namespaces");
	return 1;
}
