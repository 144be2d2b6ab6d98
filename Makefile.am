AM_CPPFLAGS = -include config.h -iquote $(top_srcdir) -iquote $(top_builddir) \
	$(CAP_CFLAGS) $(SODIUM_CFLAGS) $(EVENT_CFLAGS) $(CJSON_CFLAGS:-I%=-isystem %) \
	$(SQLITE_CFLAGS) $(MOUNT_CFLAGS:-I%=-isystem %)
AM_CFLAGS = -std=gnu11 $(WARNING_FLAGS) $(CODE_FLAGS)
AM_CXXFLAGS = -std=gnu++17 -fno-exceptions -fno-rtti $(CODE_FLAGS)
AM_LDFLAGS = $(LINK_FLAGS)
ARFLAGS = cr
LDADD = libsandbox.a $(CAP_LIBS) $(SODIUM_LIBS) $(EVENT_LIBS) $(CXX_LIBS)

EXTRA_DIST = LICENSE dev setup.cfg scripts debian .clang-format .clang-tidy \
	data/apparmor/linux-sandbox.in seccomp/generate.c \
	tests/agents tests/bench tests/e2e tests/fuzz tests/kernels tests/packaging

# Programs

bin_PROGRAMS = linux-sandbox
linux_sandbox_SOURCES = runtime/main.c

compatdir = $(pkglibexecdir)/compat
compat_PROGRAMS = bwrap
bwrap_SOURCES = runtime/compat/bwrap_main.c
if STATIC_PROGRAMS
# Loading the C library would be a sixth of a launch.
bwrap_LDFLAGS = $(AM_LDFLAGS:-pie=-static-pie)
bwrap_LDADD = libsandbox.a $(CAP_LIBS:-Wl,-Bdynamic=)
else
bwrap_LDADD = libsandbox.a $(CAP_LIBS)
endif

compat_links = agent-sec-cli cosh-cli libra

install-exec-hook:
	$(MKDIR_P) '$(DESTDIR)$(compatdir)'
	for name in $(compat_links); do \
		ln -sfr '$(DESTDIR)$(bindir)/linux-sandbox' "$(DESTDIR)$(compatdir)/$$name" || exit; \
	done

uninstall-hook:
	for name in $(compat_links); do rm -f "$(DESTDIR)$(compatdir)/$$name"; done

# The manual and other data

dist_man_MANS = \
	man/linux-sandbox-audit.1 \
	man/linux-sandbox-bwrap.1 \
	man/linux-sandbox-events.1 \
	man/linux-sandbox-events.5 \
	man/linux-sandbox-guarantees.7 \
	man/linux-sandbox-hook.1 \
	man/linux-sandbox-network.7 \
	man/linux-sandbox-policy.5 \
	man/linux-sandbox-stage.1 \
	man/linux-sandbox-status.1 \
	man/linux-sandbox-why.1 \
	man/linux-sandbox.1 \
	man/linux-sandbox.toml.5
dist_doc_DATA = README.md CHANGELOG.md SECURITY.md docs/architecture.md docs/performance.md

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = data/completions/linux-sandbox
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = data/completions/_linux-sandbox

# The presets are linked in. The installed copies are for reading and copying.
policiesdir = $(pkgdatadir)/policies
dist_policies_DATA = \
	data/policies/balanced.toml data/policies/permissive.toml data/policies/strict.toml

# Installed as data: loading it is the administrator's decision.
apparmordir = $(pkgdatadir)/apparmor
apparmor_DATA = data/apparmor/linux-sandbox

data/apparmor/linux-sandbox: data/apparmor/linux-sandbox.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's|[@]bindir@|$(bindir)|' \
		-e 's|[@]compatdir@|$(compatdir)|' $(srcdir)/$@.in >$@

# Compiled ahead of time, so that a launch need not: the filters and the policy presets

BUILT_SOURCES = seccomp/programs.inc audit/policy/presets.inc
CLEANFILES = $(BUILT_SOURCES) $(apparmor_DATA) seccomp/generate

seccomp/programs.inc: seccomp/generate.c seccomp/shrink.c seccomp/shrink.h seccomp/filters.h \
	seccomp/observed.h
	$(AM_V_GEN)$(MKDIR_P) seccomp && \
	$(CC_FOR_BUILD) -iquote $(top_srcdir) $(SECCOMP_CFLAGS) -o seccomp/generate \
		$(srcdir)/seccomp/generate.c $(srcdir)/seccomp/shrink.c $(SECCOMP_LIBS) && \
	seccomp/generate >$@.new && mv $@.new $@

