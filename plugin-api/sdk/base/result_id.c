#include <profmux/sdk/result_id.h>

#include <stdint.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

/* An id is 45 bits of time and 15 of chance, in base 32, so that ids sort by time. */
#define DIGITS "0123456789abcdefghjkmnpqrstvwxyz"
#define ID_EPOCH 1704067200 /* 2024-01-01 */
#define TICKS_PER_SEC 10000
#define CHANCE_BITS 15

void new_result_id(char id[ID_SIZE])
{
    static int64_t last;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t ticks = ((int64_t)now.tv_sec - ID_EPOCH) * TICKS_PER_SEC +
                    now.tv_nsec / (1000000000 / TICKS_PER_SEC);
    last = ticks > last ? ticks : last + 1;
    uint16_t chance;
    if (getrandom(&chance, sizeof chance, GRND_NONBLOCK) < 0)
        chance = (uint16_t)(getpid() ^ now.tv_nsec);
    uint64_t bits = (uint64_t)last << CHANCE_BITS | chance >> 1;
    id[ID_SIZE - 1] = '\0';
    for (int i = ID_SIZE - 2; i >= 0; i--, bits /= 32)
        id[i] = DIGITS[bits % 32];
}

bool is_result_id(const char *text)
{
    return strspn(text, DIGITS) == ID_SIZE - 1 && !text[ID_SIZE - 1];
}

double id_time(const char *id)
{
    static const char digits[] = DIGITS;
    uint64_t bits = 0;
    for (; *id; id++)
        bits = bits * 32 + (uint64_t)(strchr(digits, *id) - digits);
    return ID_EPOCH + (double)(bits >> CHANCE_BITS) / TICKS_PER_SEC;
}
