/* The JSON envelope in which every audit command answers, on stdout. */
#pragma once

#include "audit/audit.h"
#include "base/json_write.h"
#include "runtime/cli/command.h"

struct reply {
	struct buf text;
	struct json_writer json;
	uint64_t started_us;
};

/* Starts the clock. The reply must not move afterwards. */
void reply_start(struct reply *reply);
/* Opens "data", for the caller to fill. */
struct json_writer *reply_data(struct reply *reply);

/* The rest print the reply, free it, and return the exit status. */

int reply_finish(struct reply *reply);

#define MALFORMED_ACTION "AuditActionMalformed"
#define POLICY_ERROR "AuditPolicyError"
#define LOG_ERROR "AuditLogError"
#define INVALID_INPUT "InvalidInput"

/* `decision`, if one was reached, goes into the details. */
int reply_failure(struct reply *reply, const char *code, const struct error *err,
		  const struct decision *decision);
int reply_misused(const struct invocation *call, const struct error *err);
