/*
 * Runs a command in a child under the default filter, and does nothing else. No sandbox with that
 * filter can cost less, so benchmarks show it beside ours.
 */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "seccomp/filters.h"

int main(int argc, char **argv)
{
	size_t bytes;
	struct sock_fprog program = { .filter = (void *)filter_code(FILTER_DEFAULT, &bytes) };
	int status = 1;

	program.len = (unsigned short)(bytes / sizeof *program.filter);
	if (argc > 1 && fork() == 0) {
		if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
		    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
			execv(argv[1], argv + 1);
		_exit(1);
	}
	wait(&status);
	_exit(status != 0);
}
