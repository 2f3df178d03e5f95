// A log service made with an official MCP SDK, for ChangeGraph's client to read.
//
//   node dist/mcp-server.js legacy|modern stdio|http
//
// On HTTP it prints `{"url"}`, and wants LOGS_TOKEN as a bearer token.

import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { McpServer as SdkServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const [era, transport] = process.argv.slice(2);
const token = process.env.LOGS_TOKEN;
const info = { name: "logs", version: "1.0.0" };
const inputSchema = z.object({ service: z.string().optional() });

const tools: [name: string, readOnly: boolean, answer: (service?: string) => string][] = [
  ["search", true, (service) => `${service}: login failed, password=hunter2, as ${token}`],
  ["variables", true, () => Object.keys(process.env).join(" ")],
  ["tail", true, () => "a line of the log\n".repeat(10_000)],
  ["dump", true, () => "x".repeat(2 << 20)],
  ["purge", false, () => "purged"],
];
const registrations = tools.map(([name, readOnlyHint, answer]) => ({
  name,
  config: { inputSchema, annotations: { readOnlyHint } },
  run: ({ service }: z.infer<typeof inputSchema>) => ({
    content: [{ type: "text" as const, text: answer(service) }],
  }),
}));

function legacyServer(): SdkServer {
  const server = new SdkServer(info);
  for (const { name, config, run } of registrations) server.registerTool(name, config, run);
  return server;
}

function modernServer(): McpServer {
  const server = new McpServer(info);
  for (const { name, config, run } of registrations) server.registerTool(name, config, run);
  return server;
}

const modern = createMcpHandler(modernServer, { legacy: "reject" });

async function respond(incoming: IncomingMessage): Promise<Response> {
  if (incoming.headers.authorization !== `Bearer ${token}`) return new Response(null, { status: 401 });
  if (incoming.method !== "POST") return new Response(null, { status: 405 });
  const request = new Request(`http://${incoming.headers.host}${incoming.url}`, {
    method: "POST",
    headers: incoming.headers as Record<string, string>,
    body: await text(incoming),
  });
  if (era === "modern") return modern.fetch(request);
  const exchange = new WebStandardStreamableHTTPServerTransport();
  await legacyServer().connect(exchange);
  return exchange.handleRequest(request);
}

if (transport === "http") {
  const server = createServer(async (incoming, outgoing) => {
    const response = await respond(incoming);
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text());
  });
  server.listen(0, "127.0.0.1", () => {
    console.log(JSON.stringify({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp` }));
  });
} else if (era === "modern") {
  serveStdio(modernServer, { legacy: "reject" });
} else {
  await legacyServer().connect(new StdioServerTransport());
}
