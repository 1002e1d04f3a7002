AC_PREREQ([2.69])
AC_INIT([smeter], [0.1.0])
AC_CONFIG_SRCDIR([spank/entry.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.13 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
LT_INIT([disable-static pic-only])
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan, for running the tests])])
AM_CONDITIONAL([SANITIZERS], [test "x$enable_sanitizers" = xyes])

AC_CHECK_HEADERS([linux/openat2.h])
AC_SEARCH_LIBS([dladdr], [dl])
AC_SEARCH_LIBS([pthread_create], [pthread])

SMETER_NEED_PACKAGE([YAML], [yaml-0.1], [libyaml-dev], [libyaml-devel])
SMETER_NEED_PACKAGE([CJSON], [libcjson], [libcjson-dev], [cjson-devel])
SMETER_NEED_HEADER([slurm], [SLURM], [slurm/spank.h], [libslurm-dev], [slurm-devel])
smeter_saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$SLURM_CFLAGS $CPPFLAGS"
AC_PREPROC_IFELSE([AC_LANG_SOURCE([[
#include <slurm/slurm.h>
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(22, 5, 0)
#error
#endif
]])], [], [AC_MSG_ERROR([Slurm 22.05 or later is needed, as in Debian 12 and Ubuntu 24.04])])
CPPFLAGS=$smeter_saved_CPPFLAGS
SMETER_NEED_HEADER([papi], [PAPI], [papi.h], [libpapi-dev], [papi-devel])
AC_DEFINE_UNQUOTED([SMETER_PAPI_DIR], ["${PAPI_LIBDIR:+$PAPI_LIBDIR/}"],
  [Where libpapi is loaded from; empty for the linker's search path.])
AC_SUBST([SLURM_LIBS], ["${SLURM_LIBDIR:+-L$SLURM_LIBDIR -R$SLURM_LIBDIR }-lslurm"])

SMETER_NEED_PACKAGE([GSL], [gsl], [libgsl-dev], [gsl-devel])
SMETER_NEED_PACKAGE([HWLOC], [hwloc], [libhwloc-dev], [hwloc-devel])
SMETER_NEED_PACKAGE([INIH], [inih], [libinih-dev], [inih-devel])
SMETER_NEED_PACKAGE([MD], [libmd], [libmd-dev], [libmd-devel])
SMETER_NEED_PACKAGE([ZIP], [libzip], [libzip-dev], [libzip-devel])
SMETER_NEED_PACKAGE([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
SMETER_NEED_PACKAGE([CBLAS], [openblas], [libopenblas-dev], [openblas-devel])
AC_OPENMP

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
