/* Putting together an event of this process. */
#pragma once

#include "store/event.h"

/*
 * Writes the head of `event`, of which the caller sets the type, the trace and, if it likes, the id
 * and the result. Then opens "details".
 */
void compose_begin(struct arena *arena, struct json_writer *json, struct event event);
/* Closes "details" and ends the line. */
void compose_end(struct json_writer *json);
