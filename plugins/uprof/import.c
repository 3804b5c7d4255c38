/* Reads a file or a session folder into a result. */
#include "plugins/uprof/database/samples.h"
#include "plugins/uprof/reader.h"
#include <profmux/sdk/file.h>

#include <string.h>

#define MAX_SESSION_BYTES (16 << 20)
#define MAX_LOG_BYTES (64 << 20)
#define LOST_SAMPLES "Lost sample records count = "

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
static void add_session_fields(struct reader *reader, const pmx_value *session)
{
    const pmx_value *host = pmx_get(session, "auxiliary");
    keep_field(reader, "CPU Name", pmx_text(host, "cpuModelName", ""));
    keep_field(reader, "Memory", pmx_text(host, "totalRam", ""));
    keep_field(reader, "Host", pmx_text(pmx_get(session, "hpc"), "hostName", ""));
    keep_field(reader, "Collect Command", pmx_text(session, "collectCommand", ""));
}

/* uProf's agent writes a log for each process. */
static void count_lost_samples(const char *session, pmx_value *facts)
{
    AUTO_FREE char *folder = xasprintf("%s/" LOG_FOLDER, session);
    AUTO_WORDS struct words names = {0};
    list_dir(folder, &names);
    double lost = 0;
    bool counted = false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, names.items[i]);
        AUTO_BUF struct buf log = {0};
        if (is_file(path))
            read_file(path, &log, MAX_LOG_BYTES);
        for (const char *at = buf_text(&log); (at = strstr(at, LOST_SAMPLES)); counted = true) {
            at += strlen(LOST_SAMPLES);
            lost += (double)strtoull(at, NULL, 10);
        }
    }
    if (counted)
        pmx_put_number(pmx_map(facts, "metrics"), "lost_samples", lost);
    if (lost > 0)
        add_line(facts, "warnings",
                 "uProf lost %.0f samples, so the totals are too low. Lower `frequency_hz`.", lost);
}

static bool has_database(const char *folder)
{
    AUTO_FREE char *path = xasprintf("%s/" SAMPLE_DATABASE, folder);
    return is_session(folder) && is_file(path);
}

/* For a session without a report, the fields that the report would have. */
static int read_database_alone(struct reader *reader, const pmx_value *session)
{
    if (!reader->samples)
        return pmx->status();
    const pmx_value *collection = pmx_get(session, "collection");
    const pmx_value *target = pmx_get(collection, "target");
    AUTO_FREE char *arguments = xstrdup(pmx_text(target, "appArgs", ""));
    keep_field(reader, "Target Path", pmx_text(target, "launchApp", ""));
    keep_field(reader, "Command Line Arguments", trim(arguments));
    keep_field(reader, "Working Directory", pmx_text(target, "workingDir", ""));
    keep_field(reader, "Profile Session Type",
               pmx_text(pmx_get(collection, "events"), "configName", ""));
    double elapsed_ms = pmx_number(pmx_get(collection, "schedule"), "elapsed", 0);
    if (elapsed_ms > 0)
        pmx_put_number(reader->facts, "elapsed_sec", elapsed_ms / 1000);
    if (pmx_get(session, "mock"))
        pmx_put_text(reader->facts, "mode", "mock");
    if (!reader->samples->rows)
        add_line(reader->facts, "warnings",
                 "uProf's database has no samples: let the program run for longer.");
    int status = add_samples(reader->samples, reader->result);
    describe_profile(reader);
    return status;
}

static int read_csv_file(struct reader *reader, const char *path, enum file_kind kind)
{
    csv_open(&reader->csv, path);
    if (kind == FILE_TIMECHART)
        read_timechart(reader);
    else if (kind == FILE_ROOFLINE)
        read_roofline(reader);
    else if (kind == FILE_PCM)
        read_pcm(reader);
    else
        read_report(reader);
    int status = reader->csv.text.status;
    csv_close(&reader->csv);
    return status;
}

