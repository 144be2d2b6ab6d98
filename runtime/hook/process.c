#include "runtime/hook/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "base/words.h"

enum {
	PROC_FILE_MAX = 8 * 1024 * 1024,
	ANCESTORS_MAX = 3, /* A shell or two may stand between the agent and us. */
	LEADING_WORDS = 4, /* As in: node OPTION OPTION gemini. */
};

/* A file of a process that has gone, or that we may not see, reads as empty. */
static void read_proc(struct arena *arena, long pid, const char *name, struct buf *out)
{
	struct error ignored = { 0 };

	file_read(AT_FDCWD, arena_printf(arena, "/proc/%ld/%s", pid, name), PROC_FILE_MAX, out,
		  &ignored);
}

static struct strings arguments_of(struct arena *arena, long pid)
{
	AUTO_BUF struct buf line = { 0 };
	struct strings words = { 0 };

	read_proc(arena, pid, "cmdline", &line);
	for (size_t at = 0; at < line.length; at += strlen(line.data + at) + 1)
		VEC_PUSH(arena, &words, arena_strdup(arena, line.data + at));
	return words;
}

static long parent_of(struct arena *arena, long pid)
{
	AUTO_BUF struct buf status = { 0 };

	read_proc(arena, pid, "status", &status);
	return (long)text_number_after(buf_text(&status), "\nPPid:");
}

struct strings process_arguments(struct arena *arena, const struct agent *agent)
{
	const char *pid = user_variable(agent->pid_variable);

	return pid ? arguments_of(arena, strtol(pid, NULL, 10)) : (struct strings){ 0 };
}

static bool runs_agent(const struct strings *words, const struct agent *agent)
{
	for (size_t i = 0; i < words->count && i < LEADING_WORDS; i++) {
		const char *rest = text_after(path_base(words->items[i]), agent->name);
		if (rest && strchr(words->items[i], '/') && (!*rest || text_equal(rest, ".js")))
			return true;
	}
	return false;
}

static bool has_option(const struct strings *words, const char *options)
{
	VEC_EACH(word, words)
		if (words_index(options, (struct span){ *word, strcspn(*word, "=") }) >= 0)
			return true;
	return false;
}

static bool is_terminal(struct arena *arena, long pid, int fd)
{
	char target[64] = { 0 };

	return readlink(arena_printf(arena, "/proc/%ld/fd/%d", pid, fd), target,
			sizeof target - 1) > 0 &&
	       (text_after(target, "/dev/pts/") || text_after(target, "/dev/tty"));
}

bool process_is_headless(struct arena *arena, const struct agent *agent)
{
	long pid = getppid();

	for (int level = 0; level < ANCESTORS_MAX && pid > 0; level++) {
		struct strings words = arguments_of(arena, pid);
		if (!runs_agent(&words, agent)) {
			pid = parent_of(arena, pid);
			continue;
		}
		if (has_option(&words, "--acp --experimental-acp"))
			return false; /* An editor asks for it. */
		return has_option(&words, "-p --prompt") ||
		       !is_terminal(arena, pid, STDIN_FILENO) ||
		       !is_terminal(arena, pid, STDOUT_FILENO);
	}
	return false;
}
