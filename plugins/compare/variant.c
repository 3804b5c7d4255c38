#include "plugins/compare/variant.h"

#include <profmux/sdk/file.h>
#include <profmux/sdk/intern.h>
#include <profmux/sdk/values.h>

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define OUTPUT_BYTES_SHOWN 400
#define DIGEST_BLOCK_BYTES (64 << 10)

pmx_result *variant_result(const struct variant *variant)
{
    return measurement_result(variant->measurement);
}

const pmx_value *variant_facts(const struct variant *variant)
{
    return pmx->result_info(variant_result(variant));
}

int variant_start(struct variant *variant, double frequency_hz)
{
    const pmx_value *params = variant->params;
    const char *name = side_names[variant->side], *scratch = pmx->scratch_dir();
    if (!scratch)
        return pmx->status();
    free(variant->output_file);
    variant->output_file = pmx_get(params, "stdout") ? xstrdup(pmx_text(params, "stdout", ""))
                                                     : xasprintf("%s/%s.out", scratch, name);
    AUTO_VALUE pmx_value *own = pmx->value_copy(params);
    pmx->value_put(own, "output", NULL);
    pmx->value_put(own, "background", NULL);
    pmx_put_copy(own, "command", pmx_get(params, name));
    pmx_put_text(own, "stdout", variant->output_file);
    if (pmx_get(params, "label"))
        put_printf(own, "label", "%s-%s", pmx_text(params, "label", ""), name);
    if (frequency_hz > 0)
        pmx_put_number(own, "frequency_hz", frequency_hz);
    measurement_free(variant->measurement);
    variant->measurement = measurement_start("collect", own);
    return variant->measurement ? PMX_OK : pmx->status();
}

void variant_free(struct variant *variant)
{
    measurement_free(variant->measurement);
    free(variant->failure);
    free(variant->output_file);
}

/* ---- Output --------------------------------------------------------------------------------- */

/* False where there is no file: the user chose a device, or the backend ran no program. */
static bool digest_file(const char *path, uint64_t *digest)
{
    AUTO_CLOSE int fd = is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    AUTO_FREE char *block = xmalloc(DIGEST_BLOCK_BYTES);
    ssize_t length = -1;
    while (fd >= 0 && (length = read(fd, block, DIGEST_BLOCK_BYTES)) > 0 && !pmx->cancelled())
        *digest = hash_bytes(block, (size_t)length, *digest);
    return length >= 0;
}

static void record_output(struct variant *variant)
{
    uint64_t digest = (uint64_t)pmx_number(variant_facts(variant), "app_exit_code", 0);
    variant->output_varies |= !digest_file(variant->output_file, &digest);
    if (variant->runs == 1)
        variant->warm_up_differs = digest != variant->digest;
    else if (variant->runs > 1)
        variant->output_varies |= digest != variant->digest;
    variant->digest = digest;
    variant->runs++;
}

/* A first run may say more, as it fills a cache. It only counts while there is no third. */
enum outputs compare_outputs(const struct variant variants[SIDES])
{
    for (enum side side = BASELINE; side < SIDES; side++) {
        const struct variant *each = &variants[side];
        if (!each->runs || each->failure || each->output_varies ||
            (each->runs == 2 && each->warm_up_differs))
            return OUTPUTS_UNKNOWN;
    }
    return variants[BASELINE].digest == variants[CANDIDATE].digest ? OUTPUTS_MATCH : OUTPUTS_DIFFER;
}

static void add_end_of_file(struct buf *text, const char *path)
{
    AUTO_CLOSE int fd = is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    lseek(fd, -OUTPUT_BYTES_SHOWN, SEEK_END); /* a shorter file is read from its start */
    read_fd(fd, text, OUTPUT_BYTES_SHOWN);
}

static char *last_words(const char *output_file, const pmx_value *facts)
{
    AUTO_BUF struct buf text = {0};
    if (output_file)
        add_end_of_file(&text, output_file);
    AUTO_FREE char *both = xasprintf("%s%s", buf_text(&text), pmx_text(facts, "output_tail", ""));
    const char *tail = trim(both);
    if (strlen(tail) > OUTPUT_BYTES_SHOWN)
        tail += strlen(tail) - OUTPUT_BYTES_SHOWN;
    return xasprintf("%s%s", *tail ? ". Its output ends:\n" : "", tail);
}

char *variant_last_words(const struct variant *variant)
{
    return last_words(variant->output_file, variant_facts(variant));
}

/* ---- Running -------------------------------------------------------------------------------- */

static int prepare(const pmx_value *params)
{
    if (!pmx_count(pmx_get(params, "prepare")))
        return PMX_OK;
    AUTO_VALUE pmx_value *own = pmx_new_map();
    AUTO_VALUE pmx_value *facts = pmx_new_map();
    value_pick(own, params, KEYS("working_dir", "env", "env_file", "full_env", "timeout_sec"));
    pmx_put_copy(own, "command", pmx_get(params, "prepare"));
    int status = prepare_launch("collect", own);
    if (!status)
        status = pmx->program_run(own, facts);
    AUTO_FREE char *failure = failure_of(facts);
    if (status || !failure || pmx->cancelled())
        return status;
    AUTO_FREE char *output = last_words(NULL, facts);
    return pmx->fail(pmx_flag(facts, "timed_out") ? PMX_TIMEOUT : PMX_INVALID_ARGUMENT,
                     "It must exit with 0 before every run, the first included. It gets no shell.",
                     "the command of `prepare` %s%s", failure, output);
}

int variant_run(struct variant *variant)
{
    int status = prepare(variant->params);
    if (!status && !pmx->cancelled())
        status = measurement_run(variant->measurement);
    if (status || pmx->cancelled())
        return status;
    if (measurement_failed(variant->measurement))
        variant->failure = failure_of(variant_facts(variant));
    else
        record_output(variant);
    return PMX_OK;
}
