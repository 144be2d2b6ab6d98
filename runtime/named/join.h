#pragma once

#include "runtime/run/session.h"

/* Call this first. The keeper, if there is one, answers while the configuration is read. */
void join_knock(struct session *session, const char *name);
/* session_anticipate(), if it has answered. What fails here, join_start() tries again. */
void join_anticipate(struct session *session);
/* session_start() for a run with --name: joins that sandbox, and first starts it if need be. */
int join_start(struct session *session, struct error *err);
/* After the command: waits for what the relay has to say about it. */
void join_finish(struct session *session);
