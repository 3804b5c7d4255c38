/* Which of uProf's files or folders a path is. */
#include "plugins/uprof/import.h"

#include "plugins/uprof/database/engine.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/text_file.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define HEAD_BYTES 65536
#define LINES_FOR_SIGNATURE 40

static bool is_function_header(const char *line)
{
    return strcasestr(line, "FUNCTION") &&
           (strstr(line, "CPU_TIME") || strstr(line, "CYCLES_NOT_IN_HALT") ||
            strstr(line, "RETIRED_INST") || strstr(line, "IBS_"));
}

bool names_pcm_metrics(const char *line)
{
    return strstr(line, "IPC (Sys + User)") || strstr(line, "Total Mem Bw (GB/s)") ||
           (strstr(line, "Utilization (%)") && strstr(line, "Eff Freq")) ||
           (strstr(line, "L3 Access") && strstr(line, "L3 Miss %"));
}

static enum file_kind kind_of_head(const char *head, size_t length, int32_t *score)
{
    AUTO_FREE char *text = decode_head(head, length);
    const char *start = text + strspn(text, " \t\n");
    *score = 100;
    if (is_database_head(head, length))
        return memmem(head, length, "UnifiedSampleSeries", strlen("UnifiedSampleSeries"))
                   ? FILE_SESSION
                   : FILE_UNKNOWN;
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
        if (names_pcm_metrics(line)) {
            *score = 50;
            return FILE_PCM;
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
    if (length > 0 && same(base_name(path), SAMPLE_DATABASE) &&
        is_database_head(head, (size_t)length))
        return FILE_SESSION;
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

enum file_kind kind_in_folder(const char *folder)
{
    for (enum file_kind kind = FILE_REPORT; kind <= FILE_PCM; kind++) {
        AUTO_FREE char *path = find_file(folder, kind);
        if (path)
            return kind;
    }
    return is_session(folder) ? FILE_SESSION : FILE_UNKNOWN;
}

void list_sessions(const char *folder, struct words *sessions)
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
    bool by_head = head && !same(base_name(path), SAMPLE_DATABASE);
    enum file_kind kind = by_head ? kind_of_head(head, length, &score) : kind_of_path(path);
    return kind ? score : 0;
}
