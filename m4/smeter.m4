# SMETER_NEED_PACKAGE(VARIABLE, PKG-CONFIG-NAME, DEBIAN-PACKAGE, RPM-PACKAGE)
AC_DEFUN([SMETER_NEED_PACKAGE], [
  PKG_CHECK_MODULES([$1], [$2], [],
    [AC_MSG_ERROR([$2 not found; install $3 (Debian, Ubuntu) or $4 (RPM systems)])])
])

# SMETER_NEED_HEADER(OPTION, VARIABLE, HEADER, DEBIAN-PACKAGE, RPM-PACKAGE)
# Adds --with-OPTION=PREFIX, and sets VARIABLE_CFLAGS and VARIABLE_LIBDIR from it.
AC_DEFUN([SMETER_NEED_HEADER], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=PREFIX], [where $1 is installed])])
  AS_CASE([$with_$1], [/*], [
    $2_CFLAGS="-I$with_$1/include"
    $2_LIBDIR="$with_$1/lib"
    AS_IF([ls "$with_$1"/lib64/lib$1.so* >/dev/null 2>&1], [$2_LIBDIR="$with_$1/lib64"])
  ])
  smeter_saved_CPPFLAGS=$CPPFLAGS
  CPPFLAGS="$$2_CFLAGS $CPPFLAGS"
  AC_CHECK_HEADER([$3], [],
    [AC_MSG_ERROR([$3 not found; install $4 (Debian, Ubuntu) or $5 (RPM systems), or give --with-$1=PREFIX])])
  CPPFLAGS=$smeter_saved_CPPFLAGS
  AC_SUBST([$2_CFLAGS])
])
