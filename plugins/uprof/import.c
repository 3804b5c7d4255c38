#include "plugins/uprof/reader.h"
#include <profmux/sdk/file.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define HEAD_BYTES 65536
#define LINES_FOR_SIGNATURE 40
#define MAX_SESSION_BYTES (16 << 20)

/* ---- Recognising ---------------------------------------------------------------------------- */

static bool is_function_header(const char *line)
{
    return strcasestr(line, "FUNCTION") &&
           (strstr(line, "CPU_TIME") || strstr(line, "CYCLES_NOT_IN_HALT") ||
            strstr(line, "RETIRED_INST") || strstr(line, "IBS_"));
}

static enum file_kind kind_of_head(const char *head, size_t length, int32_t *score)
{
    AUTO_FREE char *text = decode_head(head, length);
    const char *start = text + strspn(text, " \t\n");
    *score = 100;
    if (*start == '{')
        return strstr(text, "\"auxiliary\"") && strstr(text, "\"cpuFamily\"") ? FILE_SESSION
                                                                              : FILE_UNKNOWN;
    bool roofline = strstr(text, "[System Info]") || strstr(text, "[Profile Data]");
    char *rest = text;
    for (int i = 0; i < LINES_FOR_SIGNATURE && rest; i++) {
        const char *line = strsep(&rest, "\n");
        line += strspn(line, " \t\"',;");
        if (starts_with(line, "AMD uProf (Version") ||
            starts_with(line, "PERFORMANCE ANALYSIS REPORT"))
            return FILE_REPORT;
        if (starts_with(line, "AMDPROFILER POWER PROFILE REPORT"))
            return FILE_TIMECHART;
        if (starts_with(line, PCM " Report"))
            return roofline ? FILE_ROOFLINE : FILE_PCM;
        if (starts_with(line, "RecordId") && strstr(line, "Timestamp")) {
            *score = 50;
            return FILE_TIMECHART;
        }
        if (is_function_header(line)) {
            *score = 50;
            return FILE_REPORT;
        }
    }
    return FILE_UNKNOWN;
}

static enum file_kind kind_of_file(const char *path)
{
    AUTO_CLOSE int fd = is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    AUTO_FREE char *head = xcalloc(HEAD_BYTES + 1, 1);
    ssize_t length = fd < 0 ? -1 : read(fd, head, HEAD_BYTES);
    int32_t score;
    return length > 0 ? kind_of_head(head, (size_t)length, &score) : FILE_UNKNOWN;
}

static char *usual_file(const char *folder, const char *name, enum file_kind kind)
{
    char *path = xasprintf("%s/%s", folder, name);
    if (kind_of_file(path) == kind)
        return path;
    free(path);
    return NULL;
}

char *find_file(const char *folder, enum file_kind kind)
{
    char *found = usual_file(folder, kind == FILE_TIMECHART ? TIMECHART_FILE : REPORT_FILE, kind);
    AUTO_WORDS struct words names = {0};
    if (found || (kind != FILE_ROOFLINE && kind != FILE_PCM) || !list_dir(folder, &names))
        return found;
    /* AMDuProfPcm's names vary. Of its two, report-timeseries.csv says more, and sorts last. */
    for (size_t i = names.count; i > 0 && !found; i--)
        if (starts_with(names.items[i - 1], "report") && ends_with(names.items[i - 1], ".csv"))
            found = usual_file(folder, names.items[i - 1], kind);
    return found;
}

bool is_session(const char *folder)
{
    AUTO_FREE char *path = xasprintf("%s/" SESSION_FILE, folder);
    return is_file(path);
}

static enum file_kind kind_in_folder(const char *folder)
{
    for (enum file_kind kind = FILE_REPORT; kind <= FILE_PCM; kind++) {
        AUTO_FREE char *path = find_file(folder, kind);
        if (path)
            return kind;
    }
    return is_session(folder) ? FILE_SESSION : FILE_UNKNOWN;
}

/* The sessions in the folder that was given to uProf's -o. */
static void list_sessions(const char *folder, struct words *sessions)
{
    AUTO_WORDS struct words names = {0};
    list_dir(folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, names.items[i]);
        if (starts_with(names.items[i], "AMDuProf") && kind_in_folder(path))
            words_add(sessions, path);
    }
}

enum file_kind kind_of_path(const char *path)
{
    if (!is_dir(path))
        return kind_of_file(path);
    AUTO_WORDS struct words sessions = {0};
    enum file_kind kind = kind_in_folder(path);
    if (!kind)
        list_sessions(path, &sessions);
    return sessions.count ? kind_in_folder(sessions.items[0]) : kind;
}

int32_t uprof_recognise(const char *path, const char *head, size_t length)
{
    int32_t score = 100;
    return (head ? kind_of_head(head, length, &score) : kind_of_path(path)) ? score : 0;
}

/* ---- Reading -------------------------------------------------------------------------------- */

static void describe_origin(const struct reader *reader)
{
    AUTO_BUF struct buf target = {0};
    buf_puts(&target, field(reader, "Target Path"));
    if (*field(reader, "Command Line Arguments"))
        buf_join(&target, " ", field(reader, "Command Line Arguments"));
    if (!target.length)
        buf_puts(&target, field(reader, "Application"));
    if (target.length)
        pmx_put_text(reader->facts, "target", target.data);

    static const char *const keys[] = {"CPU Name", "Processor Name", "ModelName", "CPU Details"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *model = field(reader, keys[i]), *cores = strstr(model, ", Number of Cores");
        if (!*model)
            continue;
        put_printf(reader->facts, "cpu_model", "%.*s",
                   (int)(cores ? (size_t)(cores - model) : strlen(model)), model);
        break;
    }
}