noinst_PROGRAMS = audit/policy/embed
audit_policy_embed_SOURCES = audit/policy/embed.c audit/policy/compile.c base/words.c \
	base/arena.c base/buf.c base/error.c base/fd.c base/file.c base/text.c \
	base/toml.cpp base/toml_access.c
audit_policy_embed_LDADD = $(SODIUM_LIBS)

audit/policy/presets.inc: audit/policy/embed$(EXEEXT) $(dist_policies_DATA)
	$(AM_V_GEN)audit/policy/embed$(EXEEXT) $(srcdir)/data/policies >$@.new && mv $@.new $@

# Tests. A program with no list of sources is built from the file of its name.

noinst_PROGRAMS += tests/bench/filter_only tests/bench/gate_cost tests/bench/record_cost

if UNIT_TESTS
check_PROGRAMS = tests/unit/run
TESTS = tests/unit/run
endif
tests_unit_run_SOURCES = \
	tests/unit/base_test.c \
	tests/unit/compat_test.c \
	tests/unit/config_test.c \
	tests/unit/explain_test.c \
	tests/unit/find_test.c \
	tests/unit/git_config_test.c \
	tests/unit/hook_test.c \
	tests/unit/journal_test.c \
	tests/unit/judge_test.c \
	tests/unit/judging.h \
	tests/unit/policy_test.c \
	tests/unit/redact_test.c \
	tests/unit/relay_hosts_test.c \
	tests/unit/relay_protocol_test.c \
	tests/unit/shell_test.c \
	tests/unit/shrink_test.c seccomp/shrink.c seccomp/shrink.h \
	tests/unit/stage_test.c \
	tests/unit/store_test.c \
	tests/unit/toml_test.c \
	tests/unit/utc_test.c
tests_unit_run_LDADD = $(LDADD) $(CRITERION_LIBS)
# Nothing refers to the sections in which Criterion registers tests.
tests_unit_run_LDFLAGS = $(AM_LDFLAGS) -Wl,--no-gc-sections

if FUZZERS
fuzzers = \
	tests/fuzz/bwrap_options \
	tests/fuzz/complaints \
	tests/fuzz/config \
	tests/fuzz/dialect \
	tests/fuzz/event_line \
	tests/fuzz/git_config \
	tests/fuzz/hook_call \
	tests/fuzz/hook_settings \
	tests/fuzz/policy \
	tests/fuzz/queried_names \
	tests/fuzz/redact \
	tests/fuzz/relay_messages \
	tests/fuzz/relay_stream \
	tests/fuzz/shell \
	tests/fuzz/stage_baseline \
	tests/fuzz/stage_git_index \
	tests/fuzz/stage_patch
noinst_PROGRAMS += $(fuzzers)
$(fuzzers): AM_LDFLAGS += -fsanitize=fuzzer
endif

# Everything but the entry points, so that the programs, unit tests and fuzzers share one build.

noinst_LIBRARIES = libsandbox.a
libsandbox_a_SOURCES = \
	base/arena.c base/arena.h \
	base/array.h \
	base/buf.c base/buf.h \
	base/clock.h \
	base/cursor.h \
	base/digest.h \
	base/directory.c base/directory.h \
	base/error.c base/error.h \
	base/fd.c base/fd.h \
	base/file.c base/file.h \
	base/json_library.c base/json_library.h \
	base/json_read.c base/json_read.h \
	base/json_write.c base/json_write.h \
	base/ondemand.c base/ondemand.h \
	base/path.c base/path.h \
	base/quantity.c base/quantity.h \
	base/text.c base/text.h \
	base/toml.cpp base/toml.h \
	base/toml_access.c \
	base/user.c base/user.h \
	base/utc.c base/utc.h \
	base/words.c base/words.h

libsandbox_a_SOURCES += \
	seccomp/filters.c seccomp/filters.h \
	seccomp/observed.h

libsandbox_a_SOURCES += \
	ns/aftercare.c ns/aftercare.h \
	ns/cgroup.c ns/cgroup.h \
	ns/channel.c ns/channel.h \
	ns/command.c \
	ns/cores.c ns/cores.h \
	ns/entrance.c ns/entrance.h \
	ns/handover.c ns/handover.h \
	ns/init.c ns/init.h \
	ns/landlock.c ns/landlock.h \
	ns/launch.h \
	ns/limits.c ns/limits.h \
	ns/mountinfo.c ns/mountinfo.h \
	ns/namespaces.c ns/namespaces.h \
	ns/netns.c ns/netns.h \
	ns/observe.c ns/observe.h \
	ns/observe_call.c ns/observe_call.h \
	ns/observe_rename.c ns/observe_rename.h \
	ns/originals.c ns/originals.h \
	ns/plan.c ns/plan.h \
	ns/privilege.c ns/privilege.h \
	ns/rules.c ns/rules.h \
	ns/sandbox.c ns/sandbox.h \
	ns/setup.c \
	ns/snapshot.c ns/snapshot.h \
	ns/terminal.c ns/terminal.h \
	ns/tree.c ns/tree.h \
	ns/usage.c ns/usage.h

