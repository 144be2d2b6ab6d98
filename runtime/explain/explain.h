/* --explain: observes what the sandbox refuses. Enforcement never depends on it. */
#pragma once

#include "ns/observe.h"
#include "runtime/events/record.h"
#include "runtime/run/settings.h"

struct explainer;

/* Before observe_prepare(). If that cannot observe, explain_report() says so. */
struct explainer *explain_prepare(struct arena *arena, const struct run_settings *settings,
				  const struct plan *plan, struct observer *observer);
/* After the run: says and records each denial. */
void explain_report(struct explainer *explainer, bool failed, struct run_record *record);
