/* A JVM TI agent. The interface is tables of functions whose places its specification fixes, so
 * the few that are used are declared here, and no JDK is needed to build. */
#include "plugins/native/naming/agent/map_file.h"

#include <stdint.h>
#include <string.h>

#define JVMTI_VERSION_1_0 0x30010000
#define CAN_GENERATE_COMPILED_METHOD_LOAD_EVENTS (1U << 27)

enum { EVENT_FIRST = 50, EVENT_COMPILED_METHOD_LOAD = 68, EVENT_DYNAMIC_CODE_GENERATED = 70 };

struct jvmti;
typedef const struct jvmti *const *environment;

/* The comments are the specification's numbers. All give 0 for success. */
struct jvmti {
    void *unused_1;
    int (*set_event_notification_mode)(environment, int on, int event, void *thread, ...); /* 2 */
    void *unused_3[44];
    int (*deallocate)(environment, void *memory);                                          /* 47 */
    int (*get_class_signature)(environment, void *type, char **signature, char **generic); /* 48 */
    void *unused_49[15];
    int (*get_method_name)(environment, void *method, char **name, char **signature,
                           char **generic);                                    /* 64 */
    int (*get_method_declaring_class)(environment, void *method, void **type); /* 65 */
    void *unused_66[56];
    int (*set_event_callbacks)(environment, const void *callbacks, int32_t size); /* 122 */
    void *unused_123[19];
    int (*add_capabilities)(environment, const uint32_t capabilities[4]); /* 142 */
};

struct callbacks {
    void *unused_50[EVENT_COMPILED_METHOD_LOAD - EVENT_FIRST];
    void (*compiled_method_load)(environment, void *method, int32_t size, const void *code,
                                 int32_t map_length, const void *map, const void *details);
    void *unused_69;
    void (*dynamic_code_generated)(environment, const char *name, const void *code, int32_t size);
};

struct java_vm {
    void *unused[6];
    int32_t (*get_env)(const struct java_vm *const *vm, environment *out, int32_t version);
};

struct name {
    char text[LONGEST_NAME];
    size_t length;
};

static void add_char(struct name *name, char letter)
{
    if (name->length < sizeof name->text)
        name->text[name->length++] = letter;
}

static void add_text(struct name *name, const char *text)
{
    while (*text)
        add_char(name, *text++);
}

/* Adds the type that a signature begins with, such as "[Ljava/lang/String;", as it is written in
 * Java. Gives the rest of the signature. */
static const char *add_type(struct name *name, const char *signature)
{
    static const char letters[] = "BCDFIJSVZ";
    static const char *const primitives[] = {"byte", "char",  "double", "float",  "int",
                                             "long", "short", "void",   "boolean"};
    size_t dimensions = strspn(signature, "[");
    const char *at = signature + dimensions;
    if (*at == 'L') {
        for (at++; *at && *at != ';'; at++)
            add_char(name, (char)(*at == '/' ? '.' : *at));
    } else if (*at && strchr(letters, *at)) {
        add_text(name, primitives[strchr(letters, *at) - letters]);
    }
    while (dimensions--)
        add_text(name, "[]");
    return *at ? at + 1 : at;
}

/* As the JVM's own perf map has it: "long demo.Spin.run(int, long)". */
static void add_method(struct name *name, const char *type, const char *method,
                       const char *signature)
{
    const char *end = strchr(signature, ')');
    if (!end)
        return;
    add_type(name, end + 1);
    add_char(name, ' ');
    add_type(name, type);
    add_char(name, '.');
    add_text(name, method);
    add_char(name, '(');
    for (const char *at = signature + 1; at < end;) {
        at = add_type(name, at);
        add_text(name, at < end ? ", " : "");
    }
    add_char(name, ')');
}

static void on_method(environment jvm, void *method, int32_t size, const void *code,
                      int32_t map_length, const void *map, const void *details)
{
    (void)map_length, (void)map, (void)details;
    void *type;
    char *type_signature = NULL, *method_name = NULL, *signature = NULL;
    if (!(*jvm)->get_method_declaring_class(jvm, method, &type) &&
        !(*jvm)->get_class_signature(jvm, type, &type_signature, NULL) &&
        !(*jvm)->get_method_name(jvm, method, &method_name, &signature, NULL)) {
        struct name name;
        name.length = 0;
        add_method(&name, type_signature, method_name, signature);
        map_file_add(code, (size_t)size, name.text, name.length);
    }
    (*jvm)->deallocate(jvm, type_signature);
    (*jvm)->deallocate(jvm, method_name);
    (*jvm)->deallocate(jvm, signature);
}

static void on_stub(environment jvm, const char *name, const void *code, int32_t size)
{
    (void)jvm;
    map_file_add(code, (size_t)size, name, strlen(name));
}

EXPORTED int32_t Agent_OnLoad(const struct java_vm *const *vm, char *options, void *reserved);

/* It always reports success, or the JVM would not start. */
int32_t Agent_OnLoad(const struct java_vm *const *vm, char *options, void *reserved)
{
    (void)options, (void)reserved;
    static const uint32_t capabilities[4] = {CAN_GENERATE_COMPILED_METHOD_LOAD_EVENTS};
    static const struct callbacks callbacks = {.compiled_method_load = on_method,
                                               .dynamic_code_generated = on_stub};
    environment jvm;
    if ((*vm)->get_env(vm, &jvm, JVMTI_VERSION_1_0) ||
        (*jvm)->add_capabilities(jvm, capabilities) ||
        (*jvm)->set_event_callbacks(jvm, &callbacks, sizeof callbacks))
        return 0;
    map_file_open();
    (*jvm)->set_event_notification_mode(jvm, 1, EVENT_COMPILED_METHOD_LOAD, NULL);
    (*jvm)->set_event_notification_mode(jvm, 1, EVENT_DYNAMIC_CODE_GENERATED, NULL);
    return 0;
}
