#include "runtime/status/report.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "audit/audit.h"
#include "audit/log.h"
#include "audit/policy/policy.h"
#include "base/path.h"
#include "base/text.h"
#include "base/user.h"
#include "ns/landlock.h"
#include "ns/limits.h"
#include "runtime/config/config.h"
#include "runtime/network/hosts.h"
#include "runtime/status/remedy.h"

__attribute__((format(printf, 3, 4))) static void
warn(struct arena *arena, struct status_report *report, const char *format, ...)
{
	AUTO_BUF struct buf text = { 0 };
	va_list args;

	va_start(args, format);
	buf_vprintf(&text, format, args);
	va_end(args);
	VEC_PUSH(arena, &report->settings.warnings, arena_strdup(arena, buf_text(&text)));
}

static bool is_program(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && S_ISREG(st.st_mode) && access(path, X_OK) == 0;
}

static bool is_switched_on(const char *variable)
{
	const char *value = user_variable(variable);

	return value && run_choose(value, (const char *[]){ "1", "true", "yes", "on", NULL },
				   &(struct error){ 0 }) >= 0;
}

/* The programs that libra would call. We need none of them. */
static void look_for_helpers(struct arena *arena, struct status_report *report)
{
	const char *bwrap = user_variable("LIBRA_BWRAP_BINARY");

	report->bwrap_available =
		bwrap ? *bwrap == '/' && is_program(bwrap) : user_has_program(arena, "bwrap", X_OK);
	report->bwrap_requested = is_switched_on("LIBRA_USE_LINUX_SANDBOX_BWRAP");
	report->seatbelt_available = is_program("/usr/bin/sandbox-exec");
	report->helper_path = user_variable("LIBRA_LINUX_SANDBOX_EXE");
	report->helper_exists = report->helper_path && is_program(report->helper_path);
	if (report->helper_path && !report->helper_exists)
		warn(arena, report,
		     "LIBRA_LINUX_SANDBOX_EXE is %s, which is not executable; run: export LIBRA_LINUX_SANDBOX_EXE=%s",
		     report->helper_path, remedy_installed_path(arena, "linux-sandbox"));
	if (!report->bwrap_available && (bwrap || report->bwrap_requested))
		warn(arena, report, "%s; run: export LIBRA_BWRAP_BINARY=%s",
		     bwrap ? "LIBRA_BWRAP_BINARY is not the absolute path of a program"
			   : "LIBRA_USE_LINUX_SANDBOX_BWRAP asks for bwrap, which is not on PATH",
		     remedy_installed_path(arena, "../libexec/linux-sandbox/compat/bwrap"));
}

/* A bad variable stops a run, but here it earns a warning, and the rest is told without it. */
static int resolve(struct arena *arena, const struct run_flags *flags, struct status_report *report,
		   struct error *err)
{
	const char *word = user_variable(CONFIG_ENFORCEMENT_VARIABLE);
	struct error bad_word = { 0 };

	if (word && run_choose(word, enforcement_names, &bad_word) < 0)
		unsetenv(CONFIG_ENFORCEMENT_VARIABLE);
	if (run_settings_resolve(arena, flags, &report->settings, err) < 0)
		return -1;
	if (bad_word.text[0])
		warn(arena, report,
		     "%1$s: %2$s No command will run until it is corrected, or you run: unset %1$s",
		     CONFIG_ENFORCEMENT_VARIABLE, bad_word.text);
	return 0;
}

static int list_hosts(struct arena *arena, struct status_report *report, struct error *err)
{
	struct hosts hosts;

	if (hosts_read(arena, &report->settings, &hosts, err) < 0)
		return -1;
	struct host_services services = hosts_list(arena, &hosts);
	VEC_EACH(service, &services) {
		AUTO_BUF struct buf text = { 0 };
		buf_printf(&text, strchr(service->host, ':') ? "[%s]" : "%s", service->host);
		VEC_EACH(port, &service->ports)
			buf_printf(&text, "%c%u", port == service->ports.items ? ':' : ',', *port);
		VEC_PUSH(arena, &report->allowlist, arena_printf(arena, "%s:tcp", text.data));
	}
	return 0;
}

