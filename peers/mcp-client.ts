// Makes calls with an official MCP client, and prints the tools and the answers as JSON.
//
//   node dist/mcp-client.js sdk|legacy|modern CALLS URL
//   node dist/mcp-client.js sdk|legacy|modern CALLS PROGRAM [ARG...]
//
// `sdk` is @modelcontextprotocol/sdk. The other two are @modelcontextprotocol/client, in either era.
// CALLS is a JSON list of `{name, arguments}`. The token is in CHANGEGRAPH_MCP_TOKEN.

import { deepStrictEqual } from "node:assert";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as SdkClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as SdkStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as SdkHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

type Call = { name: string; arguments: Record<string, unknown> };

const [kind, calls, target, ...args] = process.argv.slice(2);
if (!kind || !calls || !target) throw new Error("see the top of mcp-client.ts for its arguments");

const url = target.startsWith("http://") ? new URL(target) : undefined;
const headers = { authorization: `Bearer ${process.env.CHANGEGRAPH_MCP_TOKEN}` };
const http = { requestInit: { headers } };
const stdio = { command: target, args, env: process.env as Record<string, string> };
const info = { name: "peer", version: "1.0.0" };

async function connect(): Promise<Client | SdkClient> {
  if (kind === "sdk") {
    const client = new SdkClient(info);
    await client.connect(url ? new SdkHttp(url, http) : new SdkStdio(stdio));
    return client;
  }
  const pinned = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
  const client = new Client(info, kind === "modern" ? pinned : {});
  await client.connect(url ? new StreamableHTTPClientTransport(url, http) : new StdioClientTransport(stdio));
  return client;
}

const client = await connect();
const { tools } = await client.listTools();
const answers = [];
for (const call of JSON.parse(calls) as Call[]) {
  const { content, structuredContent, isError } = await client.callTool(call);
  const [{ text }] = content as [{ text: string }];
  if (!isError) deepStrictEqual(structuredContent, JSON.parse(text));
  answers.push({ isError, text });
}
await client.close();
console.log(JSON.stringify({ tools, answers }));
