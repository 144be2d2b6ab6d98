/*
 * The rules of each filter, and the build tool that compiles them with libseccomp. It writes C for
 * every architecture that we support, so that it can run on a cross-compiling machine.
 */
#define _GNU_SOURCE 1
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/net.h>
#include <sched.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "seccomp/filters.h"
#include "seccomp/observed.h"
#include "seccomp/shrink.h"

/* `call` fails with `error`, if there is no test or its argument passes. A list ends zeroed. */
struct rule {
	const char *call;
	unsigned error;
	struct scmp_arg_cmp test;
};

/* The kernel reads only the low half of an int argument, so only that half is compared. */
#define INT_IS(index, value)                                 \
	{                                                    \
		index, SCMP_CMP_MASKED_EQ, 0xffffffff, value \
	}
#define HAS_FLAG(index, flag)                         \
	{                                             \
		index, SCMP_CMP_MASKED_EQ, flag, flag \
	}
#define NO_FAMILY(family)                                 \
	{                                                 \
		"socket", EAFNOSUPPORT, INT_IS(0, family) \
	}

/* Typing into the caller's terminal, or changing what drives it. */
static const struct rule terminal[] = {
	{ "ioctl", EPERM, INT_IS(1, TIOCSTI) },
	{ "ioctl", EPERM, INT_IS(1, TIOCLINUX) },
	{ "ioctl", EPERM, INT_IS(1, TIOCSETD) },
	{ 0 },
};

/* Parts of the kernel that no namespace divides. Programs fall back when they see ENOSYS. */
static const struct rule host_wide[] = {
	{ "add_key", ENOSYS },
	{ "keyctl", ENOSYS },
	{ "request_key", ENOSYS },
	{ "io_uring_setup", ENOSYS },
	{ "io_uring_enter", ENOSYS },
	{ "io_uring_register", ENOSYS },
	{ "bpf", EPERM },
	{ "userfaultfd", EPERM },
	{ "syslog", EPERM },
	{ "open_by_handle_at", EPERM },
	{ 0 },
};

/* All but unix, IP and netlink. vsock, for one, ignores network namespaces. */
static const struct rule socket_families[] = {
	NO_FAMILY(AF_AX25),
	NO_FAMILY(AF_IPX),
	NO_FAMILY(AF_APPLETALK),
	NO_FAMILY(AF_NETROM),
	NO_FAMILY(AF_BRIDGE),
	NO_FAMILY(AF_ATMPVC),
	NO_FAMILY(AF_X25),
	NO_FAMILY(AF_ROSE),
	NO_FAMILY(AF_DECnet),
	NO_FAMILY(AF_NETBEUI),
	NO_FAMILY(AF_SECURITY),
	NO_FAMILY(AF_KEY),
	{ "socket", EAFNOSUPPORT, { 0, SCMP_CMP_GT, AF_NETLINK } },
	{ "socketpair", EAFNOSUPPORT, { 0, SCMP_CMP_GT, AF_UNIX } },
	{ 0 },
};

/* Its arguments lie in memory, where a filter cannot look. */
static const struct rule socketcall[] = {
	{ "socketcall", ENOSYS, INT_IS(0, SYS_SOCKET) },
	{ "socketcall", ENOSYS, INT_IS(0, SYS_SOCKETPAIR) },
	{ 0 },
};

/* A new user namespace is the only way back to capabilities. clone3 hides its flags in memory. */
static const struct rule namespaces[] = {
	{ "clone", EPERM, HAS_FLAG(0, CLONE_NEWUSER) },
	{ "unshare", EPERM, HAS_FLAG(0, CLONE_NEWUSER) },
	{ "clone3", ENOSYS },
	{ "setns", EPERM },
	{ "mount", EPERM },
	{ "umount2", EPERM },
	{ "pivot_root", EPERM },
	{ "open_tree", EPERM },
	{ "move_mount", EPERM },
	{ "fsopen", EPERM },
	{ "fsconfig", EPERM },
	{ "fsmount", EPERM },
	{ "fspick", EPERM },
	{ "mount_setattr", EPERM },
	{ 0 },
};

static const struct rule network[] = {
	{ "socket", EACCES, INT_IS(0, AF_INET) },
	{ "socket", EACCES, INT_IS(0, AF_INET6) },
	{ 0 },
};

/* Connected pairs stay, apart from datagram ones, which can send to any address. */
static const struct rule unix_sockets[] = {
	{ "socket", EACCES, INT_IS(0, AF_UNIX) },
	{ "socketpair", EACCES, { 1, SCMP_CMP_MASKED_EQ, 0xe, SOCK_DGRAM } }, /* And SOCK_RAW. */
	{ 0 },
};

