#include "runtime/status/remedy.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"

const char *remedy_installed_path(struct arena *arena, const char *name)
{
	const char *program = file_link(arena, AT_FDCWD, "/proc/self/exe");
	const char *directory = program ? path_parent(arena, program) : "/usr/bin";
	AUTO_BUF struct buf word = { 0 };

	text_add_shell_word(&word, path_normalize(arena, directory, name));
	return arena_strdup(arena, word.data);
}

const char *remedy_for_namespaces(struct arena *arena, const struct error *refusal)
{
	/* AppArmor lets the namespace be created, and then denies what is done in it. */
	bool created = !strstr(refusal->text, "cannot create");

	if (user_variable("LINUX_SANDBOX") && (!created || geteuid() == 0))
		return geteuid() == 0
			       ? "this is inside another linux-sandbox: start that one as an ordinary user, with --allow-nested"
			       : "this is inside another linux-sandbox: give that one --allow-nested";
	if (refusal->code == ENOSPC)
		return "the limit on namespaces is reached: unless an outer sandbox set it, run: sudo sysctl user.max_user_namespaces=15000";
	if (refusal->code == EINVAL)
		return "the kernel lacks a kind of namespace: boot one with CONFIG_USER_NS, CONFIG_PID_NS and CONFIG_NET_NS";
	if (refusal->code == EAGAIN || refusal->code == ENOMEM)
		return "the host is out of processes or memory: see ulimit -u";
	if (*file_text(arena, AT_FDCWD, "/proc/sys/kernel/unprivileged_userns_clone") == '0')
		return "the host has switched them off: run: sudo sysctl kernel.unprivileged_userns_clone=1";
	if (!created && prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0)
		return "a seccomp filter forbids them, as in a container: start it with: docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined";
	if (!created)
		return "the kernel allows none in a chroot, or a security module forbids them: look in: sudo dmesg";
	if (access("/.dockerenv", F_OK) == 0 && refusal->code == EACCES &&
	    strstr(refusal->text, "mount"))
		return "the container's AppArmor profile forbids mounts: start it with: docker run --security-opt apparmor=unconfined";
	return arena_printf(
		arena,
		"a security module restricts them: for AppArmor (Ubuntu) run: sudo cp %s /etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/linux-sandbox",
		remedy_installed_path(arena, "../share/linux-sandbox/apparmor/linux-sandbox"));
}
