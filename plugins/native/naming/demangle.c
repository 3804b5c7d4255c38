/* libiberty's header declares an xrealloc() of its own, so no support header may join it here. */
#include "plugins/native/naming/demangle.h"

#include <ctype.h>
#include <stdbool.h>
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

char *demangle(const char *symbol)
{
    char *name = rust_demangle(symbol, DMGL_NO_OPTS); /* first: its old scheme is valid C++ */
    if (!name && (name = cplus_demangle_v3(symbol, DMGL_NO_OPTS)))
        shorten(name);
    return name;
}

/* Whether the text is such a suffix, and not a further part of a name with dots, as Go has. */
static bool is_clone_suffix(const char *text)
{
    static const char *const kinds[] = {".cold",      ".part",     ".isra",
                                        ".constprop", ".lto_priv", ".llvm"};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        size_t length = strlen(kinds[i]);
        if (strncmp(text, kinds[i], length))
            continue;
        const char *rest = text + length;
        return !*rest ? i == 0
                      : *rest == '.' && (isdigit((unsigned char)rest[1]) || is_clone_suffix(rest));
    }
    return false;
}

void strip_suffixes(char *symbol)
{
    for (char *at = symbol; *at && *++at;)
        if (*at == '@' || (*at == '.' && is_clone_suffix(at)))
            *at = '\0';
}
