/*
 * Loading a filter takes time in proportion to its length, and no other core can do it for us.
 * libseccomp tests each call's number on its own and repeats the tests of arguments, so the build
 * rewrites its programs to test ranges and to share what is equal.
 */
#pragma once

#include <linux/filter.h>
#include <stddef.h>

/*
 * Replaces a valid program with one that gives the same answers, and returns its length. `code` has
 * room for BPF_MAXINSNS. Returns 0 for an instruction that libseccomp never writes, or a huge
 * program.
 */
size_t filter_shrink(struct sock_filter *code);
