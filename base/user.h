/* Where this user's files are. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* A variable's value, or NULL if it is unset or empty. */
const char *user_variable(const char *name);

/* Whether a directory on PATH has a file of this name that passes access(2) with `mode`. */
bool user_has_program(struct arena *arena, const char *name, int mode);

/* An absolute $HOME, else the passwd entry's; NULL if there is neither. */
const char *user_home(struct arena *arena);
/* `name` below the home directory; NULL without one. */
const char *user_home_path(struct arena *arena, const char *name);

/* `name` from the working directory; NULL, with errno set, if it needs one and that is gone. */
const char *user_absolute_path(struct arena *arena, const char *name);

enum user_directory { USER_CONFIG, USER_DATA, USER_STATE, USER_CACHE };

/* `name` below an XDG base directory; NULL without one. */
const char *user_path(struct arena *arena, enum user_directory directory, const char *name);
