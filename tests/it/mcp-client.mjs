// Starts the MCP server that the arguments name, through the official client, and prints its tools.
// Then it makes one call for each line of input, and prints `[result, number of progress reports]`.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "tests", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

const { tools } = await client.listTools();
console.log(JSON.stringify(tools));

for await (const line of createInterface({ input: process.stdin })) {
  let progressReports = 0;
  const options = { timeout: 300_000, onprogress: () => progressReports++ };
  const result = await client.callTool(JSON.parse(line), options).catch(({ code }) => ({ code }));
  console.log(JSON.stringify([result, progressReports]));
}
await client.close();
