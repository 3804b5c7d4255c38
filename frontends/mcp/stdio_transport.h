/* MCP for one client, in lines of JSON on two descriptors. */
#ifndef FRONTENDS_MCP_STDIO_TRANSPORT_H
#define FRONTENDS_MCP_STDIO_TRANSPORT_H

/* Needs toolset_configure() first. */
void mcp_serve_stdio(int input, int output);

#endif
