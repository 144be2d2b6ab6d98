#include "store/keys.h"

#include <fcntl.h>
#include <sodium.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/digest.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "store/lock.h"

#define FINGERPRINT_PREFIX "sha256:"

enum { SEED_BYTES = 32, TAG_BYTES = 16, LOCK_PATIENCE_MS = 30000 };
enum { SCRYPT_N = 1 << 17, SCRYPT_R = 8, SCRYPT_P = 1 };

/* The private key's file is this, or else the bare seed. */
struct encrypted_seed {
	unsigned char salt[16], nonce[12], box[SEED_BYTES + TAG_BYTES];
};
_Static_assert(sizeof(struct encrypted_seed) == 76, "the file format has no padding");

struct secret {
	unsigned char bytes[SEED_BYTES];
};

static void secret_wipe(struct secret *secret)
{
	sodium_memzero(secret, sizeof *secret);
}
#define AUTO_SECRET __attribute__((cleanup(secret_wipe)))

void key_wipe(struct key *key)
{
	sodium_memzero(key, sizeof *key);
}

const char *keys_directory(struct arena *arena)
{
	return user_path(arena, USER_DATA, "agent-sec/skill-ledger");
}

enum keys_state keys_state(const char *directory)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct stat st;

	if (stat(path_join(&arena, directory, KEYS_PRIVATE), &st) < 0)
		return KEYS_ABSENT;
	return st.st_size == sizeof(struct encrypted_seed) ? KEYS_ENCRYPTED : KEYS_PLAIN;
}

static int start_sodium(struct error *err)
{
	return sodium_init() < 0 ? fail(err, 0, "cannot start libsodium") : 0;
}

static void set_fingerprint(struct key *key)
{
	stpcpy(stpcpy(key->fingerprint, FINGERPRINT_PREFIX),
	       digest_of(key->public, sizeof key->public).hex);
}

static void expand_seed(const struct secret *seed, struct key *key)
{
	crypto_sign_seed_keypair(key->public, key->secret, seed->bytes);
	set_fingerprint(key);
}

static int derive_cipher_key(const char *passphrase, const struct encrypted_seed *file,
			     struct secret *cipher_key, struct error *err)
{
	if (!crypto_aead_aes256gcm_is_available())
		return fail(
			err, 0,
			"a key with a passphrase needs AES-GCM, which libsodium does not offer on "
			"this processor; use another machine, or a key without a passphrase");
	if (crypto_pwhash_scryptsalsa208sha256_ll(
		    (const uint8_t *)passphrase, strlen(passphrase), file->salt, sizeof file->salt,
		    SCRYPT_N, SCRYPT_R, SCRYPT_P, cipher_key->bytes, sizeof cipher_key->bytes) < 0)
		return fail(err, errno, "cannot derive a key from the passphrase");
	return 0;
}

static int encrypt_seed(const struct secret *seed, const char *passphrase,
			struct encrypted_seed *file, struct error *err)
{
	AUTO_SECRET struct secret cipher_key = { 0 };

	randombytes_buf(file, sizeof *file);
	if (derive_cipher_key(passphrase, file, &cipher_key, err) < 0)
		return -1;
	return crypto_aead_aes256gcm_encrypt(file->box, NULL, seed->bytes, sizeof seed->bytes, NULL,
					     0, NULL, file->nonce, cipher_key.bytes);
}

static int decrypt_seed(const struct encrypted_seed *file, const char *passphrase,
			struct secret *seed, struct error *err)
{
	AUTO_SECRET struct secret cipher_key = { 0 };

	if (derive_cipher_key(passphrase ? passphrase : "", file, &cipher_key, err) < 0)
		return -1;
	if (crypto_aead_aes256gcm_decrypt(seed->bytes, NULL, NULL, file->box, sizeof file->box,
					  NULL, 0, file->nonce, cipher_key.bytes) < 0)
		return fail(err, 0, "the passphrase is wrong, or " KEYS_PRIVATE " is damaged");
	return 0;
}

static int read_public(const char *path, struct key *key, struct error *err)
{
	AUTO_BUF struct buf file = { 0 };

	if (file_read(AT_FDCWD, path, sizeof key->public, &file, err) < 0)
		return -1;
	if (file.length != sizeof key->public)
		return fail(err, 0, "%s is not a public key of %zu bytes", path,
			    sizeof key->public);
	memcpy(key->public, file.data, sizeof key->public);
	set_fingerprint(key);
	return 0;
}

