/* The input, cut at its NULs, as an argv, a text and a variable. */
#include "audit/redact.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct strings argv = { 0 };
	/* Of the exact size, so that the sanitizer sees its ends. */
	char *text = calloc(size + 1, 1);
	const char *last = text;

	memcpy(text, data, size);
	for (const char *word = text; word <= text + size; word += strlen(word) + 1)
		VEC_PUSH(&arena, &argv, last = word);
	VEC_PUSH(&arena, &argv, NULL);

	const char *redacted = redact_text(&arena, last);
	if (redacted != last && !strstr(redacted, REDACTED))
		abort();
	const char *const *words = redact_argv(&arena, argv.items);
	for (size_t i = 0; i < argv.count; i++)
		if (!words[i] != !argv.items[i])
			abort();
	redact_is_secret_variable(text, last);
	if (redact_text(&arena, text) != text && !redact_is_secret_variable("X", text))
		abort();
	free(text);
	return 0;
}
