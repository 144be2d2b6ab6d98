/* The profile's choices for the command's process: namespaces, filters, directory, descriptors. */
#pragma once

#include "runtime/profile/profile.h"

/* Before the file view. */
void process_confine(struct arena *arena, const struct run_settings *settings, struct plan *plan);

/* After the file view. */
int process_describe(struct arena *arena, const struct run_settings *settings,
		     struct profile *profile, struct error *err);
