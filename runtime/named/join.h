#pragma once

#include "runtime/run/session.h"

/* Call this first. It checks the name, and any keeper answers while we configure and judge. */
int join_knock(struct session *session, const char *name, struct error *err);
/* session_start() for a run with --name: joins that sandbox, and first starts it if need be. */
int join_start(struct session *session, struct error *err);
/* After the command: waits for what the relay has to say about it. */
void join_finish(struct session *session);
