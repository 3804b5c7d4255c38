AC_PREREQ([2.69])
AC_INIT([profmux], [1.1.0])
AC_CONFIG_SRCDIR([plugin-api/profmux/plugin.h])
AC_CONFIG_AUX_DIR([.build-aux])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl On its way out configure runs `rm -f core ...` against core dumps, and core/ is a folder here.
rm() {
    test "x[$]2" = xcore && shift 2 && set -- -f "[$]@"
    command rm "[$]@"
}

AC_PROG_CC
AC_PROG_RANLIB
AC_PROG_LN_S
AC_PROG_SED
AC_PROG_AWK
AM_PROG_AR
AC_SUBST([ARFLAGS], [cr])
AC_SYS_LARGEFILE
AC_C_BIGENDIAN([AC_MSG_ERROR([stored results are little-endian, and this target is not])], [:])
PKG_PROG_PKG_CONFIG
AC_PATH_PROG([PYTHON], [python3], [python3])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])
AC_ARG_ENABLE([fuzzers],
    [AS_HELP_STRING([--enable-fuzzers], [build the libFuzzer targets (needs CC=clang)])])
AM_CONDITIONAL([FUZZERS], [test "$enable_fuzzers" = yes])

dnl ---- The core

AC_CHECK_FUNC([dlopen], [], [AC_SUBST([DL_LIBS], [-ldl])])
PKG_CHECK_MODULES([INIH], [inih], [],
    [AC_MSG_ERROR([inih is missing: install libinih-dev or inih-devel])])
