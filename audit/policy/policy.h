/*
 * A policy is compiled into one block of memory without pointers. The build compiles the presets
 * the same way and links the blocks in, so using one costs no parsing, hashing or relocation.
 */
#pragma once

#include <stdint.h>

#include "audit/effects/analysis.h"
#include "base/buf.h"
#include "base/toml.h"

#define PRESET_NAMES "permissive balanced strict"
#define OUTCOME_NAMES "Allow RequireApproval Deny"

/* Counts from the start of the image; 0 stands for an absent key. */
typedef uint32_t policy_offset;

/* The value of an absent key that would hold a choice. */
enum { UNSET = -1 };

/* A list of patterns is a run of strings that each start with one of these, then an empty one. */
enum { PATTERN_EXACT = '=', PATTERN_GLOB = '*' };

struct argument_test {
	policy_offset keys, values; /* Lists of patterns. */
};

struct rule {
	policy_offset name, reason;
	int32_t outcome, sandboxed;
	policy_offset subsystem;
	policy_offset operations, targets, paths; /* Lists of patterns. */
	policy_offset arguments;
	uint32_t argument_count;
	uint32_t effects, places; /* Sets of bits; 0 takes any. */
	int32_t recursive;
};

struct policy_image {
	policy_offset version; /* As the log gives it, with the hash of the text. */
	policy_offset text;
	int32_t extends; /* The position of a preset. */
	int32_t fallback, sandboxed, read_only; /* Outcomes for what no rule matches. */
	int32_t rejects_metacharacters;
	policy_offset rules;
	uint32_t rule_count;
};

static inline const void *image_at(const struct policy_image *image, policy_offset offset)
{
	return offset ? (const char *)image + offset : NULL;
}

struct policy {
	const struct policy_image *image;
	const struct policy *base; /* The one that it extends, or NULL. */
	const char *preset, *file; /* One of them is set. */
	/* These follow `extends`. */
	enum outcome fallback;
	int32_t sandboxed, read_only, rejects_metacharacters;
	size_t rule_count;
};

/* Fills an empty buffer with the image. `preset` names a built-in policy, and is otherwise NULL. */
int policy_compile(const char *file, struct span text, const char *preset, struct buf *image,
		   struct error *err);

/* The policy that an image describes, with those that it extends. The image must outlive it. */
struct policy *policy_from_image(struct arena *arena, const struct policy_image *image);
/* Takes a position in PRESET_NAMES. */
const struct policy *policy_preset(struct arena *arena, unsigned index);
const struct policy *policy_read(struct arena *arena, const char *file, struct error *err);

/* Appends, as absolute paths, the files that policy_load() considers with or without `name`. */
void policy_list_files(struct arena *arena, const char *name, struct strings *files);

/* An action as rules see it. */
struct subject {
	const char *subsystem;
	const struct part *part;
	const struct action *pairs; /* Given if it has keys and values of its own; else NULL. */
};

enum match { MATCH_NO, MATCH_MAYBE, MATCH_YES };

/* MATCH_MAYBE means that the answer lies in text that is not known before the command runs. */
enum match rule_match_words(const struct policy_image *image, const struct rule *rule,
			    const struct subject *subject);
enum match rule_match_effect(const struct policy_image *image, const struct rule *rule,
			     const struct effect *effect, const struct situation *where);
