#ifndef FRONTENDS_MCP_BASE64_H
#define FRONTENDS_MCP_BASE64_H

#include <profmux/sdk/buf.h>

void buf_base64(struct buf *buf, const void *bytes, size_t length);

#endif
