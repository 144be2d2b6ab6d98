#include "ns/observe_call.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include "ns/observe_rename.h"
#include "seccomp/filters.h"

enum { USUAL_PATH_BYTES = 256 };

/* Room for a directory, followed by a path that starts in it. */
struct path_room {
	char directory[PATH_MAX], name[PATH_MAX];
};

ssize_t observe_read(pid_t thread, uint64_t address, void *bytes, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's. */
	const struct iovec ours = { bytes, size }, theirs = { (void *)(uintptr_t)address, size };

	return process_vm_readv(thread, &ours, 1, &theirs, 1, 0);
}

static bool read_text(pid_t thread, uint64_t address, char text[PATH_MAX])
{
	ssize_t got = observe_read(thread, address, text, USUAL_PATH_BYTES);

	if (got == USUAL_PATH_BYTES && !memchr(text, 0, USUAL_PATH_BYTES))
		got = observe_read(thread, address, text, PATH_MAX);
	return got > 0 && memchr(text, 0, (size_t)got);
}

/* Makes `room->name` absolute. NULL if it is empty, or its directory is unknown. */
static const char *make_absolute(pid_t thread, int directory_fd, struct path_room *room)
{
	char link[64], directory[PATH_MAX];

	if (*room->name == '/' || !*room->name)
		return *room->name ? room->name : NULL;
	if (directory_fd == AT_FDCWD)
		snprintf(link, sizeof link, "/proc/%d/cwd", thread);
	else
		snprintf(link, sizeof link, "/proc/%d/fd/%d", thread, directory_fd);
	ssize_t length = readlink(link, directory, sizeof directory - 1);
	if (length <= 0 || *directory != '/')
		return NULL;
	directory[length++] = '/';
	return memcpy((char *)room + offsetof(struct path_room, name) - length, directory,
		      (size_t)length);
}

static enum call_effect effect_of_open(uint64_t flags)
{
	if (flags & O_PATH)
		return CALL_NONE;
	if ((flags & O_CREAT) && (flags & O_EXCL))
		return CALL_CREATE;
	return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC) ? CALL_WRITE : CALL_READ;
}

static bool read_path(const struct seccomp_data *data, const struct call_operand *operand,
		      struct attempt *attempt, struct path_room *room)
{
	int directory_fd =
		operand->directory == CWD ? AT_FDCWD : (int)data->args[operand->directory];
	uint64_t flags = data->args[operand->argument + 1];

	if (operand->effect == CALL_OPEN_HOW &&
	    observe_read(attempt->thread, flags, &flags, sizeof flags) != sizeof flags)
		return false;
	if (operand->effect == CALL_OPEN || operand->effect == CALL_OPEN_HOW)
		attempt->effect = effect_of_open(flags);
	if (operand->effect == CALL_REPLACE_HOW)
		attempt->effect = flags & RENAME_EXCHANGE ? CALL_MOVE : CALL_REPLACE;
	return attempt->effect != CALL_NONE &&
	       read_text(attempt->thread, data->args[operand->argument], room->name) &&
	       (attempt->path = make_absolute(attempt->thread, directory_fd, room));
}

static bool read_address(const struct seccomp_data *data, const struct call_operand *operand,
			 struct attempt *attempt, struct path_room *room)
{
	const struct sockaddr_un *local = (const struct sockaddr_un *)&attempt->address;
	size_t length = (uint32_t)data->args[operand->argument + 1];

	/* The last byte stays 0, and so ends an abstract socket's name. */
	if (length >= sizeof attempt->address ||
	    observe_read(attempt->thread, data->args[operand->argument], &attempt->address,
			 length) != (ssize_t)length)
		return false;
	attempt->socket = (int)data->args[0];
	if (operand->argument > 1) {
		attempt->payload = data->args[1];
		attempt->payload_length = data->args[2];
	}
	if (local->sun_family != AF_UNIX || !*local->sun_path)
		return true;
	snprintf(room->name, sizeof room->name, "%.*s", (int)sizeof local->sun_path,
		 local->sun_path);
	attempt->path = make_absolute(attempt->thread, AT_FDCWD, room);
	return attempt->path;
}

static void tell(const struct observer *observer, const struct attempt *attempt)
{
	if (observer->notice)
		observer->notice(observer->context, attempt);
	if (observer->overlay && attempt->effect == CALL_MOVE)
		observe_rename(observer, attempt);
}

void observe_call(struct observer *observer, const struct seccomp_notif *call)
{
	const struct observed_call *row = filter_observed_call(call->data.nr);
	struct path_room room;

	if (!row)
		return;
	ARRAY_EACH(operand, row->operands) {
		struct attempt attempt = { operand->effect, (pid_t)call->pid };
		if (operand->effect == CALL_NONE)
			break;
		errno = 0;
		if ((operand->effect == CALL_CONNECT ? read_address : read_path)(
			    &call->data, operand, &attempt, &room))
			tell(observer, &attempt);
		else if (errno == EPERM || errno == EACCES || errno == ENOSYS)
			observer->unreadable++;
	}
}
