/* A program's arguments, sorted by the roles that its row gives them. */
#pragma once

#include "audit/programs/programs.h"

/* clang-format off */
#define ROLES(X) \
	/* Effects without a path. */ \
	X(CHANGE, "change") X(DISCARD, "discard") X(NETWORK, "network") X(PUBLISH, "publish") \
	X(RUN, "run") X(PRIVILEGE, "privilege") X(SYSTEM, "system") X(HALT, "halt") \
	X(UNKNOWN, "unknown") \
	X(ERASE, "erase")           /* It destroys a volume, or an account's files. */ \
	X(SECRETS, "secrets")       /* It prints credentials, or another process's variables. */ \
	/* Paths. */ \
	X(LIST, "list")             /* Only its name and attributes are read. */ \
	X(READ, "read") X(WRITE, "write") X(ALTER, "alter") X(DELETE, "delete") \
	X(CHDIR, "chdir")           /* The program works in this directory. */ \
	X(CD, "cd")                 /* The shell moves there. */ \
	X(SAVE, "save")             /* A download is written there. */ \
	X(URL, "url") \
	X(REMOTE, "remote")         /* A path to write, or host:path. */ \
	X(ARCHIVE, "archive")       /* Written if it "creates", else read. */ \
	X(REVERT, "revert")         /* A revision, or a path whose changes git undoes. */ \
	X(DD, "dd")                 /* if=path or of=path */ \
	/* Code. */ \
	X(COMMAND, "command")       /* This word and the rest are a command. */ \
	X(JOINED, "joined")         /* They are joined into a shell script. */ \
	X(SUBCOMMAND, "subcommand") /* They go to the row "program:word", else "program:*". */ \
	X(SCRIPT, "script")         /* A shell script. */ \
	X(SOURCE, "source")         /* A file of code; the rest are its arguments. */ \
	X(CODE, "code")             /* Code in another language; likewise. */ \
	X(SED, "sed") X(AWK, "awk") X(FIND, "find") X(TEST, "test") \
	/* Other words. */ \
	X(TEXT, "text")             /* It does not matter. */ \
	X(VARIABLE, "variable")     /* The name of a variable that is set or unset. */ \
	X(DECLARE, "declare")       /* name or name=value */ \
	X(PRINTED, "printed")       /* The name of a variable or setting that is printed. */ \
	X(PROPERTY, "property")     /* What to show of a service. */ \
	X(SETTING, "setting")       /* A shell's -o option. */ \
	X(KEY, "key")               /* A name to show, or name=value to set. */ \
	X(DATE, "date")             /* A format, or a time to set. */ \
	X(TEMPLATE, "template")     /* The format of printf. */ \
	X(EXPRESSION, "expression") /* A filter of jq or yq. */ \
	X(PLACEHOLDER, "placeholder") \
	X(PS, "ps")                 /* Options of ps without a dash; "e" shows environments. */ \
	/* Modes, which hold for the whole call. */ \
	X(RECURSIVE, "recursive") \
	X(IN_PLACE, "in-place")     /* The operands that it reads are written too. */ \
	X(MOVES, "moves")           /* They are taken away, as by mv. */ \
	X(QUERY, "query")           /* The row's effects are off; operands are only read. */ \
	X(NO_FIRST, "no-first")     /* An option has taken the first operand's role. */ \
	X(NO_LAST, "no-last") \
	X(HERE, "here")             /* Without a path it reads ".". */ \
	X(WRITES_HERE, "writes-here") X(CREATES, "creates") \
	X(BUNDLED, "bundled")       /* The first word is options even without a dash. */ \
	X(STOPS, "stops")           /* The first operand ends the options. */ \
	X(ASSIGNS, "assigns")       /* name=value may precede the command. */ \
	X(FEEDS, "feeds")           /* Its input becomes arguments of the command. */ \
	X(SAME_SHELL, "same-shell") /* The command runs in the calling shell. */ \
	X(INTERPRETER, "interpreter") /* Without code it runs its input. */ \
	X(SHELL, "shell") X(BASH, "bash") \
	X(INLINE, "inline")         /* The source is the script itself. */ \
	X(EXPORTS, "exports") \
	X(NAMED, "named")           /* The option takes a name before its value. */ \
	X(ENVIRONMENT, "environment") /* With nothing else to do, it prints every variable. */ \
	X(DOWNLOAD, "download") X(SAVES_URL, "saves-url") \
	X(DIRECTIVES, "directives") /* An operand such as +cmd, @file or %(cmd) acts. */ \
	X(VERSION, "version")       /* As the only argument, it prints the version and no more. */ \
	X(EAGER, "eager")           /* Even --help and --version may act. */ \
	X(PRINTS_PATH, "prints-path") /* Or another word that cannot be an option. */ \
	X(PRINTS_NUMBER, "prints-number") \
	X(PRINTS_CWD, "prints-cwd") X(PRINTS_WORDS, "prints-words") \
	X(REORDERS, "reorders")     /* It prints lines of its input, and adds nothing. */ \
	X(FILTER, "filter")         /* It prints some of its input. */
/* clang-format on */

#define ROLE_CONSTANT(constant, name) ROLE_##constant,
enum role { ROLES(ROLE_CONSTANT) ROLE_COUNT };

enum origin { FROM_ROW, FROM_OPTION, FROM_OPERAND };

struct argument {
	enum role role;
	enum origin origin;
	struct value value; /* No text for a flag. */
};

struct call {
	struct walker *walker;
	struct program program;
	bool has[ROLE_COUNT];
	VEC(struct argument) arguments;
	size_t word_count;
	struct values operands;
	struct values rest; /* From the operand whose role takes all the others. */
	const char *placeholder;
};

/* ROLE_COUNT if there is no such role. */
enum role role_named(struct span name);

/* Fills in the call from its row and the words after the program's name. */
void call_parse(struct call *call, struct values words);

/* Adds the effects of an argument that starts no other command. */
void call_apply(struct call *call, const struct argument *argument);

static inline struct values values_after(struct values values, size_t count)
{
	if (count >= values.count)
		return (struct values){ 0 };
	return (struct values){ values.items + count, values.count - count };
}
