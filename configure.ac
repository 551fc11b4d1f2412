AC_PREREQ([2.69])
AC_INIT([hpccheck], [0.2.0])
AC_CONFIG_SRCDIR([plugin/spank.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([build-aux])
AC_REQUIRE_AUX_FILE([test-driver])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_SED
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=DIR], [build for the Slurm installed below DIR])],
    [], [with_slurm=yes])
AC_ARG_WITH([psm2],
    [AS_HELP_STRING([--without-psm2], [leave out the live PSM2 probe])],
    [], [with_psm2=check])
AC_ARG_WITH([spankdir],
    [AS_HELP_STRING([--with-spankdir=DIR], [where the plugin goes @<:@LIBDIR/slurm@:>@])],
    [spankdir=$withval], [spankdir='${libdir}/slurm'])
AC_SUBST([spankdir])
AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers], [use ASan and UBSan; for the unit tests only])])

dnl Slurm
AS_CASE([$with_slurm],
    [no], [AC_MSG_ERROR([hpccheck is a Slurm plugin, and cannot be built without Slurm])],
    [yes], [slurm_prefix=/usr],
    [slurm_prefix=$with_slurm
     AS_IF([test ! -f "$slurm_prefix/include/slurm/spank.h"],
         [AC_MSG_ERROR([there is no $slurm_prefix/include/slurm/spank.h])])
     AS_IF([test "$slurm_prefix" != /usr], [SLURM_CPPFLAGS="-isystem $slurm_prefix/include"])])
AC_SUBST([SLURM_CPPFLAGS])
saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$SLURM_CPPFLAGS $CPPFLAGS"
AC_CHECK_HEADERS([slurm/spank.h slurm/slurm.h], [],
    [AC_MSG_ERROR([Slurm's headers are missing: install libslurm-dev or slurm-devel, or use --with-slurm=DIR])])
AC_MSG_CHECKING([for Slurm's release])
AC_COMPUTE_INT([slurm_release], [(SLURM_VERSION_NUMBER >> 16) * 100 + (SLURM_VERSION_NUMBER >> 8 & 255)],
    [#include <slurm/slurm_version.h>], [AC_MSG_ERROR([cannot tell])])
AC_MSG_RESULT([$slurm_release])
AC_DEFINE_UNQUOTED([SLURM_RELEASE], [$slurm_release], [The Slurm built for: 2205 for 22.05])
CPPFLAGS=$saved_CPPFLAGS

dnl The command has no Slurm process around it to ask for these two.
AC_MSG_CHECKING([for Slurm's plugin directory])
slurm_plugins=$slurm_prefix/lib/slurm
for directory in "$slurm_prefix"/lib/slurm "$slurm_prefix"/lib64/slurm "$slurm_prefix"/lib/*/slurm-wlm; do
    AS_IF([test -f "$directory/auth_munge.so" || test -f "$directory/mpi_pmi2.so"],
        [slurm_plugins=$directory])
done
AC_MSG_RESULT([$slurm_plugins])
AC_DEFINE_UNQUOTED([SLURM_PLUGIN_DIRECTORY], ["$slurm_plugins"], [Slurm's own plugins])
AS_IF([test "$slurm_prefix" = /usr], [slurm_etc=/etc/slurm], [slurm_etc=$slurm_prefix/etc])
AC_DEFINE_UNQUOTED([SLURM_CONF_DIRECTORY], ["$slurm_etc"], [Where slurm.conf usually is])

dnl Libraries. hwloc, libibverbs and libpsm2 are loaded when needed, so only their headers count.
PKG_CHECK_MODULES([JSON], [json-c >= 0.13])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0])
AC_CHECK_HEADER([infiniband/verbs.h], [],
    [AC_MSG_ERROR([libibverbs' header is missing: install libibverbs-dev or rdma-core-devel])])
AS_IF([test "$with_psm2" != no],
    [AC_CHECK_HEADERS([psm2.h], [],
        [AS_IF([test "$with_psm2" = yes], [AC_MSG_ERROR([psm2.h is missing])])])])
AC_CHECK_HEADERS([sys/platform/x86.h])
AC_SEARCH_LIBS([dlopen], [dl])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes],
    [have_check=no; AC_MSG_WARN([Check is missing, so `make check` will run no test])])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

dnl HPCCHECK_TRY_FLAGS(VARIABLE, FLAGS): adds those that this compiler and linker take.
AC_DEFUN([HPCCHECK_TRY_FLAGS], [
    saved_CFLAGS=$CFLAGS
    for flag in $2; do
        AC_MSG_CHECKING([whether $CC takes $flag])
        CFLAGS="$saved_CFLAGS -Werror $flag"
        AC_LINK_IFELSE([AC_LANG_SOURCE([[#include <string.h>
                                         int main(void) { return 0; }]])],
            [$1="$$1 $flag"; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
    done
    CFLAGS=$saved_CFLAGS
    AC_SUBST([$1])])

HPCCHECK_TRY_FLAGS([WARNING_CFLAGS], [-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 dnl
    -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-format-nonliteral dnl
    -Wno-missing-field-initializers])
HPCCHECK_TRY_FLAGS([HARDENING_CFLAGS], [-fstack-protector-strong -fstack-clash-protection dnl
    -fcf-protection -D_FORTIFY_SOURCE=2])
dnl These keep the plugin small, which every srun and slurmstepd loads.
HPCCHECK_TRY_FLAGS([HARDENING_CFLAGS], [-ffunction-sections -fdata-sections -fno-plt dnl
    -fno-align-functions -fno-align-jumps -fno-align-loops -fno-inline-functions dnl
    -freorder-blocks-algorithm=simple -fno-reorder-blocks-and-partition])
HPCCHECK_TRY_FLAGS([HARDENING_LDFLAGS], [[-Wl,-z,relro -Wl,-z,now -Wl,-z,noexecstack] dnl
    [-Wl,--as-needed -Wl,--gc-sections]])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AS_IF([test "$enable_sanitizers" = yes],
    [HARDENING_CFLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"
     AC_DEFINE([SANITIZED], [1], [Built with ASan and UBSan])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
