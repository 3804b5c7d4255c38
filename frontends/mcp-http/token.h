/* The secret that clients must show. Other users of the host can reach a loopback port too. */
#ifndef FRONTENDS_MCP_HTTP_TOKEN_H
#define FRONTENDS_MCP_HTTP_TOKEN_H

char *default_token_file(void); /* yours to free; NULL after a failure */
/* The token in that file, which is made if it is missing; yours to free. NULL after a failure. */
char *read_token(const char *path);

#endif