/* With the host's processes in reach, a limit would kill one, or disable our own init. */
static const struct rule own_limits[] = {
	{ "prlimit64", EPERM, { 0, SCMP_CMP_NE, 0 } },
	{ 0 },
};

#define TRUNCATES(call, index, access)                                                     \
	{                                                                                  \
		call, EACCES,                                                              \
		{                                                                          \
			index, SCMP_CMP_MASKED_EQ, O_TRUNC | O_ACCMODE, O_TRUNC | (access) \
		}                                                                          \
	}

/* The ways to empty a file without opening it for writing. */
static const struct rule truncation[] = {
	{ "truncate", EACCES },
	{ "truncate64", EACCES },
	TRUNCATES("open", 1, O_RDONLY),
	TRUNCATES("open", 1, O_ACCMODE),
	TRUNCATES("openat", 2, O_RDONLY),
	TRUNCATES("openat", 2, O_ACCMODE),
	{ 0 },
};

/* One more, with its flags in memory. A sandbox inside needs it. */
static const struct rule hidden_truncation[] = {
	{ "openat2", ENOSYS },
	{ 0 },
};

/* All that the network relay may do: move bytes between IP sockets, and manage its memory. */
static const struct rule relay[] = {
	{ "socket", 0, INT_IS(0, AF_INET) },
	{ "socket", 0, INT_IS(0, AF_INET6) },
	{ "accept4" },
	{ "connect" },
	{ "shutdown" },
	{ "close" },
	{ "getsockname" },
	{ "getsockopt" },
	{ "setsockopt" },
	{ "read" },
	{ "recvfrom" },
	{ "recvmsg" },
	{ "sendto" },
	{ "sendmsg" },
	{ "splice" },
	{ "epoll_ctl" },
	{ "epoll_wait" },
	{ "epoll_pwait" },
	{ "epoll_pwait2" },
	{ "clock_gettime" },
	{ "gettimeofday" },
	{ "getrandom" },
	{ "getpid" },
	{ "brk" },
	{ "mmap" },
	{ "mremap" },
	{ "munmap" },
	{ "madvise" },
	{ "restart_syscall" },
	{ "exit_group" },
	{ 0 },
};

static const struct filter_rules {
	const struct rule *lists[8];
	bool allows; /* Any call without a rule fails, or kills if it is 32-bit. */
	bool observes; /* Its rules are those of observed.h, for the native ABI alone. */
	bool skips_reads, only_moves;
} filters[FILTER_COUNT] = {
	[FILTER_DEFAULT] = { { terminal, host_wide, socket_families, socketcall, namespaces } },
	[FILTER_NESTED] = { { terminal, host_wide, socket_families, socketcall } },
	[FILTER_NO_NETWORK] = { { network } },
	[FILTER_NO_UNIX_SOCKETS] = { { unix_sockets } },
	[FILTER_OWN_LIMITS] = { { own_limits } },
	[FILTER_NO_TRUNCATE] = { { truncation } },
	[FILTER_NO_OPENAT2] = { { hidden_truncation } },
	[FILTER_RELAY] = { { relay }, .allows = true },
	[FILTER_OBSERVE] = { .observes = true },
	[FILTER_OBSERVE_WRITES] = { .observes = true, .skips_reads = true },
	[FILTER_OBSERVE_MOVES] = { .observes = true, .only_moves = true },
};

/* A call from any other ABI, x32 included, kills the process. */
static const struct architecture {
	const char *macro;
	uint32_t abis[2];
} architectures[] = {
	{ "__x86_64__", { SCMP_ARCH_X86_64, SCMP_ARCH_X86 } },
	{ "__aarch64__", { SCMP_ARCH_AARCH64, SCMP_ARCH_ARM } },
};

static bool add_rules(scmp_filter_ctx context, const struct rule *rule)
{
	for (; rule->call; rule++) {
		int call = seccomp_syscall_resolve_name(rule->call);
		uint32_t action = rule->error ? SCMP_ACT_ERRNO(rule->error) : SCMP_ACT_ALLOW;
		if (seccomp_rule_add_array(context, action, call, rule->test.op != 0, &rule->test) <
		    0) {
			fprintf(stderr, "libseccomp refuses the rule for %s\n", rule->call);
			return false;
		}
	}
	return true;
}

enum { OBSERVED_COUNT = sizeof observed_calls / sizeof *observed_calls };