/* Where uProf ran the stub, these name that and a scratch folder, not the user's program. */
static void drop_stub_fields(pmx_value *fields)
{
    static const char *const keys[] = {"Target Path",       "Command Line Arguments",
                                       "Working Directory", "Data Folder",
                                       "Application",       "Name"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        pmx->value_put(fields, keys[i], NULL);
}

static pmx_value *read_session(const char *folder)
{
    AUTO_FREE char *path = xasprintf("%s/" SESSION_FILE, folder);
    AUTO_BUF struct buf json = {0};
    if (!is_file(path) || !read_file(path, &json, MAX_SESSION_BYTES))
        return NULL;
    return pmx->value_parse(buf_text(&json), json.length);
}

bool is_mpi_session(const char *folder)
{
    AUTO_VALUE pmx_value *session = read_session(folder);
    const pmx_value *flags = pmx_get(pmx_get(session, "collection"), "flags");
    return pmx_flag(flags, "profileMpi") || pmx_flag(flags, "traceMpi");
}

/* A session's own file adds what the report leaves out. */
static void add_session_fields(struct reader *reader, const char *folder)
{
    AUTO_VALUE pmx_value *session = read_session(folder);
    const pmx_value *host = pmx_get(session, "auxiliary");
    keep_field(reader, "CPU Name", pmx_text(host, "cpuModelName", ""));
    keep_field(reader, "Memory", pmx_text(host, "totalRam", ""));
    keep_field(reader, "Host", pmx_text(pmx_get(session, "hpc"), "hostName", ""));
    keep_field(reader, "Collect Command", pmx_text(session, "collectCommand", ""));
}

int import_file(const char *path, enum file_kind kind, const struct origin *origin,
                pmx_result *result)
{
    AUTO_VALUE pmx_value *fields = pmx_new_map();
    struct reader reader = {
        .result = result, .facts = pmx->result_info(result), .origin = origin, .fields = fields};
    if (origin->session)
        add_session_fields(&reader, origin->session);
    csv_open(&reader.csv, path);
    if (kind == FILE_TIMECHART)
        read_timechart(&reader);
    else if (kind == FILE_ROOFLINE)
        read_roofline(&reader);
    else if (kind == FILE_PCM)
        read_pcm(&reader);
    else
        read_report(&reader);
    int status = reader.csv.text.status;
    csv_close(&reader.csv);
    if (origin->measured)
        drop_stub_fields(fields);
    else
        describe_origin(&reader);
    pmx_put_copy(reader.facts, "platform_info", fields);
    return status;
}

static int import_folder(const char *folder, int (*report)(const char *, const char *, pmx_value *),
                         pmx_result *result)
{
    enum file_kind kind = kind_in_folder(folder);
    const char *root = pmx->result_dir(result);
    if (!root)
        return pmx->status();
    pmx_value *facts = pmx->result_info(result);
    AUTO_FREE char *original = kind == FILE_SESSION ? NULL : find_file(folder, kind);
    AUTO_FREE char *kept =
        xasprintf("%s/uprof-%s", root, original ? base_name(original) : REPORT_FILE);
    if (original && !copy_tree(original, kept))
        return fail_errno("cannot copy %s", original);
    if (!original && (!report || report(folder, kept, pmx_list(facts, "raw_command")))) {
        AUTO_FREE char *cause =
            xstrdup(report ? pmx_text(pmx->error(), "message", "") : "a replay launches nothing");
        return pmx->fail(report ? pmx->status() : PMX_NOT_FOUND,
                         "Run `" CLI " report -i SESSION --cutoff 0` where uProf is installed, and "
                         "import the folder again.",
                         "the uProf session %s has no " REPORT_FILE ", and none could be made: %s",
                         folder, cause);
    }
    pmx_put_text(facts, "raw_file", base_name(kept));
    if (is_session(folder))
        pmx_put_text(facts, "uprof_session", folder);
    return import_file(original ? original : kept, original ? kind : FILE_REPORT,
                       &(struct origin){.session = folder}, result);
}

int import_path(const char *path, int (*report)(const char *, const char *, pmx_value *),
                pmx_result *result)
{
    enum file_kind kind = kind_of_path(path);
    if (!kind)
        return pmx->fail(PMX_BAD_INPUT, "Name a report, a timechart or a session folder of uProf.",
                         "%s is not a file of uProf", path);
    if (!is_dir(path) && kind != FILE_SESSION)
        return import_file(path, kind, &(struct origin){0}, result);

    if (!is_dir(path) && !same(base_name(path), SESSION_FILE))
        return pmx->fail(PMX_BAD_INPUT, "Import the session's folder, or its " REPORT_FILE ".",
                         "%s only describes a uProf session, and holds no samples", path);
    AUTO_FREE char *absolute = absolute_path(path);
    AUTO_FREE char *folder = is_dir(path) ? xstrdup(absolute) : folder_of(absolute);
    if (kind_in_folder(folder))
        return import_folder(folder, report, result);
    AUTO_WORDS struct words sessions = {0};
    list_sessions(folder, &sessions);
    if (sessions.count == 1)
        return import_folder(sessions.items[0], report, result);
    return pmx->fail(PMX_INVALID_ARGUMENT, "Name one of the folders in it.",
                     "%s holds %zu uProf sessions", path, sessions.count);
}
