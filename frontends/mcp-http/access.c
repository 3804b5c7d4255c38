#include "frontends/mcp-http/access.h"

#include <profmux/sdk/values.h>

#include <string.h>

/* What follows `prefix`, in any case; or NULL. */
static const char *after(const char *text, const char *prefix)
{
    return text && !strncasecmp(text, prefix, strlen(prefix)) ? text + strlen(prefix) : NULL;
}

static bool names_loopback(const char *authority)
{
    for (const char *const *name = KEYS("127.0.0.1", "localhost", "[::1]"); *name; name++) {
        const char *rest = after(authority, *name), *port = after(rest, ":");
        if (same(rest, "") || (port && !port[strspn(port, "0123456789")]))
            return true;
    }
    return false;
}

bool is_from_loopback(const char *host, const char *origin)
{
    return names_loopback(host) && (!origin || names_loopback(after(origin, "http://")) ||
                                    names_loopback(after(origin, "https://")));
}

/* It takes the same time wherever the two differ. */
bool shows_token(const char *authorization, const char *token)
{
    const char *shown = after(authorization, "Bearer ");
    if (!shown || strlen(shown) != strlen(token))
        return false;
    volatile unsigned char difference = 0;
    for (size_t i = 0; token[i]; i++)
        difference |= (unsigned char)(shown[i] ^ token[i]);
    return !difference;
}
