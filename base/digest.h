/* SHA-256 in hexadecimal. */
#pragma once

#include <sodium.h>

struct digest {
	char hex[2 * crypto_hash_sha256_BYTES + 1];
};

static inline struct digest digest_of(const void *bytes, size_t length)
{
	unsigned char hash[crypto_hash_sha256_BYTES];
	struct digest digest;

	crypto_hash_sha256(hash, bytes, length);
	sodium_bin2hex(digest.hex, sizeof digest.hex, hash, sizeof hash);
	return digest;
}
