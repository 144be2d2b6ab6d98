#include "ns/privilege.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/capability.h>
#include <sys/prctl.h>

#include "base/array.h"

static bool has(cap_t state, cap_value_t capability)
{
	cap_flag_value_t value = CAP_CLEAR;

	return cap_get_flag(state, capability, CAP_PERMITTED, &value) == 0 && value == CAP_SET;
}

static int bound_to(cap_t state, uint64_t keep)
{
	/* Without it the bounding set stays, but no_new_privs keeps exec from drawing on that. */
	if (!has(state, CAP_SETPCAP))
		return 0;
	for (cap_value_t capability = 0; capability < cap_max_bits(); capability++)
		if (!((keep >> capability & 1) && has(state, capability)) &&
		    prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) < 0)
			return -1;
	return 0;
}

static int keep_only(cap_t state, uint64_t keep)
{
	static const cap_flag_t sets[] = { CAP_PERMITTED, CAP_EFFECTIVE, CAP_INHERITABLE };
	cap_value_t kept[64];
	int count = 0;

	for (cap_value_t capability = 0; capability < cap_max_bits(); capability++)
		if ((keep >> capability & 1) && has(state, capability))
			kept[count++] = capability;
	cap_clear(state);
	for (size_t i = 0; count && i < ARRAY_COUNT(sets); i++)
		if (cap_set_flag(state, sets[i], count, kept, CAP_SET) < 0)
			return -1;
	if (cap_set_proc(state) < 0)
		return -1;
	/* Only ambient capabilities survive exec for a user other than root. */
	for (int i = 0; i < count; i++)
		if (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, kept[i], 0, 0) < 0)
			return -1;
	return 0;
}

static int change(int (*apply)(cap_t, uint64_t), uint64_t keep, struct error *err)
{
	cap_t state = cap_get_proc();
	int result = state ? apply(state, keep) : -1;
	int code = errno;

	cap_free(state);
	return result < 0 ? fail(err, code, "cannot drop capabilities") : 0;
}

int privilege_bound(uint64_t keep, struct error *err)
{
	return change(bound_to, keep, err);
}

int privilege_drop(uint64_t keep, struct error *err)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return fail(err, errno, "cannot set no_new_privs");
	return change(keep_only, keep, err);
}
