#include "ns/handover.h"

#include <fcntl.h>
#include <stdalign.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#include "base/fd.h"

enum { CHUNK_BYTES = 32 << 10 }; /* Well within a socket's buffer. */

void handover_send_mounts(int socket_fd)
{
	AUTO_FD int fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
	AUTO_BUF struct buf table = { 0 };

	buf_reserve(&table, CHUNK_BYTES);
	if (fd_read_all(fd, CHUNK_BYTES, &table) < 0)
		buf_set_length(&table, 0);
	if (fd_send(socket_fd, table.data, table.length + 1, &fd, fd >= 0) < 0)
		shutdown(socket_fd, SHUT_RDWR); /* Or the planner would wait for ever. */
}

char *handover_receive_mounts(struct arena *arena, int socket_fd, int *mounts_fd)
{
	AUTO_BUF struct buf table = { 0 };
	ssize_t got = fd_receive(socket_fd, buf_reserve(&table, CHUNK_BYTES + 1), CHUNK_BYTES + 1,
				 mounts_fd, &(size_t){ 1 });

	return got > 1 ? arena_strdup(arena, table.data) : NULL;
}

/*
 * Both sides walk the plan in the same order. The sender appends what each pointer leads to. The
 * receiver aims the pointer, which is still the sender's and tells only if it is NULL, at its copy.
 */
struct tape {
	struct arena *arena;
	struct buf sent;
	VEC(int) sent_fds;
	char *received; /* The next bytes; NULL for the sender. */
	const int *received_fds;
};

struct header {
	size_t bytes, fds;
};

static void carry(struct tape *tape, const void *pointer, size_t bytes)
{
	const void **field = (const void **)pointer;
	size_t room = roundup(bytes, alignof(struct plan));

	if (*field && tape->received) {
		*field = tape->received;
		tape->received += room;
	} else if (*field) {
		memcpy(memset(buf_reserve(&tape->sent, room), 0, room), *field, bytes);
		buf_set_length(&tape->sent, tape->sent.length + room);
	}
}

#define CARRY_VEC(tape, vec)                                                     \
	do {                                                                     \
		carry(tape, &(vec)->items, (vec)->count * sizeof *(vec)->items); \
		if ((tape)->received)                                            \
			(vec)->capacity = (vec)->count;                          \
	} while (0)

static void carry_text(struct tape *tape, const char *const *text)
{
	if (*text)
		carry(tape, text, strlen(tape->received ? tape->received : *text) + 1);
}

static void carry_strings(struct tape *tape, struct strings *strings)
{
	CARRY_VEC(tape, strings);
	VEC_EACH(text, strings)
		carry_text(tape, text);
}

static void carry_fd(struct tape *tape, int *fd)
{
	if (tape->received)
		*fd = *tape->received_fds++;
	else
		VEC_PUSH(tape->arena, &tape->sent_fds, *fd);
}

static void carry_step(struct tape *tape, struct step *step)
{
	const char *const *const texts[] = { &step->target, &step->source,	 &step->work,
					     &step->data,   &step->shared_layer, &step->reason,
					     &step->origin };

	ARRAY_EACH(text, texts)
		carry_text(tape, *text);
	carry_strings(tape, &step->layers);
}

/* What is left out was there before the fork: see `outline` in struct plan. */
static void carry_plan(struct tape *tape, struct plan *plan)
{
	carry(tape, &(struct plan *){ plan }, sizeof *plan);
	CARRY_VEC(tape, &plan->steps);
	VEC_EACH(step, &plan->steps)
		carry_step(tape, step);
	CARRY_VEC(tape, &plan->forbidden);
	VEC_EACH(forbidden, &plan->forbidden) {
		carry_text(tape, &forbidden->path);
		carry_text(tape, &forbidden->only_with);
	}
	CARRY_VEC(tape, &plan->placeholders);
	VEC_EACH(placeholder, &plan->placeholders) {
		carry_text(tape, &placeholder->path);
		carry_fd(tape, &placeholder->lock_fd);
	}
	CARRY_VEC(tape, &plan->filters);
	VEC_EACH(filter, &plan->filters) {
		carry(tape, &filter->code, filter->bytes);
		if (filter->listener_to > 0)
			carry_fd(tape, &filter->listener_to);
	}
	CARRY_VEC(tape, &plan->passed_fds);
	CARRY_VEC(tape, &plan->outer_fds);
	carry_strings(tape, &plan->environment);
	carry_strings(tape, &plan->directories);
	carry_strings(tape, &plan->lock_files);
	carry_text(tape, &plan->hostname);
	carry_text(tape, &plan->file_label);
	carry_text(tape, &plan->exec_label);
	carry_text(tape, &plan->program);
}

/* Moves the bytes and the descriptors in the same pieces on both sides. */
static int transfer(int socket_fd, bool sending, struct header left, char *bytes, int *fds)
{
	while (left.bytes || left.fds) {
		size_t length = MIN(left.bytes, CHUNK_BYTES), count = MIN(left.fds, FD_MESSAGE_MAX);
		size_t got = count, size = MAX(length, 1); /* Descriptors need a byte to ride on. */
		errno = EMFILE; /* The cause, if descriptors are lost without an error. */
		if (sending ? fd_send(socket_fd, bytes, size, fds, count) < 0
			    : fd_receive(socket_fd, bytes, size, fds, &got) != (ssize_t)size ||
				      got != count)
			return -1;
		bytes += length;
		fds += count;
		left = (struct header){ left.bytes - length, left.fds - count };
	}
	return 0;
}

int handover_send(struct arena *arena, int socket_fd, const struct plan *plan)
{
	struct tape tape = { arena };

	buf_reserve(&tape.sent, CHUNK_BYTES);
	carry_plan(&tape, (struct plan *)plan);
	AUTO_BUF struct buf sent = tape.sent;
	struct header header = { sent.length, tape.sent_fds.count };
	VEC_PUSH(arena, &tape.sent_fds, -1);
	if (fd_send(socket_fd, &header, sizeof header, NULL, 0) < 0)
		return -1;
	return transfer(socket_fd, true, header, sent.data, tape.sent_fds.items);
}

int handover_receive(struct arena *arena, int socket_fd, const struct plan **plan)
{
	struct header header;

	errno = EPIPE;
	if (TEMP_FAILURE_RETRY(read(socket_fd, &header, sizeof header)) != sizeof header)
		return -1;
	int *fds = arena_alloc(arena, header.fds * sizeof *fds);
	struct tape tape = { arena, .received = arena_alloc(arena, header.bytes + 1),
			     .received_fds = fds };
	struct plan *copy = (struct plan *)tape.received;
	if (transfer(socket_fd, false, header, tape.received, fds) < 0)
		return -1;
	carry_plan(&tape, copy);
	*plan = copy;
	return 0;
}
