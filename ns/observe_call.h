/* Reads the arguments of a call that waits for the observer. */
#pragma once

#include <linux/seccomp.h>

#include "ns/observe.h"

/* Deals with each attempt that the call makes. */
void observe_call(struct observer *observer, const struct seccomp_notif *call);
