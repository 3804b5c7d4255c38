/* Which frames are the user's, and which function a user means. */
#include <profmux/sdk/selection.h>

#include <profmux/sdk/text.h>

#include <fnmatch.h>
#include <string.h>

bool is_users_code(const struct pmx_frame *frame)
{
    static const char *const folders[] = {"/lib/*",      "/lib32/*",     "/lib64/*",
                                          "/usr/lib/*",  "/usr/lib32/*", "/usr/lib64/*",
                                          "?:?windows?*"};
    static const char *const files[] = {
        "[kernel*",        "[vdso]",        "[vsyscall]",    "vmlinu[xz]*",   "*.ko",
        "*.ko.*",          "linux-vdso*",   "ld-linux*",     "ld-[0-9m]*",    "lib[cm][.-]*",
        "libpthread[.-]*", "libdl[.-]*",    "librt[.-]*",    "libstdc++.*",   "libc++*",
        "libgcc_s*",       "ntdll.dll",     "ntoskrnl.exe",  "kernel32.dll",  "kernelbase.dll",
        "*.sys",           "ucrtbase*.dll", "msvc[rp]*.dll", "vcruntime*.dll"};
    const char *name = base_name(frame->module);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (*files[i] == '[' ? !strncmp(name, files[i], strcspn(files[i], "*"))
                             : !fnmatch(files[i], name, FNM_CASEFOLD))
            return false;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (!fnmatch(folders[i], frame->module, FNM_CASEFOLD) &&
            (strstr(name, ".so") || strcasestr(name, ".dll")))
            return false;
    return !same(frame->function, "[kernel]");
}

static bool matches_any(const char *const *patterns, size_t count, const char *path)
{
    for (size_t i = 0; i < count; i++)
        if (!fnmatch(patterns[i], path, 0))
            return true;
    return false;
}

bool is_own_code(const struct pmx_frame *frame)
{
    /* Where package managers put code, and the runtimes that run a user's. */
    static const char *const modules[] = {
        "*/site-packages/*",  "*/dist-packages/*",  "*/lib/python[0-9]*/*", "*/libpython[0-9]*",
        "*/bin/python",       "*/bin/python[0-9]*", "*/bin/node",           "*/libnode.so*",
        "*/libjvm.so",        "*/libjava.so",       "*/libjli.so",          "*/libcoreclr.so",
        "*/libclrjit.so",     "*/libgomp*.so*",     "*/libomp.so*",         "*/libiomp5.so",
        "*/libgfortran*.so*", "*/libmpi*.so*",      "*/libopenblas*",       "*/libmkl_*",
        "\\[python\\]"};
    /* Sources of the same, and of what compilers inline or link statically. */
    static const char *const files[] = {"/usr/include/*",
                                        "/usr/lib/*",
                                        "*/include/c++/*",
                                        "*/lib/gcc/*",
                                        "*/lib/clang/*",
                                        "*/site-packages/*",
                                        "*/dist-packages/*",
                                        "*/lib/python[0-9]*/*",
                                        "<frozen *",
                                        "/rustc/*",
                                        "*/.cargo/registry/*",
                                        "*/go/src/runtime/*",
                                        "*/go-[0-9]*/src/*",
                                        "/usr/local/go/*",
                                        "*/pkg/mod/*",
                                        "*/node_modules/*",
                                        "node:*",
                                        "*/sysdeps/*"};
    static const char *const functions[] = {
        "\\[truncated\\]", "\\[plt\\]",    "_start", "__libc_*", "runtime.*",
        "std::*",          "__gnu_cxx::*", "java.*", "jdk.*",    "sun.*"};
    /* Without debug information, an installed program is taken to be someone else's. */
    static const char *const installed[] = {"/bin/*",      "/sbin/*",    "/usr/bin/*",
                                            "/usr/sbin/*", "/usr/lib/*", "/usr/libexec/*"};
    if (!*frame->file && matches_any(installed, COUNT_OF(installed), frame->module))
        return false;
    bool is_script = ends_with(frame->file, ".py"); /* whatever module it is said to be in */
    if (matches_any(files, COUNT_OF(files), frame->file))
        return false;
    return is_script ||
           (is_users_code(frame) && !matches_any(modules, COUNT_OF(modules), frame->module) &&
            !matches_any(functions, COUNT_OF(functions), frame->function));
}

static bool is_within_arguments(const char *function, const char *at)
{
    int depth = 0;
    for (const char *before = function; before < at; before++) {
        if (*before == '(' || *before == '<')
            depth++;
        else if (depth && (*before == ')' || *before == '>'))
            depth--;
    }
    return depth;
}

/* As solve is in "solve(int)::{lambda()#1}::operator()". */
static bool encloses_another(const char *after_name)
{
    const char *scope = strstr(after_name, ")::");
    return scope && !is_within_arguments(after_name, scope + 1);
}

enum name_match match_function(const char *function, const char *wanted)
{
    if (same(function, wanted))
        return WHOLE_NAME;
    enum name_match match = NO_MATCH;
    for (const char *at = function; *at && (at = strstr(at, wanted)); at++) {
        bool after_scope = at == function || strchr(" :.", at[-1]);
        const char *after = at + strlen(wanted);
        if (after_scope && strchr("(<", *after) && !is_within_arguments(function, at) &&
            !encloses_another(after))
            return BARE_NAME;
        match = PART_OF_NAME;
    }
    return match;
}
