/*
 * Job control across the sandbox's wall. The command has a process group of its own, so that it
 * cannot signal the caller's. That group gets the terminal when the command needs it, and the
 * supervisor stands in for it towards the caller's shell.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/signalfd.h>

#include "ns/plan.h"

struct terminal {
	int fd; /* The controlling terminal, or -1. */
	/*
	 * The command leads its group if the supervisor leads one. Otherwise init leads it, and so
	 * hears the terminal's signals, which the caller's group must get too.
	 */
	bool command_leads;
	bool began_in_front;
	/*
	 * Our own PID namespace cannot name our group, so it could never be given the terminal
	 * back. The sandbox then gets a session of its own, and uses the terminal without job
	 * control.
	 */
	bool out_of_reach;
	bool wanted; /* The command's group should have the terminal whenever we are in front. */
	bool handed_over;
	bool stop_expected; /* We passed on a request to stop. */
	bool stop_whole_group; /* The terminal asked for that stop. */
	bool interrupted; /* Ctrl-C was pressed. */
	unsigned resumptions; /* The SIGCONTs that we have sent init. */
};

/* In the supervisor, before the sandbox starts. */
struct terminal terminal_open(const struct plan *plan);
/* Whether the command would now take the terminal from a shell that has stopped us since. */
bool terminal_was_lost(const struct terminal *terminal);
/* In the command's process. Returns -1 with errno set. */
int terminal_join(const struct terminal *terminal);

/* The rest run in the supervisor; `channel` leads to init. */

/* We were sent a signal. */
void terminal_pass_on(struct terminal *terminal, int channel, const struct signalfd_siginfo *info);
/* The terminal sent one to the command's group. */
void terminal_echo(struct terminal *terminal, int channel, int signal);
void terminal_command_stopped(struct terminal *terminal, int channel, int signal,
			      unsigned resumptions);
void terminal_take_back(struct terminal *terminal);
