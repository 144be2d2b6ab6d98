#include "seccomp/shrink.h"

#include <criterion/criterion.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

enum { WORDS = 3, ANSWERS = 3, LENGTH = 24 };

static const uint32_t edges[] = { 0, 1, 2, 3, 4, 6, 7, 8, 0x40000000, UINT32_MAX - 1, UINT32_MAX };

static uint32_t run(const struct sock_filter *op, const uint32_t *words)
{
	for (uint32_t value = 0; op->code != (BPF_RET | BPF_K); op++) {
		if (BPF_CLASS(op->code) == BPF_LD)
			value = words[op->k / sizeof *words];
		else if (BPF_CLASS(op->code) == BPF_ALU)
			value &= op->k;
		else if (BPF_OP(op->code) == BPF_JA)
			op += op->k;
		else if (BPF_OP(op->code) == BPF_JEQ)
			op += value == op->k ? op->jt : op->jf;
		else if (BPF_OP(op->code) == BPF_JGT)
			op += value > op->k ? op->jt : op->jf;
		else
			op += value >= op->k ? op->jt : op->jf;
	}
	return op->k;
}

static uint32_t below(size_t bound, unsigned *seed)
{
	return (uint32_t)((size_t)rand_r(seed) % bound);
}

static void write_random(struct sock_filter *code, unsigned *seed)
{
	static const uint16_t tests[] = { BPF_JEQ, BPF_JEQ, BPF_JGT, BPF_JGE };

	for (uint32_t i = 0; i < LENGTH; i++) {
		uint32_t kind = i ? below(10, seed) : 0, k = edges[below(ARRAY_COUNT(edges), seed)];
		uint32_t reach = LENGTH - i - 1 < 6 ? LENGTH - i - 1 : 6;
		if (i >= LENGTH - ANSWERS)
			code[i] = (struct sock_filter){ BPF_RET | BPF_K, .k = i };
		else if (kind < 2)
			code[i] = (struct sock_filter){ BPF_LD | BPF_W | BPF_ABS,
							.k = 4 * below(WORDS, seed) };
		else if (kind == 2)
			code[i] = (struct sock_filter){ BPF_ALU | BPF_AND | BPF_K, .k = k };
		else if (kind == 3)
			code[i] = (struct sock_filter){ BPF_JMP | BPF_JA, .k = below(reach, seed) };
		else
			code[i] = (struct sock_filter){
				(uint16_t)(BPF_JMP | tests[below(ARRAY_COUNT(tests), seed)]),
				(uint8_t)below(reach, seed), (uint8_t)below(reach, seed), k
			};
	}
}

Test(shrink, keeps_every_answer)
{
	static struct sock_filter before[LENGTH], after[BPF_MAXINSNS];
	const size_t count = ARRAY_COUNT(edges);
	unsigned seed = 1, branching = 0;

	for (int round = 0; round < 1000; round++) {
		write_random(before, &seed);
		memcpy(after, before, sizeof before);
		size_t length = filter_shrink(after);
		cr_assert(length > 0, "round %d", round);
		branching += length > 1;
		for (size_t i = 0; i < count * count * count; i++) {
			const uint32_t words[WORDS] = { edges[i % count], edges[i / count % count],
							edges[i / count / count] };
			if (run(before, words) != run(after, words))
				cr_assert_fail("round %d, input %zu", round, i);
		}
	}
	cr_assert(branching > 300, "only %u programs test anything", branching);
}

Test(shrink, tests_a_run_of_numbers_as_one_range)
{
	static struct sock_filter code[BPF_MAXINSNS] = { { BPF_LD | BPF_W | BPF_ABS } };

	for (uint8_t i = 1; i <= 10; i++)
		code[i] = (struct sock_filter){ BPF_JMP | BPF_JEQ, (uint8_t)(11 - i), 0, 100U + i };
	code[11] = (struct sock_filter){ BPF_RET | BPF_K, .k = 0 };
	code[12] = (struct sock_filter){ BPF_RET | BPF_K, .k = 1 };
	cr_assert_eq(filter_shrink(code), 5);
	for (uint32_t number = 99; number < 113; number++)
		cr_assert_eq(run(code, &number), number > 100 && number <= 110);
}

Test(shrink, refuses_an_instruction_that_it_does_not_know)
{
	static struct sock_filter code[BPF_MAXINSNS] = { { BPF_LD | BPF_W | BPF_ABS },
							 { BPF_JMP | BPF_JSET, 0, 1, 8 },
							 { BPF_RET | BPF_K, .k = 0 },
							 { BPF_RET | BPF_K, .k = 1 } };

	cr_assert_eq(filter_shrink(code), 0);
	code[1].code = BPF_JMP | BPF_JEQ;
	cr_assert_eq(filter_shrink(code), 4);
}
