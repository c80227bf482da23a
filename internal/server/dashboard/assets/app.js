// Asks the server for the view that the address names, again and again, and
// keeps the key. The server writes all of the HTML.

import { administer } from "./admin.js";

const element = (id) => document.getElementById(id);
const view = element("view");
const keyed = "keyed" in document.body.dataset;
const keyName = "ballast-key";

let timer;
let pending; // the AbortController of the request under way
let paused = false;
let shown; // when the view last came
let trouble = ""; // why it has not come since

// call is fetch with the key, and a limit to the wait.
function call(address, { headers = {}, signal, ...options }) {
  const key = sessionStorage.getItem(keyName);
  if (key !== null) headers.Authorization = `Bearer ${asBytes(key)}`;
  return fetch(address, { ...options, headers, signal: AbortSignal.any([AbortSignal.timeout(15000), signal].filter(Boolean)) });
}

async function refresh() {
  clearTimeout(timer);
  pending?.abort();
  const key = sessionStorage.getItem(keyName);
  if (keyed && key === null) return askForKey("");

  const { signal } = (pending = new AbortController());
  const started = performance.now();
  try {
    const response = await call(viewAddress(), { signal });
    if (response.ok) {
      show(await response.text(), key !== null);
      trouble = "";
    } else {
      const { code, detail } = await response.json();
      if (code === "unauthorized") return askForKey(key === null ? "" : "That is not one of this server’s keys.");
      if (code === "forbidden") return askForKey("That key has another job, and may not read.");
      trouble = code === "unavailable" ? "The database is not answering." : `The server says: ${detail}.`;
    }
  } catch {
    if (signal.aborted) return;
    trouble = "The server is not answering.";
  }
  report();
  // A slow server is asked less often.
  const wait = Math.min(Math.max(1000, 20 * (performance.now() - started)), 5000);
  if (!paused && !document.hidden) timer = setTimeout(refresh, wait);
}

function viewAddress() {
  const query = new URLSearchParams(location.search);
  query.set("width", element("ruler").clientWidth);
  query.set("zone", -new Date().getTimezoneOffset());
  query.set("base", new URL(".", location.origin + location.pathname).href);
  return `dashboard/view?${query}`;
}

// A header holds bytes, and the server's key is UTF-8.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

// report says why the view is not current, if it is not, and how old it is.
function report() {
  const words = [trouble, paused && "Paused."].filter(Boolean);
  if (words.length && shown) words.push(`This page is as of ${shown.toLocaleString([], { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" })}.`);
  if (trouble && !paused) words.push("It keeps trying.");
  const banner = element("trouble");
  if (banner.textContent !== words.join(" ")) banner.textContent = words.join(" "); // or it is read out again
  banner.classList.toggle("calm", !trouble);
  banner.hidden = !words.length;
}

function show(html, signedIn) {
  if (view.querySelector("dialog[open]")) return; // what is to be confirmed must stand still
  shown = new Date();
  const template = document.createElement("template");
  template.innerHTML = html;
  patch(view, template.content);
  if (!element("sign-in").hidden) view.focus({ preventScroll: true });
  element("sign-in").hidden = true;
  element("pause").hidden = false;
  element("sign-out").hidden = !signedIn;
  document.title = `${view.querySelector("h1").textContent} · Ballast`;
}

// patch makes the children of a node equal to those of a model. It keeps the
// nodes that it can, and with them the focus, the selection and what is open.
function patch(node, model) {
  const wanted = [...model.childNodes].filter((child) => child.id || !isGap(child));
  const ids = new Set(wanted.map((child) => child.id));
  for (const child of [...node.childNodes]) if (child.id && !ids.has(child.id)) child.remove();
  let old = node.firstChild;
  for (const child of wanted) {
    if (old?.nodeName !== child.nodeName || old.id !== child.id) {
      node.insertBefore(child, old);
      dropGaps(child);
      continue;
    }
    if (old.nodeType === Node.ELEMENT_NODE) {
      copyAttributes(old, child);
      patch(old, child);
    } else if (old.nodeValue !== child.nodeValue) {
      old.nodeValue = child.nodeValue;
    }
    old = old.nextSibling;
  }
  while (old) {
    const next = old.nextSibling;
    old.remove();
    old = next;
  }
}

// A gap is the indentation between tags, which would only put lists out of step.
const isGap = (node) =>
  node.nodeType === Node.TEXT_NODE && /^\s*\n\s*$/.test(node.nodeValue) && node.parentNode.nodeName !== "PRE";

function dropGaps(node) {
  for (const child of [...node.childNodes]) isGap(child) ? child.remove() : dropGaps(child);
}

function copyAttributes(node, model) {
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !model.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
}

function askForKey(refusal) {
  clearTimeout(timer);
  pending?.abort();
  sessionStorage.removeItem(keyName);
  view.replaceChildren();
  [shown, trouble] = [undefined, ""];
  setPaused(false);
  document.title = "Sign in · Ballast";
  element("pause").hidden = element("sign-out").hidden = true;
  element("sign-in").hidden = false;
  element("refusal").textContent = refusal;
  element("key").focus();
}

element("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem(keyName, element("key").value.trim());
  element("key").value = "";
  refresh();
});

element("sign-out").addEventListener("click", () => askForKey(""));

function setPaused(state) {
  paused = state;
  element("pause").textContent = paused ? "Resume" : "Pause";
  report();
}

element("pause").addEventListener("click", () => {
  setPaused(!paused);
  clearTimeout(timer);
  pending?.abort();
  if (!paused) refresh();
});

// Links within the dashboard change the view without loading the page again.
document.addEventListener("click", async (event) => {
  const link = event.target.closest('a[href^="?"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  await refresh();
  if (!link.isConnected) {
    view.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
});

administer(view, call, (created) => {
  if (created) history.pushState(null, "", `?${new URLSearchParams({ bandit: created })}`);
  refresh();
});

addEventListener("popstate", () => {
  view.querySelector("dialog[open]")?.close();
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || paused || refresh());
refresh();