static const char *keyring_path(struct arena *arena, const char *directory, const char *fingerprint)
{
	return arena_printf(arena, "%s/keyring/%s.pub", directory,
			    fingerprint + strlen(FINGERPRINT_PREFIX));
}

static int archive_public(struct arena *arena, const char *directory, struct error *err)
{
	struct key old = { 0 };

	if (read_public(path_join(arena, directory, KEYS_PUBLIC), &old, err) < 0) {
		if (err->code && err->code != ENOENT)
			return -1;
		error_clear(err); /* What is missing or is no key can verify nothing. */
		return 0;
	}
	const char *path = keyring_path(arena, directory, old.fingerprint);
	if (file_make_directories(AT_FDCWD, path_parent(arena, path), 0700, err) < 0)
		return -1;
	return file_replace(AT_FDCWD, path, old.public, sizeof old.public, 0644, err);
}

int keys_create(const char *directory, const char *passphrase, enum keys_existing existing,
		struct key *key, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_SECRET struct secret seed = { 0 };
	struct encrypted_seed encrypted;
	bool encrypt = passphrase && *passphrase;

	if (start_sodium(err) < 0 || file_make_directories(AT_FDCWD, directory, 0700, err) < 0)
		return -1;
	AUTO_FD int lock =
		lock_take(open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC), LOCK_PATIENCE_MS);
	if (lock < 0)
		return fail(err, errno, "cannot lock %s", directory);
	if (existing == KEYS_KEEP && keys_state(directory) != KEYS_ABSENT)
		return 0;
	randombytes_buf(&seed, sizeof seed);
	expand_seed(&seed, key);
	/* In this order, a crash at any point loses no key that has signed something. */
	if ((encrypt && encrypt_seed(&seed, passphrase, &encrypted, err) < 0) ||
	    archive_public(&arena, directory, err) < 0 ||
	    file_replace(AT_FDCWD, path_join(&arena, directory, KEYS_PUBLIC), key->public,
			 sizeof key->public, 0644, err) < 0 ||
	    file_replace(AT_FDCWD, path_join(&arena, directory, KEYS_PRIVATE),
			 encrypt ? (const void *)&encrypted : &seed,
			 encrypt ? sizeof encrypted : sizeof seed, 0600, err) < 0)
		return -1;
	return 1;
}

int keys_load(const char *directory, const char *passphrase, struct key *key, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_SECRET struct secret seed = { 0 };
	AUTO_BUF struct buf file = { 0 };
	const char *path = path_join(&arena, directory, KEYS_PRIVATE);
	struct key published = { 0 };

	if (start_sodium(err) < 0 ||
	    file_read(AT_FDCWD, path, sizeof(struct encrypted_seed), &file, err) < 0)
		return -1;
	if (file.length == sizeof seed)
		memcpy(&seed, file.data, sizeof seed);
	else if (file.length != sizeof(struct encrypted_seed))
		return fail(err, 0, "%s is not a private key: it has %zu bytes", path, file.length);
	else if (decrypt_seed((const struct encrypted_seed *)file.data, passphrase, &seed, err) < 0)
		return -1;
	sodium_memzero(file.data, file.length);
	expand_seed(&seed, key);
	/* A signature that nothing can verify would be of no use. */
	return keys_find(directory, key->fingerprint, &published, err);
}

int keys_find(const char *directory, const char *fingerprint, struct key *key, struct error *err)
{
	AUTO_ARENA struct arena arena = { 0 };
	const char *digest = text_after(fingerprint, FINGERPRINT_PREFIX);

	if (start_sodium(err) < 0)
		return -1;
	if (!digest || digest[strspn(digest, "0123456789abcdef")])
		return fail(err, 0, "'%s' is not a key's fingerprint", fingerprint);
	const char *paths[] = { path_join(&arena, directory, KEYS_PUBLIC),
				keyring_path(&arena, directory, fingerprint) };
	ARRAY_EACH(path, paths) {
		if (read_public(*path, key, err) == 0 && text_equal(key->fingerprint, fingerprint))
			return 0;
		error_clear(err);
	}
	return fail(err, 0, "the public key %s is not in %s", fingerprint, directory);
}
