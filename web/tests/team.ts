// A tenant with a real git repository, which tells of its deploys and incidents by events.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import type { Install } from "./install.js";

const SECRET = "a webhook secret";
/** Only a bound on hanging. */
const PATIENCE_MILLISECONDS = 180_000;
const CART = "src/cart.js";
const FUNCTIONS = 200;

export const HOSTILE = `<img src=x onerror="window.hacked=1"></title></text></svg><script>window.hacked=1</script>`;

/** Times are minutes before the incident's onset. */
export class Team {
  readonly token: string;
  readonly #repo: string;
  readonly #webhook: string;
  readonly #onset = Date.now() - 3_600_000;

  constructor(
    install: Install,
    readonly url: string,
    slug: string,
  ) {
    this.#repo = join(install.dir, slug);
    const steps = Array.from({ length: FUNCTIONS }, (_, n) => `export function step${n}(cart) { return cart.v${n}; }\n`);
    this.write(CART, steps.join(""));
    this.#git(0, "init", "--quiet", "--initial-branch=main");
    this.commit("Start", 5000);

    const operate = <T>(args: string[], input?: string) => install.run<T>([...args, "--tenant", slug], input);
    install.run(["tenant", "add", slug]);
    this.token = install.token(slug);
    const connect = ["connection", "add", "--provider", "events", "--secret-stdin"];
    this.#webhook = url + operate<{ webhook_path: string }>(connect, SECRET).webhook_path;
    operate(["repo", "add", "--name", "acme/shop", "--url", `file://${this.#repo}`]);
  }

  write(path: string, text: string): this {
    mkdirSync(dirname(join(this.#repo, path)), { recursive: true });
    writeFileSync(join(this.#repo, path), text);
    return this;
  }

  /** Edits the function on that line of the file that crashes. */
  edit(line: number, remark = ""): this {
    const [text, n] = [readFileSync(join(this.#repo, CART), "utf8"), line - 1];
    return this.write(CART, text.replace(`cart.v${n};`, `cart.totals.v${n} ?? ${JSON.stringify(remark)};`));
  }

  commit(title: string, before: number): string {
    this.#git(before, "add", "--all");
    this.#git(before, "commit", "--quiet", "--message", title);
    return this.#git(before, "rev-parse", "HEAD");
  }

  deploy(before: number, url?: string): Promise<void> {
    return this.send("deploy.live", before, { sha: this.#git(0, "rev-parse", "HEAD"), url });
  }

  /** A crash on line 100. Returns the path of its page, once it is ranked. */
  async fail(title: string, url?: string): Promise<string> {
    const callers = Array.from({ length: 40 }, (_, n) => `    at step${n * 5} (/app/${CART}:${n * 5 + 1}:3)`);
    const trace = [`TypeError: ${title}`, `    at step99 (/app/${CART}:100:3)`, ...callers].join("\n");
    await this.send("incident.opened", 0, { id: "1", title, trace, url });
    await this.settle();
    const { items } = await this.#api<{ items: { id: string }[] }>("incidents");
    return `/incidents/${items[0]?.id}`;
  }

  async send(type: string, before: number, data: object): Promise<void> {
    const body = JSON.stringify({
      type,
      timestamp: this.#time(before),
      data: { service: "web", environment: "production", ...data },
    });
    const [id, now] = [randomUUID(), Math.floor(Date.now() / 1000)];
    const signature = createHmac("sha256", SECRET).update(`${id}.${now}.${body}`).digest("base64");
    const headers = { "webhook-id": id, "webhook-timestamp": `${now}`, "webhook-signature": `v1,${signature}` };
    assert.equal((await fetch(this.#webhook, { method: "POST", headers, body })).status, 202);
  }

  get(path: string): Promise<Response> {
    return fetch(this.url + path, { headers: { authorization: `Bearer ${this.token}` } });
  }

  async settle(): Promise<void> {
    const deadline = Date.now() + PATIENCE_MILLISECONDS;
    while ((await this.#api<{ pending: number }>("status")).pending > 0) {
      assert.ok(Date.now() < deadline, "gave up waiting for the ranking");
      await sleep(100);
    }
  }

  async #api<T>(path: string): Promise<T> {
    return (await this.get(`/api/v1/${path}`)).json();
  }

  #time(before: number): string {
    return new Date(this.#onset - before * 60_000).toISOString();
  }

  #git(before: number, ...args: string[]): string {
    const date = this.#time(before);
    const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
    const settings = ["user.name=team", "user.email=team@example.com", "maintenance.auto=false"];
    const options = settings.flatMap((setting) => ["-c", setting]);
    return execFileSync("git", [...options, ...args], { cwd: this.#repo, env, encoding: "utf8" }).trim();
  }
}

/** An incident with 200 candidates that all touch the stack, and very long, hostile text throughout. */
export async function crowd(team: Team): Promise<string> {
  const long = `${HOSTILE} ${"Unbroken".repeat(30)} ${"Ünïcödé 日本語 & \"quotes\" ".repeat(80)}`;
  await team.deploy(4000, "javascript:window.hacked=1");
  team.write(".github/CODEOWNERS", "src/ @acme/checkout @acme/platform\n");
  team.write("db/migrations/0042_split_totals.sql", "ALTER TABLE carts DROP total;\n");
  for (let line = 1; line <= FUNCTIONS; line++) {
    team.edit(line, long.slice(0, 300)).commit(`Change ${line} ${long} (#${line})`, 1300 - line * 6);
  }
  await team.deploy(12, "javascript:window.hacked=1");
  for (let n = 1; n <= 10; n++) {
    await team.send("change.recorded", n * n * 9, { id: `flag-${n}`, kind: "flag", title: `Flag ${n} ${long}` });
  }
  await team.send("deploy.live", 0, { sha: HOSTILE });
  return team.fail(long, "javascript:window.hacked=1");
}

/** An alert and then a crash, during a rollout that then fails. */
export async function stuckRollout(team: Team): Promise<string> {
  await team.deploy(4000);
  const sha = team.edit(100).commit("Read the new totals (#7)", 40);
  await team.send("deploy.started", 8, { sha });
  await team.send("change.recorded", 4, { id: "banner", kind: "flag", title: "banner on" });
  await team.send("incident.opened", 2, { id: "2", title: "More than 5% of requests fail" });
  await team.send("deploy.failed", -6, { sha });
  return team.fail("cart.totals is undefined");
}
