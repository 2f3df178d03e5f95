// Drives the workflows with Mastra's own client, and prints what it saw as JSON.
//
//   node dist/mastra-client.js URL TOKEN INCIDENT_ID

import { setTimeout } from "node:timers/promises";

import { MastraClient } from "@mastra/client-js";

const [baseUrl, token, incidentId] = process.argv.slice(2);
if (!baseUrl || !token || !incidentId) throw new Error("see the top of mastra-client.ts for its arguments");

const client = new MastraClient({ baseUrl, headers: { authorization: `Bearer ${token}` } });
const input = { inputData: { incident_id: incidentId } };
const explain = client.getWorkflow("explain_incident");
const investigate = client.getWorkflow("investigate_incident");

const awaited = await explain.createRun({ runId: "from-mastra" });
const explained = await awaited.startAsync(input);

const polled = await investigate.createRun();
await polled.start(input);
let investigated = await investigate.runById(polled.runId);
while (investigated.status === "running") {
  await setTimeout(50);
  investigated = await investigate.runById(polled.runId);
}

// The client makes an `Error` of a run's error, which JSON would print without its message.
const errorsAsText = (_: string, value: unknown) =>
  value instanceof Error ? { ...value, message: value.message } : value;
const seen = {
  workflows: Object.keys(await client.listWorkflows()),
  steps: (await explain.details()).stepGraph,
  schemas: await explain.getSchema(),
  explained,
  repeated: await awaited.startAsync(input),
  investigated,
  runs: await explain.runs({ page: 0, perPage: 10 }),
  cancelled: await awaited.cancel().catch((error: unknown) => error),
};
console.log(JSON.stringify(seen, errorsAsText));
