/* libiberty's header declares an xrealloc() of its own, so no header of the SDK may join it here.
 */
#include "plugins/common/symbols/demangle.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

static void replace_all(char *name, const char *old, const char *shorter)
{
    size_t old_length = strlen(old), length = strlen(shorter);
    for (char *at = name; (at = strstr(at, old)); at += length) {
        const char *rest = at + old_length + !strncmp(at + old_length, " >", 2);
        memmove(mempcpy(at, shorter, length), rest, strlen(rest) + 1);
    }
}

/* Removes a template's last argument where it starts with `prefix`. */
static void drop_last_argument(char *name, const char *prefix)
{
    for (char *at = name; (at = strstr(at, prefix));) {
        char *end = at + strlen(prefix);
        for (int depth = 1; depth && *end; end++)
            depth += (*end == '<') - (*end == '>');
        if (strncmp(end, " >", 2)) {
            at++;
            continue;
        }
        end += at > name && at[-1] != '>'; /* a space stays only between two brackets */
        memmove(at, end, strlen(end) + 1);
    }
}

/* The standard library's default arguments make up most of a name, and nobody wrote them. */
static void shorten(char *name)
{
    replace_all(name, "std::__cxx11::", "std::");
    replace_all(name, "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
                "std::string");
    drop_last_argument(name, ", std::allocator<");
    drop_last_argument(name, ", std::less<");
    drop_last_argument(name, ", std::default_delete<");
}

static char *join(const char *outer, size_t length, const char *separator, const char *inner)
{
    char *name;
    return asprintf(&name, "%.*s%s%s", (int)length, outer, separator, inner) < 0 ? NULL : name;
}

/* A suffix such as "._omp_fn.0" marks a function of its own, and the demangler would drop it. */
static char *demangle_cxx(const char *symbol)
{
    char *plain = cplus_demangle_v3(symbol, DMGL_NO_OPTS);
    if (!plain)
        return NULL;
    shorten(plain);
    char *name = join(plain, strlen(plain), "", strchrnul(symbol, '.'));
    free(plain);
    return name;
}

/* Flang writes _QMmoduleFhostPprocedure: the capitals are its marks. */
static char *demangle_flang(const char *symbol)
{
    const char *at = symbol + strlen("_Q");
    char *name = calloc(strlen(at) + 1, 2), *end = name; /* each mark becomes "::" */
    while (name && *at && strchr("MSFP", *at)) {
        size_t length = strspn(++at, "abcdefghijklmnopqrstuvwxyz0123456789_");
        if (end > name)
            end = stpcpy(end, "::");
        end = mempcpy(end, at, length);
        at += length;
        if (!*at && length)
            return name;
    }
    free(name);
    return NULL;
}

static char *demangle_fortran(const char *symbol)
{
    const char *mark = strstr(symbol, "_MOD_"); /* GNU: __module_MOD_procedure */
    if (mark && !strncmp(symbol, "__", 2) && islower((unsigned char)symbol[2]))
        return join(symbol + 2, mark - symbol - 2, "::", mark + strlen("_MOD_"));
    mark = strstr(symbol, "_mp_"); /* Intel: module_mp_procedure_ */
    if (mark && islower((unsigned char)*symbol) && isalpha((unsigned char)mark[strlen("_mp_")]) &&
        symbol[strlen(symbol) - 1] == '_') {
        char *name = join(symbol, mark - symbol, "::", mark + strlen("_mp_"));
        if (name)
            name[strlen(name) - 1] = '\0';
        return name;
    }
    return strncmp(symbol, "_Q", 2) ? NULL : demangle_flang(symbol);
}

char *demangle(const char *symbol)
{
    char *name = rust_demangle(symbol, DMGL_NO_OPTS); /* first: its old scheme is valid C++ */
    if (!name)
        name = demangle_cxx(symbol);
    if (!name)
        name = dlang_demangle(symbol, DMGL_NO_OPTS);
    return name ? name : demangle_fortran(symbol);
}

char *demangle_parameters(const char *symbol)
{
    char *mangled = strndup(symbol, strcspn(symbol, "."));
    char *name =
        mangled ? cplus_demangle_v3(mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP) : NULL;
    free(mangled);
    char *start = name ? strrchr(name, ')') : NULL;
    if (!start) {
        free(name);
        return NULL;
    }
    for (int depth = 1; depth && start > name;) {
        start--;
        depth += (*start == ')') - (*start == '(');
    }
    memmove(name, start, strlen(start) + 1);
    shorten(name);
    return name;
}

char *demangle_ada(const char *symbol)
{
    if (*symbol == '_' || !strstr(symbol, "__"))
        return NULL;
    char *name = ada_demangle(symbol, DMGL_NO_OPTS);
    if (*name != '<') /* which is how it gives up */
        return name;
    free(name);
    return NULL;
}

/* Whether the text is such a suffix, and not a further part of a name with dots, as Go has. */
static bool is_clone_suffix(const char *text)
{
    static const char *const kinds[] = {".cold",   ".localalias", ".abi0",     ".part",
                                        ".isra",   ".constprop",  ".lto_priv", ".llvm",
                                        ".__uniq", ".specialized"};
    const size_t without_number = 3; /* the first so many */
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        size_t length = strlen(kinds[i]);
        if (strncmp(text, kinds[i], length))
            continue;
        const char *rest = text + length;
        if (!*rest)
            return i < without_number;
        return *rest == '.' && (isdigit((unsigned char)rest[1]) || is_clone_suffix(rest));
    }
    return false;
}

void strip_suffixes(char *symbol)
{
    for (char *at = symbol; *at && *++at;)
        if (*at == '@' || (*at == '.' && is_clone_suffix(at)))
            *at = '\0';
}
