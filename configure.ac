AC_INIT([linux-sandbox], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall -Wno-portability tar-ustar])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([static-libraries],
	[AS_HELP_STRING([--disable-static-libraries], [link shared libraries only (slower launch)])],
	[], [enable_static_libraries=yes])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AC_ARG_ENABLE([fuzzers],
	[AS_HELP_STRING([--enable-fuzzers], [build the libFuzzer targets (needs CC=clang)])])

SANDBOX_LAUNCH_LIBRARY([CAP], [libcap])
SANDBOX_LAUNCH_LIBRARY([SODIUM], [libsodium])
SANDBOX_LAUNCH_LIBRARY([EVENT], [libevent_extra libevent_core])
dnl The filters are compiled by a tool that runs during the build.
AC_ARG_VAR([CC_FOR_BUILD], [C compiler for the build's own tools])
AS_IF([test "$cross_compiling" = yes], [: "${CC_FOR_BUILD=cc}" "${SECCOMP_LIBS=-lseccomp}"],
	[: "${CC_FOR_BUILD=$CC}"; PKG_CHECK_MODULES([SECCOMP], [libseccomp >= 2.5])])
dnl These are opened on demand, so the build needs only their headers.
PKG_CHECK_MODULES([CJSON], [libcjson])
PKG_CHECK_MODULES([SQLITE], [sqlite3])
PKG_CHECK_MODULES([MOUNT], [mount])
PKG_CHECK_EXISTS([tomlplusplus], [], [AC_MSG_ERROR([toml++ is missing])])
PKG_CHECK_MODULES([CRITERION], [criterion], [have_criterion=yes], [have_criterion=no])

SANDBOX_TRY_FLAGS([WARNING_FLAGS], [-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wvla \
	-Wmissing-prototypes -Wswitch-enum -Wno-missing-field-initializers])
SANDBOX_TRY_FLAGS([CODE_FLAGS], [-fPIE -fstack-protector-strong -fstack-clash-protection \
	-fcf-protection -mbranch-protection=standard -ffunction-sections -fdata-sections -fno-plt])
SANDBOX_TRY_FLAGS([LINK_FLAGS], [-pie -Wl,-z,relro -Wl,-z,now -Wl,-z,noexecstack -Wl,--as-needed \
	-Wl,--gc-sections -Wl,-z,pack-relative-relocs])
AS_IF([test "$enable_werror" = yes], [WARNING_FLAGS="$WARNING_FLAGS -Werror"])
AS_IF([test "$enable_sanitizers" = yes],
	[CODE_FLAGS="$CODE_FLAGS -fsanitize=address,undefined -fno-sanitize-recover=all"],
	[CODE_FLAGS="$CODE_FLAGS -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2"])
AS_IF([test "$enable_fuzzers" = yes], [CODE_FLAGS="$CODE_FLAGS -fsanitize=fuzzer-no-link"
	LINK_FLAGS="$LINK_FLAGS -fsanitize-link-c++-runtime"
	LIBS="$LIBS -lstdc++"])
AS_IF([test "$enable_static_libraries" = yes && test "$enable_sanitizers" != yes],
	[CXX_LIBS="-Wl,-Bstatic -lstdc++ -Wl,-Bdynamic -static-libgcc"], [CXX_LIBS=-lstdc++])
AC_SUBST([CXX_LIBS])

AM_CONDITIONAL([UNIT_TESTS], [test "$have_criterion" = yes])
AM_CONDITIONAL([FUZZERS], [test "$enable_fuzzers" = yes])
AM_CONDITIONAL([STATIC_PROGRAMS],
	[test "$enable_static_libraries" = yes && test "$enable_sanitizers" != yes])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
