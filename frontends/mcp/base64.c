#include "frontends/mcp/base64.h"

#include <string.h>

void buf_base64(struct buf *buf, const void *bytes, size_t length)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t done = 0; done < length; done += 3) {
        unsigned char in[3] = {0};
        size_t count = length - done < 3 ? length - done : 3;
        memcpy(in, (const char *)bytes + done, count);
        unsigned group = (unsigned)in[0] << 16 | (unsigned)in[1] << 8 | in[2];
        char out[4] = {'=', '=', '=', '='};
        for (size_t i = 0; i <= count; i++)
            out[i] = digits[group >> (18 - 6 * i) & 63];
        buf_add(buf, out, sizeof out);
    }
}
