#include "core/result/file.h"

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/value.h"
#include "core/result/body.h"
#include "core/result/slices.h"
#include <profmux/sdk/file.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "\x89PMXRES\n"
#define FORMAT 2
#define LARGEST_FILE ((size_t)1 << (sizeof(size_t) > 4 ? 34 : 30))
#define LARGEST_FACTS (64U << 20)
#define FIRST_READ 4096

struct header {
    char magic[8];
    uint32_t format, facts_length;
    uint64_t body_length, facts_checksum, body_checksum;
};

bool is_result_file(const char *head, size_t length)
{
    return length >= strlen(MAGIC) && !memcmp(head, MAGIC, strlen(MAGIC));
}

uint64_t result_checksum(const char *bytes, size_t length)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < length; at += CHECKSUM_BLOCK_BYTES)
        hash = hash_bytes(bytes + at,
                          length - at < CHECKSUM_BLOCK_BYTES ? length - at : CHECKSUM_BLOCK_BYTES,
                          hash);
    return hash;
}

int result_write(pmx_result *result, int fd)
{
    AUTO_BUF struct buf facts = {0};
    struct sink body = {.fd = -1}, file = {.fd = fd};
    buf_json(&facts, result->info);
    slices_sort(result);
    body_encode(result, &body);
    /* Never store what cannot be read back, such as two keys that differ in invalid UTF-8 only. */
    AUTO_VALUE pmx_value *read_back = json_parse(facts.data, facts.length);
    if (!read_back)
        return fail_within(PMX_BAD_INPUT, "the result's facts cannot be stored");
    if (facts.length > LARGEST_FACTS || body.length > LARGEST_FILE - LARGEST_FACTS - FIRST_READ)
        return fail(PMX_BAD_INPUT, "Measure a shorter part, or at a lower frequency.",
                    "the result is past the limits of 64 MiB of facts and 16 GiB in all");
    struct header header = {MAGIC,
                            FORMAT,
                            (uint32_t)facts.length,
                            body.length,
                            result_checksum(facts.data, facts.length),
                            body.checksum};
    file.failed =
        !write_all(fd, &header, sizeof header) || !write_all(fd, facts.data, facts.length);
    body_encode(result, &file);
    return file.failed ? fail_errno("cannot write the result") : PMX_OK;
}

static int damaged(const char *how)
{
    return fail(PMX_BAD_INPUT, "Restore it from a copy, or remove it with `profmux delete`.",
                "it is damaged (%s)", how);
}

static int read_header(const char *bytes, size_t have, uint64_t file_size, struct header *header)
{
    if (have < sizeof *header || !is_result_file(bytes, have))
        return damaged("no header");
    memcpy(header, bytes, sizeof *header);
    if (header->format > FORMAT)
        return fail(PMX_UNAVAILABLE, "Open it with the newer profmux that stored it.",
                    "it has format %u, which is newer than this profmux reads (%d)", header->format,
                    FORMAT);
    if (!header->format || header->facts_length > LARGEST_FACTS ||
        header->body_length > file_size ||
        sizeof *header + header->facts_length + header->body_length != file_size)
        return damaged("cut short, or of a wrong length");
    return PMX_OK;
}

static pmx_value *decode_facts(const struct header *header, const char *json,
                               pmx_value *(*parse)(const char *, size_t))
{
    pmx_value *facts = NULL;
    if (result_checksum(json, header->facts_length) == header->facts_checksum)
        facts = parse(json, header->facts_length);
    if (value_type(facts) == PMX_MAP)
        return facts;
    value_free(facts);
    damaged("its facts do not match their checksum");
    return NULL;
}

pmx_result *result_decode(const char *bytes, size_t length)
{
    struct header header = {0};
    if (read_header(bytes, length, length, &header))
        return NULL;
    pmx_value *facts = decode_facts(&header, bytes + sizeof header, json_parse);
    if (!facts)
        return NULL;
    pmx_result *result = result_new(NULL);
    value_free(result->info);
    result->info = facts;
    const char *body = bytes + sizeof header + header.facts_length;
    if (result_checksum(body, header.body_length) != header.body_checksum)
        damaged("its profile does not match its checksum");
    else if (body_decode(body, header.body_length, header.format, result))
        return result;
    else
        damaged("its profile is inconsistent");
    result_free(result);
    return NULL;
}

pmx_result *result_read(const char *path)
{
    AUTO_BUF struct buf bytes = {0};
    if (read_file(path, &bytes, LARGEST_FILE))
        return result_decode(bytes.data, bytes.length);
    fail_errno("cannot read %s", path);
    return NULL;
}

pmx_value *result_read_facts(const char *path, const char *mention)
{
    char first[FIRST_READ];
    struct stat info;
    struct header header = {0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 || fstat(fd, &info) ? -1 : read(fd, first, sizeof first);
    if (got < 0) {
        fail_errno("cannot read %s", path);
        return NULL;
    }
    int status = read_header(first, (size_t)got, (uint64_t)info.st_size, &header);
    if (header.facts_length > LARGEST_FACTS)
        return NULL;
    const char *json = first + sizeof header;
    AUTO_FREE char *longer = NULL;
    if (sizeof header + header.facts_length > (size_t)got) {
        json = longer = xcalloc(header.facts_length, 1);
        if (pread(fd, longer, header.facts_length, sizeof header) < 0)
            status = fail_errno("cannot read %s", path);
    }
    /* Whole facts rule a result out, even if the rest is damaged or of a newer format. */
    if (mention && header.facts_length &&
        !memmem(json, header.facts_length, mention, strlen(mention)) &&
        result_checksum(json, header.facts_length) == header.facts_checksum)
        return pmx_new_map();
    return status ? NULL : decode_facts(&header, json, json_parse_own);
}
