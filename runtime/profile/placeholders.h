/* The empty directories on the host that hold guarded names during a run. */
#pragma once

#include "ns/plan.h"

/* Creates and locks the plan's placeholders. One that cannot be had is forbidden instead. */
void placeholders_claim(struct arena *arena, struct plan *plan, const char *staged_root);
