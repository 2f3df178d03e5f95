// What a page gains from a script: local times, copying, and staying up to date.
// Every page reads well without it.

const POLL_MILLISECONDS = 5000;
const NOTICE_MILLISECONDS = 4000;
const FOCUSABLE = "a[href], button, summary, input, select";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));
let noticeTimer = 0;

/** @param {string} text @param {{ lasting?: boolean }} options */
function announce(text, { lasting = false } = {}) {
  clearTimeout(noticeTimer);
  if (notice.textContent !== text) notice.textContent = text;
  if (!lasting) noticeTimer = window.setTimeout(() => notice.replaceChildren(), NOTICE_MILLISECONDS);
}

// Times

const clock = /** @type {const} */ ({ month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
const thisYear = new Intl.DateTimeFormat(undefined, clock);
const otherYear = new Intl.DateTimeFormat(undefined, { ...clock, year: "numeric" });
const exact = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

/** `undefined` for what is better told by its date. @param {Date} at */
function ago(at) {
  const minutes = Math.floor((Date.now() - at.getTime()) / 60_000);
  if (minutes < -1 || minutes >= 48 * 60) return undefined;
  if (minutes < 1) return "just now";
  return minutes < 120 ? `${minutes} min ago` : `${Math.round(minutes / 60)} h ago`;
}

function showTimes() {
  for (const time of main.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    if (Number.isNaN(at.getTime())) continue;
    const format = at.getFullYear() === new Date().getFullYear() ? thisYear : otherYear;
    const text = ("ago" in time.dataset && ago(at)) || format.format(at);
    if (time.textContent !== text) time.textContent = text;
    time.title = exact.format(at);
  }
}

// Copying

/** @param {HTMLElement} control */
async function copy(control) {
  if (control instanceof HTMLAnchorElement) {
    const blob = fetch(control.href).then(async (response) => {
      if (!response.ok) throw new Error(response.statusText);
      return new Blob([await response.text()], { type: "text/plain" });
    });
    // Safari lets only the click itself write, so it is given the promise.
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
  } else {
    const source = /** @type {HTMLElement} */ (document.getElementById(control.dataset.copy ?? ""));
    getSelection()?.selectAllChildren(source);
    await navigator.clipboard.writeText(source.textContent ?? "");
    getSelection()?.removeAllRanges();
  }
}

main.addEventListener("click", async (event) => {
  const control = event.target instanceof Element && event.target.closest("[data-copy]");
  if (!(control instanceof HTMLElement) || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  try {
    await copy(control);
    announce("Copied");
  } catch {
    // There is no clipboard over plain HTTP.
    if (control instanceof HTMLAnchorElement) location.assign(control.href);
    else announce("Selected. Copy it with your keyboard or menu.");
  }
});

// Staying up to date

/** Returns a function that puts the focus back on the same control in new content. */
function rememberFocus() {
  const focused = document.activeElement;
  const holder = focused?.closest("[id]");
  if (!focused || !holder || !main.contains(focused)) return () => {};
  const index = [...holder.querySelectorAll(FOCUSABLE)].indexOf(focused);
  const href = focused.getAttribute("href");
  return () => {
    const again = document.getElementById(holder.id) ?? main;
    const controls = [...again.querySelectorAll(FOCUSABLE)];
    const isSame = (/** @type {Element | undefined} */ it) => it?.getAttribute("href") === href;
    const target = index < 0 ? again : [controls[index], ...controls].find(isSame);
    (target instanceof HTMLElement ? target : main).focus({ preventScroll: true });
  };
}

/** @param {HTMLElement} fresh */
function replaceContent(fresh) {
  const restoreFocus = rememberFocus();
  const verdict = () => document.getElementById("verdict")?.querySelector(".headline")?.textContent;
  const before = verdict();
  const wasOpen = new Map([...main.querySelectorAll("details")].map((it) => [it.id, it.open]));
  for (const fold of fresh.querySelectorAll("details")) fold.open = wasOpen.get(fold.id) ?? fold.open;
  // What was typed into a form stays.
  for (const form of main.querySelectorAll("[data-keep]")) fresh.querySelector(`#${form.id}`)?.replaceWith(form);
  main.replaceChildren(...fresh.childNodes);
  main.dataset.revision = fresh.dataset.revision;
  showTimes();
  restoreFocus();
  if (verdict() !== before) announce(`The ranking changed: ${verdict()}`);
}

let isStale = false;

async function refresh() {
  // An update would drop what the reader has selected to copy.
  if (document.hidden || getSelection()?.isCollapsed === false) return;
  const response = await fetch(location.href, {
    headers: { "If-None-Match": `"${main.dataset.revision}"` },
    signal: AbortSignal.timeout(4 * POLL_MILLISECONDS),
  }).catch(() => undefined);
  const isCurrent = response?.status === 304;
  const html = response?.ok ? await response.text().catch(() => "") : "";
  const fresh = html ? new DOMParser().parseFromString(html, "text/html").querySelector("main") : null;

  if (isStale && (isCurrent || fresh)) announce("Up to date again");
  isStale = !isCurrent && !fresh;
  if (fresh) replaceContent(fresh);
  else if (response?.status === 401) announce("Signed out. Reload to sign in again.", { lasting: true });
  else if (isStale) announce("This page may be out of date. Trying again…", { lasting: true });
}

async function keepCurrent() {
  showTimes();
  if (main.dataset.revision) await refresh();
  setTimeout(keepCurrent, POLL_MILLISECONDS);
}

/** @type {HTMLElement} */ (document.getElementById("zone")).textContent = exact.resolvedOptions().timeZone;
// A link's anchor never reaches the server, so the sign-in form has to carry it.
const next = main.querySelector("input[name=next]");
if (next instanceof HTMLInputElement && !next.value.includes("#")) next.value += location.hash;
showTimes();
setTimeout(keepCurrent, POLL_MILLISECONDS);