libsandbox_a_SOURCES += \
	ns/relay/address.c ns/relay/address.h \
	ns/relay/allowlist.c ns/relay/allowlist.h \
	ns/relay/confine.c ns/relay/confine.h \
	ns/relay/endpoint.c ns/relay/endpoint.h \
	ns/relay/enter.c \
	ns/relay/hosts_file.c ns/relay/hosts_file.h \
	ns/relay/listen.c ns/relay/listen.h \
	ns/relay/netlink.c ns/relay/netlink.h \
	ns/relay/plan.h \
	ns/relay/porter.c ns/relay/porter.h \
	ns/relay/relay.c ns/relay/relay.h

libsandbox_a_SOURCES += \
	ns/relay/protocol/dns.c ns/relay/protocol/dns.h \
	ns/relay/protocol/http.c ns/relay/protocol/http.h \
	ns/relay/protocol/inspect.c ns/relay/protocol/inspect.h \
	ns/relay/protocol/socks.c ns/relay/protocol/socks.h \
	ns/relay/protocol/tcp.c ns/relay/protocol/tcp.h \
	ns/relay/protocol/tls.c ns/relay/protocol/tls.h \
	ns/relay/protocol/upstream.c ns/relay/protocol/upstream.h

libsandbox_a_SOURCES += \
	ns/relay/server/connection.c ns/relay/server/connection.h \
	ns/relay/server/dial.c ns/relay/server/dial.h \
	ns/relay/server/door.c ns/relay/server/door.h \
	ns/relay/server/lookup.c ns/relay/server/lookup.h \
	ns/relay/server/names.c ns/relay/server/names.h \
	ns/relay/server/report.c ns/relay/server/report.h \
	ns/relay/server/server.c ns/relay/server/server.h \
	ns/relay/server/side.c ns/relay/server/side.h \
	ns/relay/server/talk.c ns/relay/server/talk.h

libsandbox_a_SOURCES += \
	ns/view/dev.c ns/view/dev.h \
	ns/view/expand.c ns/view/expand.h \
	ns/view/mend.c ns/view/mend.h \
	ns/view/mount.c ns/view/mount.h \
	ns/view/mount_legacy.c \
	ns/view/overlay.c ns/view/overlay.h \
	ns/view/source.c ns/view/source.h \
	ns/view/step.c ns/view/step.h \
	ns/view/view.c ns/view/view.h

libsandbox_a_SOURCES += \
	audit/audit.h \
	audit/judge.c \
	audit/log.c audit/log.h \
	audit/redact.h \
	audit/situation.c

libsandbox_a_SOURCES += \
	audit/effects/analysis.c audit/effects/analysis.h \
	audit/effects/credentials.c \
	audit/effects/expand.c \
	audit/effects/paths.c \
	audit/effects/variables.c \
	audit/effects/walk.c \
	audit/effects/walker.h

libsandbox_a_SOURCES += \
	audit/policy/compile.c \
	audit/policy/load.c \
	audit/policy/match.c \
	audit/policy/policy.h

libsandbox_a_SOURCES += \
	audit/programs/all.def \
	audit/programs/awk.c \
	audit/programs/call.h \
	audit/programs/development.def \
	audit/programs/files.def \
	audit/programs/find.c \
	audit/programs/git.def \
	audit/programs/invoke.c \
	audit/programs/options.c \
	audit/programs/programs.h \
	audit/programs/roles.c \
	audit/programs/sed.c \
	audit/programs/shell.def \
	audit/programs/system.def \
	audit/programs/table.c

libsandbox_a_SOURCES += \
	audit/redact/name.c \
	audit/redact/operand.c \
	audit/redact/program.c \
	audit/redact/rules.c audit/redact/rules.h \
	audit/redact/scan.c \
	audit/redact/setting.c \
	audit/redact/shape.c \
	audit/redact/text.h \
	audit/redact/value.c

libsandbox_a_SOURCES += \
	audit/shell/grammar.c \
	audit/shell/parser.c audit/shell/parser.h \
	audit/shell/redirect.c \
	audit/shell/syntax.h \
	audit/shell/word.c