/* If there is no test, or its argument passes. */
static bool notify(scmp_filter_ctx context, const char *call, struct scmp_arg_cmp test)
{
	return seccomp_rule_add_array(context, SCMP_ACT_NOTIFY, seccomp_syscall_resolve_name(call),
				      test.op != 0, &test) == 0;
}

static bool add_observed(scmp_filter_ctx context, const struct filter_rules *filter)
{
	bool ok = seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW) == 0;

	for (size_t i = 0; ok && i < OBSERVED_COUNT; i++) {
		const struct observed_call *call = &observed_calls[i];
		unsigned argument = call->operands->argument;
		const struct scmp_arg_cmp always = { 0 },
					  has_address = { argument, SCMP_CMP_NE, 0 };
		const struct scmp_arg_cmp writes = HAS_FLAG(argument + 1, O_WRONLY);
		const struct scmp_arg_cmp updates = HAS_FLAG(argument + 1, O_RDWR);
		if (filter->only_moves && call->operands->effect != CALL_MOVE)
			continue;
		if (call->operands->effect == CALL_OPEN && filter->skips_reads)
			ok = notify(context, call->name, writes) &&
			     notify(context, call->name, updates);
		else
			ok = notify(context, call->name,
				    call->operands->effect == CALL_CONNECT ? has_address : always);
	}
	return ok;
}

/* A call that the architecture lacks gets a negative number. */
static void print_observed_numbers(const struct architecture *architecture)
{
	printf("static const int observed_numbers[] = {");
	for (size_t i = 0; i < OBSERVED_COUNT; i++)
		printf(" %d,", seccomp_syscall_resolve_name_arch(architecture->abis[0],
								 observed_calls[i].name));
	puts(" };");
}

static bool compile(const struct architecture *architecture, const struct filter_rules *filter,
		    FILE *out)
{
	scmp_filter_ctx context =
		seccomp_init(filter->allows ? SCMP_ACT_ERRNO(EPERM) : SCMP_ACT_ALLOW);
	bool ok = context && seccomp_arch_remove(context, SCMP_ARCH_NATIVE) == 0 &&
		  seccomp_arch_add(context, architecture->abis[0]) == 0 &&
		  (filter->allows || filter->observes ||
		   seccomp_arch_add(context, architecture->abis[1]) == 0) &&
		  seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) == 0 &&
		  seccomp_attr_set(context, SCMP_FLTATR_CTL_OPTIMIZE, 2) == 0; /* A binary tree. */

	for (const struct rule *const *list = filter->lists; ok && *list; list++)
		ok = add_rules(context, *list);
	ok = ok && (!filter->observes || add_observed(context, filter));
	ok = ok && seccomp_export_bpf(context, fileno(out)) == 0;
	seccomp_release(context);
	return ok;
}

/* Returns the number of instructions, or 0 on failure. */
static unsigned print_filter(const struct architecture *architecture,
			     const struct filter_rules *filter)
{
	struct sock_filter code[BPF_MAXINSNS];
	FILE *file = tmpfile();
	size_t count = 0;

	if (!file)
		return 0;
	if (compile(architecture, filter, file) && fseek(file, 0, SEEK_SET) == 0 &&
	    fread(code, sizeof *code, BPF_MAXINSNS, file) > 0 && !(count = filter_shrink(code)))
		fputs("cannot shrink what libseccomp has written\n", stderr);
	fclose(file);
	for (const struct sock_filter *op = code; op < code + count; op++)
		printf("\t{ %#x, %u, %u, %#x },\n", op->code, op->jt, op->jf, op->k);
	return (unsigned)count;
}

int main(void)
{
	/* The filters are for another machine, so this kernel's features do not count. */
	seccomp_api_set(5);
	for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++) {
		unsigned starts[FILTER_COUNT + 1] = { 0 };
		printf("#%s defined(%s)\n", i ? "elif" : "if", architectures[i].macro);
		puts("static const struct sock_filter instructions[] = {");
		for (int name = 0; name < FILTER_COUNT; name++) {
			unsigned count = print_filter(&architectures[i], &filters[name]);
			if (!count)
				return 1;
			starts[name + 1] = starts[name] + count;
		}
		printf("};\nstatic const unsigned starts[] = {");
		for (int name = 0; name <= FILTER_COUNT; name++)
			printf(" %u,", starts[name]);
		puts(" };");
		print_observed_numbers(&architectures[i]);
	}
	puts("#else\n#error \"there is no system call filter for this architecture\"\n#endif");
	return fflush(stdout) != 0;
}