int import_file(const char *path, enum file_kind kind, const struct origin *origin,
                pmx_result *result)
{
    AUTO_VALUE pmx_value *fields = pmx_new_map();
    AUTO_VALUE pmx_value *session = origin->session ? read_session(origin->session) : NULL;
    struct reader reader = {
        .result = result, .facts = pmx->result_info(result), .origin = origin, .fields = fields};
    bool is_profile = origin->session && (kind == FILE_REPORT || kind == FILE_SESSION);
    bool surveyed = is_profile && has_database(origin->session);
    AUTO_SAMPLES struct samples *samples = reader.samples =
        surveyed ? survey_samples(origin->session, session, origin->stub) : NULL;
    if (surveyed && !samples && kind == FILE_REPORT)
        add_line(reader.facts, "notes",
                 "This is the report alone, without stacks, threads or time: %s. %s",
                 pmx_text(pmx->error(), "message", ""), pmx_text(pmx->error(), "hint", ""));
    add_session_fields(&reader, session);
    if (is_profile)
        count_lost_samples(origin->session, reader.facts);
    int status = kind == FILE_SESSION ? read_database_alone(&reader, session)
                                      : read_csv_file(&reader, path, kind);
    if (origin->measured)
        drop_stub_fields(fields);
    else
        describe_origin(&reader);
    pmx_put_copy(reader.facts, "platform_info", fields);
    return status;
}

static int fail_unreported(const char *folder, bool may_launch)
{
    AUTO_FREE char *cause =
        xstrdup(may_launch ? pmx_text(pmx->error(), "message", "") : "a replay launches nothing");
    return pmx->fail(may_launch ? pmx->status() : PMX_NOT_FOUND,
                     "Run `" CLI " report -i SESSION --cutoff 0` where uProf is installed, and "
                     "import the folder again.",
                     "the uProf session %s has no " REPORT_FILE " and no " SAMPLE_DATABASE
                     ", and none could be made: %s",
                     folder, cause);
}

static int import_folder(const char *folder, session_reporter *report, pmx_result *result)
{
    const char *root = pmx->result_dir(result);
    if (!root)
        return pmx->status();
    pmx_value *facts = pmx->result_info(result);
    if (is_session(folder))
        pmx_put_text(facts, "uprof_session", folder);
    AUTO_FREE char *copy = kind_in_folder(folder) == FILE_SESSION && report
                               ? report(folder, pmx_list(facts, "raw_command"))
                               : NULL;
    struct origin origin = {.session = copy ? copy : folder};
    enum file_kind kind = kind_in_folder(origin.session);
    if (kind == FILE_SESSION) {
        pmx->value_put(facts, "raw_command", NULL);
        return has_database(folder) ? import_file(NULL, kind, &origin, result)
                                    : fail_unreported(folder, report);
    }
    AUTO_FREE char *original = find_file(origin.session, kind);
    AUTO_FREE char *kept = xasprintf("%s/uprof-%s", root, base_name(original));
    if (!copy_tree(original, kept))
        return fail_errno("cannot copy %s", original);
    pmx_put_text(facts, "raw_file", base_name(kept));
    return import_file(original, kind, &origin, result);
}

int import_path(const char *path, session_reporter *report, pmx_result *result)
{
    enum file_kind kind = kind_of_path(path);
    if (!kind)
        return pmx->fail(PMX_BAD_INPUT, "Name a report, a timechart or a session folder of uProf.",
                         "%s is not a file of uProf", path);
    if (!is_dir(path) && kind != FILE_SESSION)
        return import_file(path, kind, &(struct origin){0}, result);

    AUTO_FREE char *absolute = absolute_path(path);
    AUTO_FREE char *folder = is_dir(path) ? xstrdup(absolute) : folder_of(absolute);
    bool in_session = is_session(folder) && (same(base_name(path), SESSION_FILE) ||
                                             same(base_name(path), SAMPLE_DATABASE));
    if (!is_dir(path) && !in_session)
        return pmx->fail(
            PMX_BAD_INPUT,
            "Import the session's folder, with " SESSION_FILE " and " SAMPLE_DATABASE
            " under these names, or its " REPORT_FILE ".",
            "%s is only one part of a uProf session, and holds no samples that can be read alone",
            path);
    if (kind_in_folder(folder))
        return import_folder(folder, report, result);
    AUTO_WORDS struct words sessions = {0};
    list_sessions(folder, &sessions);
    if (sessions.count == 1)
        return import_folder(sessions.items[0], report, result);
    return pmx->fail(PMX_INVALID_ARGUMENT, "Name one of the folders in it.",
                     "%s holds %zu uProf sessions", path, sessions.count);
}