libsandbox_a_SOURCES += \
	store/database.c store/database.h \
	store/event.c store/event.h \
	store/index.c store/index.h \
	store/index_adopt.c \
	store/index_file.c store/index_file.h \
	store/index_rows.c store/index_rows.h \
	store/index_update.c \
	store/journal.c store/journal.h \
	store/journal_read.c \
	store/keys.c store/keys.h \
	store/lock.c store/lock.h \
	store/query.c store/query.h \
	store/seal.c store/seal.h \
	store/seal_line.c store/seal_line.h \
	store/settings.c store/settings.h \
	store/store.c store/store.h

libsandbox_a_SOURCES += \
	runtime/commands.c runtime/commands.h

libsandbox_a_SOURCES += \
	runtime/audit/check.c \
	runtime/audit/command.c runtime/audit/command.h \
	runtime/audit/gate.c runtime/audit/gate.h \
	runtime/audit/log.c \
	runtime/audit/policy.c \
	runtime/audit/reply.c runtime/audit/reply.h \
	runtime/audit/subcommands.h

libsandbox_a_SOURCES += \
	runtime/cli/command.c runtime/cli/command.h \
	runtime/cli/complete.c runtime/cli/complete.h \
	runtime/cli/options.c runtime/cli/options.h \
	runtime/cli/say.c runtime/cli/say.h

libsandbox_a_SOURCES += \
	runtime/compat/bwrap_options.c runtime/compat/bwrap_options.h \
	runtime/compat/bwrap_plan.c runtime/compat/bwrap_plan.h \
	runtime/compat/bwrap_status.c runtime/compat/bwrap_status.h \
	runtime/compat/bwrap_table.c runtime/compat/bwrap_table.h \
	runtime/compat/bwrap_words.c runtime/compat/bwrap_words.h \
	runtime/compat/callers.c runtime/compat/callers.h \
	runtime/compat/dialect.c runtime/compat/dialect.h \
	runtime/compat/dialect_guard.c \
	runtime/compat/dialect_libra.c \
	runtime/compat/dialect_options.c runtime/compat/dialect_options.h \
	runtime/compat/inherited.c runtime/compat/inherited.h \
	runtime/compat/json_field.c runtime/compat/json_field.h \
	runtime/compat/override.c runtime/compat/override.h \
	runtime/compat/proxies.c runtime/compat/proxies.h

libsandbox_a_SOURCES += \
	runtime/config/config.c runtime/config/config.h \
	runtime/config/expand.c \
	runtime/config/glob.c runtime/config/glob.h \
	runtime/config/repository.c runtime/config/repository.h \
	runtime/config/schema.c runtime/config/schema.h

libsandbox_a_SOURCES += \
	runtime/events/command.c runtime/events/command.h \
	runtime/events/compose.c runtime/events/compose.h \
	runtime/events/gist.c runtime/events/gist.h \
	runtime/events/interface.c runtime/events/interface.h \
	runtime/events/ledger.c runtime/events/ledger.h \
	runtime/events/prehook.c runtime/events/prehook.h \
	runtime/events/record.c runtime/events/record.h \
	runtime/events/request.c runtime/events/request.h \
	runtime/events/seal.c \
	runtime/events/show.c \
	runtime/events/summary.c runtime/events/summary.h \
	runtime/events/table.c runtime/events/table.h \
	runtime/events/trace.c runtime/events/trace.h

libsandbox_a_SOURCES += \
	runtime/explain/advice.c runtime/explain/advice.h \
	runtime/explain/command.c runtime/explain/command.h \
	runtime/explain/complaints.c runtime/explain/complaints.h \
	runtime/explain/connections.c runtime/explain/connections.h \
	runtime/explain/denials.c runtime/explain/denials.h \
	runtime/explain/explain.c runtime/explain/explain.h \
	runtime/explain/hindsight.c runtime/explain/hindsight.h \
	runtime/explain/model.c runtime/explain/model.h \
	runtime/explain/names.c runtime/explain/names.h \
	runtime/explain/noise.c runtime/explain/noise.h \
	runtime/explain/verdict.c runtime/explain/verdict.h

