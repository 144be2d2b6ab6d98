/*
 * An unprivileged overlay cannot rename a directory that its lower layer has, and says EXDEV. So
 * before such a call goes on, the directory is rebuilt in the upper layer with the same contents.
 */
#pragma once

#include "ns/observe.h"

/* For a CALL_MOVE. If this fails, the directory stays as it was and the call gets its EXDEV. */
void observe_rename(const struct observer *observer, const struct attempt *attempt);