AC_CHECK_DECL([ini_max_line], [AC_DEFINE([HAVE_INI_MAX_LINE], [1], [inih takes long lines])], [],
    [#include <ini.h>])
PKG_CHECK_MODULES([CJSON], [libcjson], [],
    [AC_MSG_ERROR([cJSON is missing: install libcjson-dev or cjson-devel])])
PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

dnl ---- Libraries of plugins

dnl PMX_LIBRARY(variable, header, library, function) sets have_VARIABLE and VARIABLE_LIBS.
AC_DEFUN([PMX_LIBRARY], [
    have_$1=no
    AC_CHECK_HEADER([$2], [AC_CHECK_LIB([$3], [$4], [have_$1=yes; $1_LIBS=-l$3])])
    AC_SUBST([$1_LIBS])])

PKG_CHECK_MODULES([DW], [libdw libelf], [have_DW=yes], [have_DW=no])
PKG_CHECK_MODULES([ZLIB], [zlib], [have_ZLIB=yes], [have_ZLIB=no])
PKG_CHECK_MODULES([SQLITE], [sqlite3], [have_SQLITE=yes], [have_SQLITE=no])
PKG_CHECK_MODULES([CAPSTONE], [capstone], [have_CAPSTONE=yes], [have_CAPSTONE=no])
PKG_CHECK_MODULES([UCHARDET], [uchardet], [have_UCHARDET=yes], [have_UCHARDET=no])
PKG_CHECK_MODULES([MHD], [libmicrohttpd], [have_MHD=yes], [have_MHD=no])
PMX_LIBRARY([CSV], [csv.h], [csv], [csv_parse])
PMX_LIBRARY([PFM], [perfmon/pfmlib_perf_event.h], [pfm], [pfm_initialize])
AS_IF([test "$have_PFM" = yes], [AC_DEFINE([HAVE_LIBPFM], [1], [Vendor event names])])
have_IBERTY=no
AC_CHECK_HEADERS([libiberty/demangle.h demangle.h],
    [AC_CHECK_LIB([iberty], [cplus_demangle], [have_IBERTY=yes])
     break])
AC_SUBST([IBERTY_LIBS], [-liberty])
have_SYMBOLS=no have_TEXT=no have_TABLES=no
AS_IF([test "$have_DW$have_IBERTY" = yesyes],
    [have_SYMBOLS=yes; AC_DEFINE([HAVE_SYMBOLS], [1], [Names and lines from ELF files])])
AS_IF([test "$have_ZLIB$have_UCHARDET" = yesyes], [have_TEXT=yes])
AS_IF([test "$have_TEXT$have_CSV" = yesyes], [have_TABLES=yes])
AM_CONDITIONAL([HAVE_SYMBOLS], [test "$have_SYMBOLS" = yes])
AM_CONDITIONAL([HAVE_TEXT], [test "$have_TEXT" = yes])
AM_CONDITIONAL([HAVE_CSV], [test "$have_TABLES" = yes])
AC_CHECK_HEADER([CL/cl_icd.h], [have_CL=yes], [have_CL=no], [#define CL_TARGET_OPENCL_VERSION 300])

dnl ---- One switch for each plugin

dnl PMX_PLUGIN(name, condition, what it needs): built by default where the condition holds.
AC_DEFUN([PMX_PLUGIN], [
    AC_ARG_ENABLE([$1], [AS_HELP_STRING([--disable-$1], [leave out the $1 plugin])],
        [wanted=$enableval], [wanted=auto])
    AS_IF([test "$wanted" = no], [state="no (disabled)"],
          [m4_default([$2], [true])], [state=yes],
          [test "$wanted" = yes], [AC_MSG_ERROR([the $1 plugin needs $3])],
          [state="no (needs $3)"])
    AM_CONDITIONAL(m4_toupper(m4_translit([WITH_$1], [-], [_])), [test "$state" = yes])
    summary="$summary
$(printf '  %-14s %s' $1 "$state")"])

m4_define([UPROF_HAS], [test "$have_TABLES$have_SQLITE$have_SYMBOLS" = yesyesyes])
m4_define([UPROF_NEEDS], [libcsv, SQLite, uchardet, zlib, libdw, libelf and libiberty])

PMX_PLUGIN([native], [test "$have_SYMBOLS" = yes], [libdw, libelf and libiberty])
PMX_PLUGIN([uprof-real], [UPROF_HAS], m4_defn([UPROF_NEEDS]))
PMX_PLUGIN([uprof-mock], [UPROF_HAS], m4_defn([UPROF_NEEDS]))
PMX_PLUGIN([uprof-replay], [UPROF_HAS], m4_defn([UPROF_NEEDS]))
PMX_PLUGIN([vtune], [test "$have_TABLES" = yes], [libcsv, uchardet and zlib])
PMX_PLUGIN([perf], [test "$have_TEXT$have_SYMBOLS" = yesyes],
    [uchardet, zlib, libdw, libelf and libiberty])
PMX_PLUGIN([amd-gpu], [test "$have_TABLES$have_SQLITE" = yesyes], [libcsv, SQLite, uchardet and zlib])
PMX_PLUGIN([opencl], [test "$have_CL$have_TEXT" = yesyes], [the OpenCL headers, uchardet and zlib])
PMX_PLUGIN([callgrind], [test "$have_CAPSTONE$have_TEXT$have_SYMBOLS" = yesyesyes],
    [Capstone, uchardet, zlib, libdw, libelf and libiberty])
PMX_PLUGIN([recipes])
PMX_PLUGIN([import], [test "$have_TEXT" = yes], [uchardet and zlib])
PMX_PLUGIN([annotate], [test "$have_CAPSTONE" = yes], [Capstone])
PMX_PLUGIN([export], [test "$have_ZLIB" = yes], [zlib])
PMX_PLUGIN([selftest])
PMX_PLUGIN([cli])
PMX_PLUGIN([mcp])
PMX_PLUGIN([mcp-http], [test "$have_MHD" = yes], [libmicrohttpd])
PMX_PLUGIN([json-lines])

AC_CONFIG_HEADERS([config.h:.config.h.in])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_ECHO(["
profmux $PACKAGE_VERSION, for $prefix, with these plugins:$summary

  vendor event names (libpfm4): $have_PFM
  unit tests (Check): $have_check
"])
