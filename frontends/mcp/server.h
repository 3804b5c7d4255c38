/* The Model Context Protocol, in both eras: with a handshake, and with a version per request. */
#ifndef FRONTENDS_MCP_SERVER_H
#define FRONTENDS_MCP_SERVER_H

/* Needs toolset_configure() first. */
void mcp_serve(int input, int output);

#endif
