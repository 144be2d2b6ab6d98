/* The calls that FILTER_OBSERVE hands to a listener, and where their arguments are. */
#pragma once

enum call_effect {
	CALL_NONE,
	CALL_OPEN, /* The flags follow the path. */
	CALL_OPEN_HOW, /* A struct open_how follows the path. */
	CALL_READ,
	CALL_WRITE,
	CALL_ATTRIBUTES,
	CALL_CREATE,
	CALL_SYMLINK,
	CALL_REPLACE,
	CALL_REPLACE_HOW, /* The flags of renameat2(2) follow the path. */
	CALL_MOVE,
	CALL_REMOVE,
	CALL_CONNECT, /* The argument is an address, and its length follows. */
};

enum { CWD = -1 };

struct observed_call {
	char name[12];
	struct call_operand {
		unsigned char effect;
		signed char directory; /* The argument that a relative path starts from, or CWD. */
		unsigned char argument;
	} operands[2];
};

/*
 * The stat(2) family is left out, since builds make those calls by the million. So is sendmsg(2),
 * by which the listener itself is passed on. And a signal can fail a waiting call with EINTR, which
 * a shell that reaps its jobs expects of open(2), but not of chdir(2) or execve(2).
 */
static const struct observed_call observed_calls[] = {
	{ "openat", { { CALL_OPEN, 0, 1 } } },
	{ "open", { { CALL_OPEN, CWD, 0 } } },
	{ "openat2", { { CALL_OPEN_HOW, 0, 1 } } },
	{ "creat", { { CALL_WRITE, CWD, 0 } } },
	{ "truncate", { { CALL_WRITE, CWD, 0 } } },
	{ "chmod", { { CALL_ATTRIBUTES, CWD, 0 } } },
	{ "fchmodat", { { CALL_ATTRIBUTES, 0, 1 } } },
	{ "utimensat", { { CALL_ATTRIBUTES, 0, 1 } } },
	{ "mkdir", { { CALL_CREATE, CWD, 0 } } },
	{ "mkdirat", { { CALL_CREATE, 0, 1 } } },
	{ "mknod", { { CALL_CREATE, CWD, 0 } } },
	{ "mknodat", { { CALL_CREATE, 0, 1 } } },
	{ "link", { { CALL_CREATE, CWD, 1 } } },
	{ "linkat", { { CALL_CREATE, 2, 3 } } },
	{ "symlink", { { CALL_SYMLINK, CWD, 1 } } },
	{ "symlinkat", { { CALL_SYMLINK, 1, 2 } } },
	{ "unlink", { { CALL_REMOVE, CWD, 0 } } },
	{ "unlinkat", { { CALL_REMOVE, 0, 1 } } },
	{ "rmdir", { { CALL_REMOVE, CWD, 0 } } },
	{ "rename", { { CALL_MOVE, CWD, 0 }, { CALL_REPLACE, CWD, 1 } } },
	{ "renameat", { { CALL_MOVE, 0, 1 }, { CALL_REPLACE, 2, 3 } } },
	{ "renameat2", { { CALL_MOVE, 0, 1 }, { CALL_REPLACE_HOW, 2, 3 } } },
	{ "connect", { { CALL_CONNECT, CWD, 1 } } },
	{ "sendto", { { CALL_CONNECT, CWD, 4 } } }, /* Only if it has an address. */
};
