// The pages in a real browser, against the real binary.

import assert from "node:assert/strict";
import { after, before, test, type TestContext } from "node:test";

import axe from "axe-core";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";

import { DESKTOP, launch, PHONE, signIn, THEMES } from "./browser.js";
import { type Demo, Install } from "./install.js";
import { crowd, HOSTILE, Team } from "./team.js";

const PATIENCE_MILLISECONDS = 120_000;

const install = new Install();
let browser: Browser;
let demo: Demo;
/** A second server on the demo's database, which shows nothing without a sign-in. */
let url: string;
let token: string;

before(async () => {
  [browser, demo] = await Promise.all([launch(), install.demo()]);
  url = await install.serve();
  token = install.token("_demo");
});

after(async () => {
  await browser?.close();
  await install.stop();
});

/** A page that fails its test on a console error, or on a request to another host. */
async function open(t: TestContext, options: BrowserContextOptions = {}): Promise<Page> {
  const page = await browser.newPage({ viewport: DESKTOP, locale: "en-GB", ...options });
  page.setDefaultTimeout(PATIENCE_MILLISECONDS);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    // The sign-in form comes with a 401, which Chromium logs.
    if (message.type() === "error" && !message.text().includes("status of 401")) faults.push(message.text());
  });
  page.on("request", (request) => {
    if (![url, demo.url].includes(new URL(request.url()).origin)) faults.push(request.url());
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

/** In both themes and at both widths: no serious finding, and no scrolling sideways. */
async function audit(page: Page): Promise<void> {
  await page.waitForLoadState();
  await page.evaluate(axe.source);
  for (const [viewport, colorScheme] of [[PHONE, THEMES[1]], [DESKTOP, THEMES[0]]] as const) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate<axe.AxeResults>("axe.run({ resultTypes: ['violations'] })");
    const serious = violations.filter((it) => it.impact === "serious" || it.impact === "critical");
    const findings = serious.map((it) => `${it.id}: ${it.nodes[0]?.html} ${it.nodes[0]?.failureSummary}`);
    assert.deepEqual(findings, [], `${page.url()} in ${colorScheme}`);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width, page.url());
  }
}

async function shows(page: Page, selector: string, expected: RegExp): Promise<void> {
  assert.match(await page.locator(selector).first().innerText(), expected);
}

async function follow(page: Page, name: string | RegExp): Promise<void> {
  await Promise.all([page.waitForEvent("load"), page.getByRole("link", { name }).first().click()]);
}

function fixture(name: string): string {
  return `/incidents/${demo.incidents.find((it) => it.fixture === name)?.id}`;
}

