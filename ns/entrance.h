/* Joining a sandbox that stays. Its owner can run a command in it, given its entrance. */
#pragma once

#include "ns/launch.h"
#include "ns/view/view.h"

/*
 * In the init of a sandbox with no command: sends the entrance to the supervisor. Returns the end
 * of the lifeline that init must hold.
 */
int entrance_open(const struct launch *launch, const struct view *view, struct error *err);

/* The child's side of sandbox_start() for a plan with an entrance. */
_Noreturn void entrance_join(struct launch *launch);

/* `limit` is the one that ends the sandbox, or NULL. */
void entrance_announce_end(int lifeline, const char *limit);
/* Sets `*limit`, unless that is NULL, if one is the cause. */
bool entrance_is_ending(const struct entrance *entrance, const char **limit);
