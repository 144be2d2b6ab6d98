/* The command's variables: the caller's, without secrets, and fitted to the view. */
#pragma once

#include "runtime/profile/profile.h"

/* After the view. */
int environment_write(struct arena *arena, const struct run_settings *settings,
		      struct profile *profile, struct error *err);
