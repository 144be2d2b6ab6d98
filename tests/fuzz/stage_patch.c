/* Compares the two halves of the input. Its patch must be safe to show on a terminal. */
#include <assert.h>
#include <string.h>

#include "runtime/stage/diff/patch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void add_unchanged(struct buf *out, const struct lines *lines)
{
	VEC_EACH(line, lines)
		if (!line->changed)
			buf_add(out, line->text, line->length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_PATCH struct patch patch = { 0 };
	AUTO_BUF struct buf old = { 0 };
	AUTO_BUF struct buf fresh = { 0 };
	AUTO_BUF struct buf out = { 0 };

	buf_add(&patch.old.content, data, size / 2);
	buf_add(&patch.fresh.content, data + size / 2, size - size / 2);
	patch.old.path = patch.old.content.data;
	patch.fresh.path = "new";
	patch_compare(&arena, &patch);
	add_unchanged(&old, &patch.old.lines);
	add_unchanged(&fresh, &patch.fresh.lines);
	assert(strcmp(buf_text(&old), buf_text(&fresh)) == 0);

	patch_add(&out, &patch, (struct patch_style){ .printable = true });
	for (size_t i = 0; i < out.length; i++)
		assert((unsigned char)out.data[i] >= ' ' || out.data[i] == '\n' ||
		       out.data[i] == '\t');
	patch_add(&out, &patch, (struct patch_style){ OBJECT_SHA256 });
	return 0;
}
