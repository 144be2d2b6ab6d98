/* The proxies that a caller runs on the host's loopback, and names in our environment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether a NAME=VALUE entry tells some tool which proxy to use. */
bool proxies_is_variable(const char *entry);

/* The port of a proxy's URL, with or without a scheme; 0 unless it is on the loopback. */
uint16_t proxies_loopback_port(const char *text);