libsandbox_a_SOURCES += \
	runtime/hook/afterword.c runtime/hook/afterword.h \
	runtime/hook/agent.c runtime/hook/agent.h \
	runtime/hook/answer.c runtime/hook/answer.h \
	runtime/hook/call.c runtime/hook/call.h \
	runtime/hook/command.c runtime/hook/command.h \
	runtime/hook/cwd_report.c runtime/hook/cwd_report.h \
	runtime/hook/decide.c runtime/hook/decide.h \
	runtime/hook/flags.c runtime/hook/flags.h \
	runtime/hook/install.c runtime/hook/install.h \
	runtime/hook/json_edit.c runtime/hook/json_edit.h \
	runtime/hook/process.c runtime/hook/process.h \
	runtime/hook/prospect.c runtime/hook/prospect.h \
	runtime/hook/registration.c runtime/hook/registration.h \
	runtime/hook/reply.c runtime/hook/reply.h \
	runtime/hook/rewrite.c runtime/hook/rewrite.h

libsandbox_a_SOURCES += \
	runtime/hook/rules/formats.c runtime/hook/rules/formats.h \
	runtime/hook/rules/load.c \
	runtime/hook/rules/match.c \
	runtime/hook/rules/rules.h \
	runtime/hook/rules/starlark.c

libsandbox_a_SOURCES += \
	runtime/named/command.c runtime/named/command.h \
	runtime/named/join.c runtime/named/join.h \
	runtime/named/keeper.c runtime/named/keeper.h \
	runtime/named/wire.c runtime/named/wire.h

libsandbox_a_SOURCES += \
	runtime/network/guest.c runtime/network/guest.h \
	runtime/network/hosts.c runtime/network/hosts.h \
	runtime/network/network.c runtime/network/network.h \
	runtime/network/sets.c runtime/network/sets.h

libsandbox_a_SOURCES += \
	runtime/profile/aliases.c runtime/profile/aliases.h \
	runtime/profile/bans.c runtime/profile/bans.h \
	runtime/profile/claim.c \
	runtime/profile/environment.c runtime/profile/environment.h \
	runtime/profile/find.c runtime/profile/find.h \
	runtime/profile/git.c runtime/profile/git.h \
	runtime/profile/git_config.c runtime/profile/git_config.h \
	runtime/profile/grants.c runtime/profile/grants.h \
	runtime/profile/guards.c runtime/profile/guards.h \
	runtime/profile/layout.c runtime/profile/layout.h \
	runtime/profile/placeholders.c runtime/profile/placeholders.h \
	runtime/profile/places.c runtime/profile/places.h \
	runtime/profile/private_tmp.c runtime/profile/private_tmp.h \
	runtime/profile/process.c runtime/profile/process.h \
	runtime/profile/profile.c runtime/profile/profile.h \
	runtime/profile/secrets.c runtime/profile/secrets.h \
	runtime/profile/sockets.c runtime/profile/sockets.h \
	runtime/profile/system.c runtime/profile/system.h \
	runtime/profile/workspace.c runtime/profile/workspace.h

libsandbox_a_SOURCES += \
	runtime/run/dry_run.c runtime/run/dry_run.h \
	runtime/run/options.c runtime/run/options.h \
	runtime/run/run.c runtime/run/run.h \
	runtime/run/session.c runtime/run/session.h \
	runtime/run/settings.h

libsandbox_a_SOURCES += \
	runtime/stage/apply.c runtime/stage/apply.h \
	runtime/stage/baseline.c runtime/stage/baseline.h \
	runtime/stage/changes.c runtime/stage/changes.h \
	runtime/stage/command.c \
	runtime/stage/git.c runtime/stage/git.h \
	runtime/stage/git_index.c runtime/stage/git_index.h \
	runtime/stage/revert.c runtime/stage/revert.h \
	runtime/stage/stage.c runtime/stage/stage.h \
	runtime/stage/store.c runtime/stage/store.h \
	runtime/stage/tree.c runtime/stage/tree.h \
	runtime/stage/walk.c runtime/stage/walk.h

libsandbox_a_SOURCES += \
	runtime/stage/diff/blob.c runtime/stage/diff/blob.h \
	runtime/stage/diff/diff.c runtime/stage/diff/diff.h \
	runtime/stage/diff/lines.c runtime/stage/diff/lines.h \
	runtime/stage/diff/pairs.c runtime/stage/diff/pairs.h \
	runtime/stage/diff/patch.c runtime/stage/diff/patch.h

libsandbox_a_SOURCES += \
	runtime/status/command.c runtime/status/command.h \
	runtime/status/guarantees.c runtime/status/guarantees.h \
	runtime/status/mounts.c runtime/status/mounts.h \
	runtime/status/probe.c runtime/status/probe.h \
	runtime/status/remedy.c runtime/status/remedy.h \
	runtime/status/report.c runtime/status/report.h \
	runtime/status/show.c runtime/status/show.h
