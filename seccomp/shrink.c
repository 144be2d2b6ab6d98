#include "seccomp/shrink.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
	LOAD = BPF_LD | BPF_W | BPF_ABS,
	MASK = BPF_ALU | BPF_AND | BPF_K,
	SKIP = BPF_JMP | BPF_JA,
	IF_EQUAL = BPF_JMP | BPF_JEQ | BPF_K,
	IF_ABOVE = BPF_JMP | BPF_JGT | BPF_K,
	IF_AT_LEAST = BPF_JMP | BPF_JGE | BPF_K,
	ANSWER = BPF_RET | BPF_K,
};

enum { RANGES_MAX = 128, NODES_MAX = 1024, RANGES_IN_A_ROW = 8 };

struct range {
	uint32_t first; /* It ends where the next begins. */
	uint32_t node;
};

/* Goes on by the range in which one masked word of the call lies. With no ranges, it answers. */
struct node {
	uint32_t answer, offset, mask, count;
	struct range ranges[RANGES_MAX];
};

/* Equal nodes are one, so two programs that read as the same node give the same answers. */
struct graph {
	struct node nodes[NODES_MAX];
	uint32_t count;
	bool failed;

	/* A program is written from its end, and a position counts from there. 0 is none. */
	struct sock_filter code[BPF_MAXINSNS];
	uint32_t length, positions[NODES_MAX];
};

static uint32_t intern(struct graph *graph, const struct node *node)
{
	for (uint32_t i = 0; i < graph->count; i++)
		if (memcmp(&graph->nodes[i], node, sizeof *node) == 0)
			return i;
	if (graph->count == NODES_MAX) {
		graph->failed = true;
		return 0;
	}
	graph->nodes[graph->count] = *node;
	return graph->count++;
}

/* Values from `first` up to `end` lead to `next`, which is dissolved if it tests the same word. */
static void add_range(struct graph *graph, struct node *node, uint64_t first, uint64_t end,
		      uint32_t next)
{
	const struct node *inner = &graph->nodes[next];

	if (first >= end || first > node->mask)
		return;
	if (inner->count && inner->offset == node->offset && inner->mask == node->mask) {
		for (uint32_t i = 0; i < inner->count; i++) {
			uint64_t from = inner->ranges[i].first;
			uint64_t to = i + 1 < inner->count ? inner->ranges[i + 1].first : end;
			add_range(graph, node, from > first ? from : first, to < end ? to : end,
				  inner->ranges[i].node);
		}
	} else if (node->count == RANGES_MAX) {
		graph->failed = true;
	} else if (!node->count || node->ranges[node->count - 1].node != next) {
		node->ranges[node->count++] = (struct range){ (uint32_t)first, next };
	}
}

/* The accumulator holds the word at `offset`, under `mask`. */
static uint32_t read_node(struct graph *graph, const struct sock_filter *op, uint32_t offset,
			  uint32_t mask)
{
	struct node node = { .offset = offset, .mask = mask };
	uint64_t k = op->k;

	if (op->code == ANSWER)
		return intern(graph, &(struct node){ .answer = op->k });
	if (op->code == LOAD)
		return read_node(graph, op + 1, op->k, UINT32_MAX);
	if (op->code == MASK)
		return read_node(graph, op + 1, offset, mask & op->k);
	if (op->code == SKIP)
		return read_node(graph, op + 1 + op->k, offset, mask);
	graph->failed |= op->code != IF_EQUAL && op->code != IF_ABOVE && op->code != IF_AT_LEAST;
	if (graph->failed)
		return 0;
	uint32_t yes = read_node(graph, op + 1 + op->jt, offset, mask);
	uint32_t no = read_node(graph, op + 1 + op->jf, offset, mask);
	add_range(graph, &node, 0, k, no);
	add_range(graph, &node, k, k + 1, op->code == IF_ABOVE ? no : yes);
	add_range(graph, &node, k + 1, UINT64_C(1) << 32, op->code == IF_EQUAL ? no : yes);
	return node.count == 1 ? node.ranges[0].node : intern(graph, &node);
}

static uint32_t prepend(struct graph *graph, struct sock_filter op)
{
	graph->failed |= graph->length == BPF_MAXINSNS;
	if (!graph->failed)
		graph->code[BPF_MAXINSNS - ++graph->length] = op;
	return graph->length;
}

static uint32_t write_test(struct graph *graph, uint16_t test, uint32_t k, uint32_t yes,
			   uint32_t no)
{
	uint32_t to_yes = graph->length - yes, to_no = graph->length - no;

	graph->failed |= to_yes > UINT8_MAX || to_no > UINT8_MAX;
	return prepend(graph, (struct sock_filter){ test, (uint8_t)to_yes, (uint8_t)to_no, k });
}

/* A single value between two ranges that agree, which one test tells from both. */
static bool is_exception(const struct range *range)
{
	return range[1].first == range->first + 1 && range[-1].node == range[1].node;
}

/* A binary search. Nothing below the first range or above the last can arrive here. */
static uint32_t write_ranges(struct graph *graph, const struct range *ranges, uint32_t count)
{
	uint32_t half = count / 2;

	if (count == 1)
		return graph->positions[ranges->node];
	if (count >= 3 && count <= RANGES_IN_A_ROW && is_exception(&ranges[1]))
		return write_test(graph, IF_EQUAL, ranges[1].first,
				  graph->positions[ranges[1].node],
				  write_ranges(graph, ranges + 2, count - 2));
	half += half + 1 < count && is_exception(&ranges[half]);
	uint32_t above = write_ranges(graph, ranges + half, count - half);
	uint32_t below = write_ranges(graph, ranges, half);
	return write_test(graph, IF_AT_LEAST, ranges[half].first, above, below);
}

static void write_node(struct graph *graph, uint32_t index)
{
	const struct node *node = &graph->nodes[index];

	if (graph->positions[index])
		return;
	for (uint32_t i = 0; i < node->count; i++)
		write_node(graph, node->ranges[i].node);
	if (node->count)
		write_ranges(graph, node->ranges, node->count);
	if (node->count && node->mask != UINT32_MAX)
		prepend(graph, (struct sock_filter){ MASK, .k = node->mask });
	graph->positions[index] =
		prepend(graph, node->count ? (struct sock_filter){ LOAD, .k = node->offset }
					   : (struct sock_filter){ ANSWER, .k = node->answer });
}

size_t filter_shrink(struct sock_filter *code)
{
	struct graph *graph = calloc(1, sizeof *graph);
	size_t length = 0;

	if (!graph)
		return 0;
	uint32_t root = read_node(graph, code, 0, 0);
	if (!graph->failed)
		write_node(graph, root);
	const struct sock_filter *written = graph->code + BPF_MAXINSNS - graph->length;
	/* Reading it back proves that it was written rightly. */
	if (!graph->failed && read_node(graph, written, 0, 0) == root && !graph->failed)
		memcpy(code, written, (length = graph->length) * sizeof *code);
	free(graph);
	return length;
}
