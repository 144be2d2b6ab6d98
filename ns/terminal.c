#include "ns/terminal.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/fd.h"
#include "ns/channel.h"
#include "ns/tree.h"

static bool in_front(const struct terminal *terminal)
{
	return terminal->fd >= 0 && tcgetpgrp(terminal->fd) == getpgrp();
}

struct terminal terminal_open(const struct plan *plan)
{
	bool we_lead = getpgrp() == getpid();
	/* A joining init is outside the PID namespace, so the command cannot name its group. */
	struct terminal terminal = { .fd = -1, .command_leads = we_lead || plan->entrance };

	terminal.out_of_reach = getpgrp() == 0;
	if (!terminal.out_of_reach)
		terminal.fd = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	/*
	 * In a pipeline, the other programs keep the terminal until the command asks for it. So
	 * does a script, if no init could repeat the terminal's signals to it.
	 */
	terminal.wanted = terminal.fd >= 0 && (we_lead || !terminal.command_leads) &&
			  tcgetpgrp(STDIN_FILENO) > 0 && tcgetpgrp(STDOUT_FILENO) > 0;
	terminal.began_in_front = in_front(&terminal);
	terminal.handed_over = terminal.wanted && terminal.began_in_front;
	return terminal;
}

bool terminal_was_lost(const struct terminal *terminal)
{
	return terminal->handed_over && !in_front(terminal);
}

int terminal_join(const struct terminal *terminal)
{
	if (terminal->command_leads && setpgid(0, 0) < 0)
		return -1;
	if (terminal->handed_over)
		tcsetpgrp(terminal->fd, getpgrp());
	return 0;
}

static void cross_off(int proc_fd, pid_t pid, void *sought)
{
	(void)proc_fd;
	if (*(pid_t *)sought == pid)
		*(pid_t *)sought = 0;
}

static bool is_gone(pid_t pid)
{
	return kill(pid, 0) < 0 && errno == ESRCH;
}

/* Our caller may have exited and left the terminal to its shell, or the command have seized it. */
static bool sandbox_has_terminal(const struct terminal *terminal)
{
	pid_t leader =
		terminal->began_in_front || terminal->handed_over ? tcgetpgrp(terminal->fd) : 0;

	if (leader <= 0 || !terminal->handed_over)
		return leader > 1 && is_gone(-leader);
	if (is_gone(leader))
		return true;
	AUTO_FD int proc_fd = open("/proc", O_PATH | O_CLOEXEC);
	tree_walk(proc_fd, cross_off, &leader);
	return !leader;
}

void terminal_take_back(struct terminal *terminal)
{
	if (sandbox_has_terminal(terminal))
		tcsetpgrp(terminal->fd, getpgrp());
	terminal->handed_over = false;
}

static void resume(struct terminal *terminal, int channel)
{
	if (terminal->wanted && in_front(terminal)) {
		terminal->handed_over = true;
		channel_signal(channel, MESSAGE_TAKE_TERMINAL, 0);
	}
	terminal->resumptions += channel_signal(channel, MESSAGE_SIGNAL_GROUP, SIGCONT);
}

static bool asks_for_terminal(int signal)
{
	return signal == SIGTTIN || signal == SIGTTOU;
}

/* Returns false if we are in the background, where the command has to wait. */
static bool hand_over(struct terminal *terminal, int channel)
{
	terminal->wanted = true;
	if (!terminal->handed_over && !in_front(terminal))
		return false;
	if (terminal->handed_over)
		channel_signal(channel, MESSAGE_TAKE_TERMINAL, 0);
	resume(terminal, channel);
	return true;
}

void terminal_pass_on(struct terminal *terminal, int channel, const struct signalfd_siginfo *info)
{
	int signal = (int)info->ssi_signo;
	pid_t sender = (pid_t)info->ssi_pid;

	if (signal == SIGCHLD || signal == SIGPIPE || sender == getpid())
		return;
	if (signal == SIGCONT) {
		/* A shell that stopped us behind our back has taken the terminal. */
		if (terminal->fd >= 0 && sender && tcgetpgrp(terminal->fd) == getpgid(sender))
			terminal->handed_over = false;
		terminal->stop_expected = terminal->stop_whole_group = false;
		resume(terminal, channel);
	} else if (asks_for_terminal(signal) && terminal->handed_over) {
		/* Another program in our pipeline needs it. */
		terminal_take_back(terminal);
		terminal->wanted = false;
		kill(0, SIGCONT);
	} else {
		/* We cannot tell if our whole group was signalled, so this goes by custom. */
		bool stops = signal == SIGTSTP || asks_for_terminal(signal);
		bool whole_job = stops || signal == SIGHUP || signal == SIGINT ||
				 signal == SIGQUIT || signal == SIGTERM || signal == SIGWINCH;
		terminal->stop_expected |= stops;
		terminal->interrupted |= signal == SIGINT && info->ssi_code == SI_KERNEL;
		channel_signal(channel, whole_job ? MESSAGE_SIGNAL_GROUP : MESSAGE_SIGNAL_COMMAND,
			       signal);
	}
}

void terminal_echo(struct terminal *terminal, int channel, int signal)
{
	if (signal == SIGTSTP || asks_for_terminal(signal)) {
		terminal->stop_whole_group = signal == SIGTSTP || !hand_over(terminal, channel);
	} else if (signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH) {
		terminal->interrupted |= signal == SIGINT;
		kill(0, signal);
	}
}

static bool is_told_to_resume(void)
{
	sigset_t pending;

	return sigpending(&pending) == 0 && sigismember(&pending, SIGCONT);
}

/* Returns false if the kernel would not stop us, since no shell is left to resume us. */
static bool stop_ourselves(int signal, bool whole_group)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, signal);
	kill(whole_group ? 0 : getpid(), signal);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
	return is_told_to_resume();
}

void terminal_command_stopped(struct terminal *terminal, int channel, int signal,
			      unsigned resumptions)
{
	bool job_control = terminal->fd >= 0 && (signal != SIGSTOP || terminal->handed_over);
	bool unheard = terminal->command_leads && terminal->handed_over;

	/* The shell may have resumed the job before this news reached us. */
	if (resumptions != terminal->resumptions || is_told_to_resume() ||
	    (!job_control && !terminal->stop_expected))
		return;
	if (job_control && asks_for_terminal(signal) && hand_over(terminal, channel))
		return;
	bool whole_group = terminal->stop_whole_group || unheard;
	terminal_take_back(terminal);
	terminal->stop_expected = terminal->stop_whole_group = false;
	/* SIGCONT then reaches terminal_pass_on(), which resumes the command. */
	if (stop_ourselves(signal == SIGSTOP ? SIGTSTP : signal, whole_group))
		return;
	if (asks_for_terminal(signal))
		channel_signal(channel, MESSAGE_SIGNAL_GROUP, SIGHUP);
	resume(terminal, channel);
}
