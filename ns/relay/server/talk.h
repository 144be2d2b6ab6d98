/* What a client asks for, and whether it may: the proxy protocols, and the names in requests. */
#pragma once

#include "ns/relay/server/connection.h"

/* Starts a connection whose destination is known from where it came in. */
void talk_direct(struct connection *connection, const struct endpoint *destination);
/* Acts on as much of the input as it can. Returns whether it has used any, or changed the phase. */
bool talk(struct connection *connection);
/* Tells the client how its dial went. */
void talk_dialed(struct connection *connection, const struct dial_result *result);