for (const [name, service, verdict, rollback, detail] of [
  ["A", "shop", /Likely cause\s+#412 Cap coupon/i, /Roll back to[^]*revert of #412 would conflict/i, /\+ +return Math\.min/],
  ["B", "orders-api", /Likely cause\s+#231 Bump/i, /Roll back to[^]*git revert/i, /\+ jsonwebtoken 9\.0\.0/],
  ["C", "billing", /Likely cause\s+#87 Prorate/i, /Roll back to[^]*revert of #87 would conflict/i, /proration\.py:8/],
  ["D", "tickets", /No change explains it/, /What to do\s+Check api\.payments[^]*If you roll back/i, /^Candidates/],
  ["E", "insights", /Likely cause\s+#5009 Show when/i, /Roll back to/i, /From GET \/api\/websites[^]*listWebsites[^]*summarize[^]*\+ +const \[last\]/],
  ["F", "media", /Proposed cause\s+acme\/infra#212 Right-size/i, /What to do[^]*Confirm/i, /limits\.memory[^]*- 1Gi\s+\+ 256Mi/],
] as const) {
  test(`fixture ${name} is found from the list, and its first screen on a phone has the answer`, async (t) => {
    const page = await open(t);
    await signIn(page, url, token);
    await page.getByLabel("Service").selectOption(service);
    await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: "Filter" }).click()]);
    await page.locator(".row-link").click();
    await page.waitForURL(url + fixture(name));
    await shows(page, "#verdict", verdict);
    await shows(page, "#rollback", rollback);
    await shows(page, "#candidates", detail);
    await audit(page);

    await page.setViewportSize(PHONE);
    const advice = await page.locator("#rollback :is(.headline, li)").first().boundingBox();
    assert.ok(advice && advice.y + advice.height < 660, "the first thing to do needs scrolling");
  });
}

test("an alert of fixture F has its outage's answer, and a link to #confirm survives the sign-in", async (t) => {
  const page = await open(t);
  await signIn(page, `${url}${fixture("F")}#confirm`, token);
  await shows(page, ":target", /acme\/infra#212[^]*cause add --tenant _demo --incident \S+ --sha [0-9a-f]{40}/);
  await shows(page, "#recovery", /Recovered after a revert/);

  await follow(page, /^KubeDeploymentReplicasMismatch/);
  await shows(page, "#lead", /4 incidents/);
  await shows(page, "#verdict", /acme\/infra#212/);
  await shows(page, "#lead-evidence", /- 1Gi\s+\+ 256Mi/);
  await audit(page);
  await page.setViewportSize(PHONE);
  const answer = await page.locator("#verdict .headline").boundingBox();
  assert.ok(answer && answer.y + answer.height < 660, "the answer needs scrolling");

  await page.goto(url + fixture("F").replace("incidents", "outages") + "/incidents");
  assert.equal(await page.locator(".members li").count(), 4);
  await audit(page);
});

test("links lead from an incident through the change graph to the sources, and out", async (t) => {
  const page = await open(t);
  await page.goto(url);
  await audit(page);
  await signIn(page, url + fixture("A"), token);
  for (const [link, expected] of [
    ["What it shipped", /What it shipped\s+5 changes/],
    [/#412/, /Medium risk[^]*discountFor[^]*POST \/api\/checkout/],
    [/^shop$/, /Incident\s+TypeError[^]*Deploy[^]*Pull request/],
    [/^Deploys$/, /Live[^]*Failed|Failed[^]*Live/],
    [/^Sources$/, /Sentry[^]*Receiving/],
    [/^Outages$/, /#412[^]*#231/],
  ] as const) {
    await follow(page, link);
    await shows(page, "main", expected);
    await audit(page);
  }
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Token").waitFor();
  assert.equal((await page.goto(url))?.status(), 401);
});

test("the keyboard opens a candidate, and copies the command and the Markdown", async (t) => {
  const page = await open(t, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.goto(demo.url + fixture("B"));
  const tabTo = async (selector: string) => {
    for (let presses = 0; !(await page.locator(`${selector}:focus`).count()); presses++) {
      assert.ok(presses < 50, `Tab does not reach ${selector}`);
      await page.keyboard.press("Tab");
    }
    await page.keyboard.press("Enter");
  };
  const copied = async (selector: string) => {
    await page.locator("#notice").evaluate((notice) => notice.replaceChildren());
    await tabTo(selector);
    await page.getByText("Copied").waitFor();
    return page.evaluate(() => navigator.clipboard.readText());
  };
  assert.match(await copied("#markdown"), /^# [^]*## 1\. #231/);
  assert.match(await copied("#copy-revert"), /^git revert [0-9a-f]{40}$/);
  await tabTo("details:not([open]) > summary");
  assert.equal(await page.locator("details[open]").count(), 2);
});

test("times are in the reader's zone, and with no script all is there in UTC", async (t) => {
  const plain = await open(t, { javaScriptEnabled: false, timezoneId: "Asia/Kolkata" });
  await signIn(plain, url + fixture("A"), token);
  await shows(plain, "#verdict", /#412/);
  await shows(plain, "#rollback", /Roll back to/i);
  await shows(plain, ".statements time", /^\d{4}-\d\d-\d\d \d\d:\d\d UTC$/);
  const at = Date.parse((await plain.locator(".statements time").first().getAttribute("datetime")) ?? "");
  await plain.locator("summary").nth(1).click();
  await shows(plain, "details:nth-of-type(2)", /#415[^]*FACT/);
  await follow(plain, "Copy as Markdown");
  await shows(plain, "body", /^# TypeError/);

  const scripted = await open(t, { timezoneId: "Asia/Kolkata" });
  await scripted.goto(demo.url + fixture("A"));
  const inKolkata = new Date(at + 330 * 60_000).toISOString().slice(11, 16);
  await shows(scripted, ".statements time", new RegExp(`${inKolkata}$`));
});

test("an open page follows the ranking, and keeps its folds and its focus", async (t) => {
  const team = new Team(install, url, "live");
  await team.deploy(4000);
  team.edit(3).commit("Far from the crash", 90);
  team.write("README.md", "Hello").commit("Only docs", 80);
  await team.deploy(25);
  const page = await open(t);
  await signIn(page, url, team.token);
  await shows(page, "main", /No outages yet/);
  await audit(page);
  await team.fail("cart.totals is undefined");
  await follow(page, "cart.totals is undefined");

  const docs = page.locator("details", { hasText: "Only docs" });
  await docs.locator("summary").click();
  team.edit(100).commit("Read the new totals", 20);
  await team.deploy(5);
  await team.send("change.recorded", 2, { id: "m", kind: "migration", title: "Drop carts.total" });
  await page.locator("#verdict .headline", { hasText: "Read the new totals" }).waitFor();
  await page.locator("#rollback .callout", { hasText: "Drop carts.total" }).waitFor();
  assert.ok((await page.locator("#history li").count()) > 1);
  assert.equal(await docs.and(page.locator("[open]")).locator("summary:focus").count(), 1);

  await team.send("incident.cause_confirmed", -30, { id: "1", none: true });
  await page.locator("#confirmed", { hasText: "no change caused it" }).waitFor();
  assert.equal(await page.locator("#revert").count(), 0);
  await audit(page);
});

test("200 candidates with long, hostile titles stay text, and the page stays small", async (t) => {
  const team = new Team(install, url, "crowd");
  const path = await crowd(team);
  const bytes = (await (await team.get(path)).arrayBuffer()).byteLength;
  assert.ok(bytes < 150_000, `${bytes} bytes`);

  // With the policy off, only the escaping stands between a title and the browser.
  const page = await open(t, { bypassCSP: true });
  await signIn(page, url + path, team.token);
  assert.ok((await page.locator("h1").innerText()).startsWith(HOSTILE));
  await page.locator("summary").last().click();
  await Promise.all([page.waitForEvent("load"), page.getByRole("link", { name: "Show its evidence" }).click()]);
  await shows(page, "details:last-of-type", /FACT/);

  for (const next of [path, `${path}/others`, "/", "/timeline"]) {
    await page.goto(url + next);
    await shows(page, "main", /<img src=x/);
    assert.equal(await page.locator("main :is(img, script, [href^=javascript])").count(), 0, next);
    assert.equal(await page.evaluate("window.hacked"), undefined);
    if (!next.endsWith("others")) await audit(page);
  }
  await follow(page, "Sources");
  await shows(page, "main", /deploy\.live[^]*data\.sha: expected a commit SHA or a git tag/);
  await audit(page);
});
