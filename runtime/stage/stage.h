/* Staged writes: a named overlay on a workspace, kept until it is applied or discarded. */
#pragma once

#include "ns/plan.h"
#include "runtime/cli/command.h"

/* Checks the name, and makes the step that puts the stage on the workspace. Changes nothing. */
int stage_plan(struct arena *arena, const char *name, const char *workspace, struct step *step,
	       struct error *err);

/* Creates the stage if it is new, and locks it for this run. Returns the lock's descriptor. */
int stage_begin(struct arena *arena, const char *name, const char *workspace, struct error *err);
/* Once the command has ended and the overlay is gone. A killed supervisor skips it. */
int stage_end(struct arena *arena, const char *name, const char *workspace, struct error *err);

extern const struct command stage_command;
