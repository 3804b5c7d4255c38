// A minimal server on the official SDK, for the benchmark to compare with.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "peer", version: "1" });
server.registerTool("check", { description: "Answers ok." },
  async () => ({ content: [{ type: "text", text: "ok" }] }));
await server.connect(new StdioServerTransport());
