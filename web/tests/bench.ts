// Times the incident page over loopback, one request at a time. Exits with 1 if a target is missed.

import assert from "node:assert/strict";

import { Install } from "./install.js";
import { crowd, Team } from "./team.js";

const WARM_UP = 20;
const REQUESTS = 200;
const MOST_BYTES = 150_000;
const MOST_MILLISECONDS = 50;

async function measure(name: string, url: string, headers: Record<string, string>, status = 200) {
  const times: number[] = [];
  let bytes = 0;
  for (let request = -WARM_UP; request < REQUESTS; request++) {
    const start = performance.now();
    const response = await fetch(url, { headers });
    bytes = (await response.arrayBuffer()).byteLength;
    if (request >= 0) times.push(performance.now() - start);
    assert.equal(response.status, status);
  }
  times.sort((a, b) => a - b);
  const percentile = (share: number) => times[Math.ceil(share * REQUESTS) - 1] ?? Infinity;
  const [median, slow] = [percentile(0.5), percentile(0.95)];
  console.log(`| ${name} | ${(bytes / 1000).toFixed(1)} | ${median.toFixed(1)} | ${slow.toFixed(1)} |`);
  if (bytes >= MOST_BYTES || slow > MOST_MILLISECONDS) process.exitCode = 1;
}

async function signIn(url: string, token: string) {
  const body = new URLSearchParams({ token });
  const response = await fetch(`${url}/sign-in`, { method: "POST", body, redirect: "manual" });
  return { cookie: response.headers.get("set-cookie")?.split(";")[0] ?? "" };
}

const install = new Install();
try {
  const { url, incidents } = await install.demo();
  const team = new Team(install, url, "crowd");
  const crowded = url + (await crowd(team));
  const [ofDemo, ofTeam] = [await signIn(url, install.token("_demo")), await signIn(url, team.token)];

  console.log("| Page | kB | Median ms | 95th percentile ms |\n| --- | --- | --- | --- |");
  for (const { fixture, id } of incidents) await measure(`Fixture ${fixture}`, `${url}/incidents/${id}`, ofDemo);
  await measure("200 candidates, very long titles", crowded, ofTeam);
  const revision = /data-revision="(\w+)"/.exec(await (await fetch(crowded, { headers: ofTeam })).text())?.[1];
  await measure("Its poll for news", crowded, { ...ofTeam, "if-none-match": `"${revision}"` }, 304);
} finally {
  await install.stop();
}
