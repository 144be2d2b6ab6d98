/*
 * An append-only file of lines, with rotation, for any number of processes at once. Beside NAME lie
 * NAME.lock and the rotated files, NAME.<UTC time>, whose names sort in the order of writing.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/buf.h"
#include "base/error.h"

/* No longer line is written, and a reader passes over one. */
enum { JOURNAL_LINE_MAX = 32 << 20 };

enum journal_suffix {
	JOURNAL_SECONDS, /* .YYYYMMDD-HHMMSS */
	JOURNAL_MILLISECONDS, /* .YYYYMMDD-HHMMSS.mmm */
};

/* Plain data, with nothing to open or close. A limit of zero is no limit. */
struct journal {
	int dir_fd; /* With `path`, as for openat(2). The directory must exist. */
	const char *path;
	enum journal_suffix suffix;
	bool sync; /* Each append waits for the disk. */

	uint64_t rotate_bytes; /* Rotate before an append that would reach this size. */
	bool rotate_daily; /* Also rotate before the first append of a UTC day. */

	/* Each rotation removes the oldest rotated files that exceed any of these. */
	uint64_t keep_files, keep_bytes, keep_ms;
	void (*before_removal)(const struct journal *journal, const char *path); /* May be NULL. */
};

/*
 * Appends whole lines, each with its newline, creating the file with mode 0600. What a killed
 * writer left unfinished is ended first. A stopped writer delays this by a fraction of a second at
 * most.
 */
int journal_append(const struct journal *journal, const char *lines, size_t length,
		   struct error *err);

/* Whether a file may grow so large. Past `ulimit -f`, a write draws a fatal signal. */
bool journal_size_allowed(uint64_t bytes);

/* Why an append to the file at `path` would fail, or NULL. It creates nothing. */
const char *journal_find_problem(struct arena *arena, const char *path);

/* Adds the paths of the rotated files, and sorts the list: the oldest comes first. */
int journal_list_rotated(const struct journal *journal, struct arena *arena, struct strings *paths,
			 struct error *err);

/* Reads the files that existed when it was opened, however they rotate meanwhile. */
struct journal_reader {
	struct strings paths; /* Oldest first. */
	const char *path; /* The file being read, and its descriptor. */
	int fd;
	uint64_t offset; /* In that file, just past the last line returned. */

	/* The rest is private. */
	struct arena arena;
	struct buf pending;
	size_t consumed, next_file;
	int dir_fd, live_fd;
	bool opened;
};

/* Takes a zeroed reader. A journal that does not exist is empty. */
int journal_open(const struct journal *journal, struct journal_reader *reader, struct error *err);
void journal_close(struct journal_reader *reader);
#define AUTO_JOURNAL_READER __attribute__((cleanup(journal_close)))

struct journal_line {
	char *text; /* A NUL stands in place of the newline. Valid until the next read. */
	size_t length;
};

/*
 * The next line of the whole journal, oldest first: returns 1, or 0 at the end. A last line without
 * its newline is not returned. Expect lines that are empty or torn, and pass over them.
 */
int journal_read(struct journal_reader *reader, struct journal_line *line, struct error *err);

/* The same, file by file. Each returns 1, or 0 at the end. */
int journal_next_file(struct journal_reader *reader, struct error *err);
int journal_next_line(struct journal_reader *reader, struct journal_line *line, struct error *err);
/* Goes back to before the first file. */
void journal_rewind(struct journal_reader *reader);
/* Goes to the start of a line in the file being read. */
void journal_seek(struct journal_reader *reader, uint64_t offset);
