#include "runtime/profile/bans.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#include "base/text.h"

/* A ban is a lock on one byte, chosen by the path's FNV-1a hash, so none outlives its run. */
static struct flock lock_for(const char *path, short type)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (; *path; path++)
		hash = (hash ^ (unsigned char)*path) * 0x100000001b3;
	return (struct flock){ .l_type = type, .l_start = (off_t)(hash >> 2), .l_len = 1 };
}

int bans_check(int directory_fd, const struct bans *bans, struct error *err)
{
	VEC_EACH(ban, bans) {
		struct flock other = lock_for(ban->path, F_WRLCK);
		if (!ban->exists || fcntl(directory_fd, F_OFD_GETLK, &other) < 0)
			continue;
		/* The other run may have set it aside and ended since we looked. */
		if (other.l_type != F_UNLCK || (access(ban->path, F_OK) < 0 && errno == ENOENT))
			return fail(err, 0,
				    "%s has just appeared, and another run forbids it; try again",
				    ban->path);
	}
	return 0;
}

void bans_announce(int directory_fd, const struct bans *bans)
{
	const char *last = "";

	VEC_EACH(ban, bans) {
		if (ban->exists || text_equal(ban->path, last))
			continue;
		struct flock own = lock_for(last = ban->path, F_RDLCK);
		fcntl(directory_fd, F_OFD_SETLK, &own);
	}
}
