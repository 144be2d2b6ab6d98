/* A sandboxed command writes git's index and chooses its paths, and we read both outside. */
#include <assert.h>
#include <stdint.h>
#include <sys/stat.h>

#include "runtime/stage/git.h"
#include "runtime/stage/git_index.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_BUF struct buf meaning = { 0 };
	AUTO_BUF struct buf path = { 0 };

	if (git_index_meaning(data, size, &meaning))
		assert(meaning.length < size);
	buf_add(&path, data, size);
	if (git_is_control(path.data, S_IFREG) || git_is_index(path.data))
		assert(git_directory_length(path.data));
	return 0;
}
