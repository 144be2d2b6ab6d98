#pragma once

#include "ns/view/view.h"

/* For guards that have just been applied: pins those of their parents that the host has replaced.
 */
int pins_renew(const struct view *view, const struct strings *guarded, struct error *err);
