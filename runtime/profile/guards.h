/* Guards what the host runs or obeys later, git's files apart. */
#pragma once

#include "runtime/profile/places.h"

/* Agents' and editors' settings in each writable directory. */
void guards_add_names(struct places *places, const struct strings *roots);

/* Our own configuration and policy are guarded, and our records hidden, wherever they lie. */
void guards_add_own_files(struct places *places);
/* The paths of those records. */
struct strings guards_list_records(struct arena *arena, const struct run_settings *settings);

/*
 * The directory for ns/originals.h. It lies in the event store, which every sandbox hides. `store`
 * is this run's, or NULL. Returns NULL if there is no place for it.
 */
const char *guards_locate_originals(struct arena *arena, const char *store);