static void start_sandbox(struct arena *arena, struct status_report *report)
{
	const struct probe *probe = &report->probe;
	enum network_mode network = report->settings.network;

	report->probe = probe_run(arena, &report->settings);
	report->sandbox_type = probe->works ? tier_names[probe->tier] : "none";
	report->proxy_backend = network == NETWORK_DENIED ? "noop"
				: network == NETWORK_FULL ? "loopback-only"
				: probe->works		  ? "allowlist"
							  : "none";
	if (probe->refusal.text[0])
		warn(arena, report, "namespaces are refused (%s)%s; %s", probe->refusal.text,
		     probe->works ? ", so only Landlock and seccomp confine commands" : "",
		     remedy_for_namespaces(arena, &probe->refusal));
	if (!probe->works)
		warn(arena, report, "no sandbox starts, so every command is refused: %s",
		     probe->failure.text);
	if (probe->works && probe->tier == TIER_LANDLOCK &&
	    report->landlock_level < LANDLOCK_HAS_REFER)
		warn(arena, report,
		     "this kernel's Landlock lets no file move to another directory; Linux 5.19 does, and so do namespaces");
	if (probe->works && !report->landlock_level)
		warn(arena, report,
		     "Landlock is missing or switched off, so the host's FIFOs and newer sockets are in reach; boot Linux 5.13 or later with landlock in its lsm= list");
}

static void list_writable_roots(struct arena *arena, const struct profile *profile,
				struct strings *roots)
{
	struct strings all = { 0 };

	VEC_EACH(step, &profile->plan.steps)
		if (step->source && step_is_writable(step) && !step->devices &&
		    (step->kind == STEP_BIND || step->kind == STEP_OVERLAY))
			VEC_PUSH(arena, &all, step->target);
	text_sort_unique(&all); /* A plan may repeat a step. */
	VEC_EACH(root, &all)
		if (text_equal(*root, profile->workspace))
			VEC_PUSH(arena, roots, *root);
	VEC_EACH(root, &all)
		if (!text_equal(*root, profile->workspace))
			VEC_PUSH(arena, roots, *root);
}

static void inspect_plan(struct arena *arena, struct status_report *report)
{
	enum tier tier = report->probe.works ? report->probe.tier : TIER_NAMESPACES;
	struct error err = { 0 };
	struct profile profile;

	/* The probe has met the same failure, and reported it. */
	if (profile_build(arena, &report->settings, tier, NULL, &profile, &err) < 0)
		return;
	VEC_EACH(line, &profile.warnings)
		warn(arena, report, "%s", *line);
	list_writable_roots(arena, &profile, &report->writable_roots);
	if (mounts_survey(arena, &profile, &report->probe, &report->mounts, &err) < 0)
		warn(arena, report, "the mounts were not checked: %s", err.text);
	VEC_EACH(trouble, &report->mounts.troubles)
		warn(arena, report, "the mount %s: %s", trouble->path, trouble->problem);
}

static void inspect_policy(struct arena *arena, struct status_report *report)
{
	struct error err = { 0 };
	const struct policy *policy = policy_load(arena, report->settings.policy, &err);

	if (!policy) {
		warn(arena, report,
		     "no policy loads, so every command is refused: %s; correct it, or pass --policy balanced",
		     err.text);
		return;
	}
	report->policy = policy->preset ? policy->preset : policy->file;
	report->policy_version = image_at(policy->image, policy->image->version);
}

static void inspect_store(struct arena *arena, struct status_report *report)
{
	report->store = store_check(arena);
	if (report->store.problem)
		warn(arena, report,
		     "events are not recorded as configured: %s; correct that, or run: export AGENT_SEC_DATA_DIR=DIRECTORY",
		     report->store.problem);
	if (report->store.last_failure)
		warn(arena, report,
		     "an event was lost lately: %s; check the rest with: linux-sandbox events verify",
		     report->store.last_failure);
}

static void inspect_log(struct arena *arena, struct status_report *report)
{
	struct error err = { 0 };
	struct journal log;
	const char *problem = audit_log_journal(arena, &log, &err) < 0
				      ? err.text
				      : journal_find_problem(arena, log.path);

	if (problem)
		warn(arena, report,
		     "decisions are not logged: %s; correct that, or run: export COSH_AUDIT_LOG=FILE",
		     problem);
}

int report_gather(struct arena *arena, const struct run_flags *flags, struct status_report *report,
		  struct error *err)
{
	struct utsname host = { 0 };

	if (resolve(arena, flags, report, err) < 0 || list_hosts(arena, report, err) < 0)
		return -1;
	uname(&host);
	report->kernel = arena_strdup(arena, host.release);
	report->landlock_level = landlock_level();
	report->limiter = limits_have_cgroup() ? "cgroup" : "polling";
	start_sandbox(arena, report);
	inspect_plan(arena, report);
	report->guarantees =
		guarantees_judge(arena, &(struct circumstances){ &report->settings, &report->probe,
								 report->landlock_level });
	inspect_policy(arena, report);
	inspect_store(arena, report);
	inspect_log(arena, report);
	look_for_helpers(arena, report);
	return 0;
}
