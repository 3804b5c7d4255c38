// node client.mjs PACKAGE NEGOTIATION PROFMUX BACKEND PROGRAM...
// Drives profmux with an official client, and prints what it saw as JSON.
import assert from "node:assert/strict";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";

const [kind, negotiation, profmux, backend, ...command] = process.argv.slice(2);
const old = kind === "sdk";
const { Client } = await import(
  old ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StdioClientTransport } = await import(
  old ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio");

const mode = negotiation === "auto" ? "auto" : { pin: negotiation };
const client = new Client({ name: "profmux-test", version: "1" },
  negotiation === "legacy" ? {} : { versionNegotiation: { mode } });
const faults = [];
client.onerror = (error) => faults.push(String(error));
await client.connect(new StdioClientTransport({ command: profmux, args: ["mcp"], env: process.env }));

const { tools } = await client.listTools();
const validators = new AjvJsonSchemaValidator();

function send(operation, args, options = {}) {
  const params = { name: `uprof_${operation}`, arguments: args };
  options.timeout = 180_000;
  return old ? client.callTool(params, undefined, options) : client.callTool(params, options);
}

// The clients validate too, but only as long as they choose to.
async function call(operation, args, options) {
  const result = await send(operation, args, options);
  assert.ok(!result.isError, result.content[0].text);
  const { outputSchema } = tools.find((tool) => tool.name === `uprof_${operation}`);
  const verdict = validators.getValidator(outputSchema)(result.structuredContent);
  assert.ok(verdict.valid, verdict.errorMessage);
  assert.deepEqual(Object.keys(JSON.parse(result.content[0].text)), Object.keys(result.structuredContent));
  return result.structuredContent;
}

const seen = { era: old ? "legacy" : client.getProtocolEra(), tools: tools.map((tool) => tool.name) };
seen.check = await call("check", { backend });
seen.collect = await call("collect", { backend, command });
const { result_id } = seen.collect;
seen.hotspots = await call("report_hotspots", { result_id });
seen.summary = await call("report_summary", { result_id });
seen.compare = await call("compare", { baseline_id: result_id, candidate_id: result_id });
seen.error = await send("report_summary", { result_id: "nothing" });

const { resources } = await client.listResources();
seen.resource = JSON.parse((await client.readResource({ uri: resources[0].uri })).contents[0].text);
seen.templates = (await client.listResourceTemplates()).resourceTemplates.length;
seen.prompts = [];
for (const { name } of (await client.listPrompts()).prompts)
  seen.prompts.push((await client.getPrompt({ name, arguments: { command: "./app" } })).messages.length);
seen.faults = [...faults];

// Cancelled at its first progress. The next collection gets its turn only if that worked.
const stop = new AbortController();
await assert.rejects(send("collect", { backend, command: ["sleep", "600"] },
  { signal: stop.signal, onprogress: () => stop.abort() }));
seen.progressed = stop.signal.aborted;
seen.after = await call("collect", { backend, command: ["true"] });

await client.close();
console.log(JSON.stringify(seen));
