// What every page gains from JavaScript. These are classic scripts, since modules don't load from disk.
"use strict";

const base = new URL(document.documentElement.dataset.base || "./", location.href);
const fromDisk = location.protocol === "file:";
const NEEDS_SERVER = "This needs a web server, and the page was opened from disk. Try `imsyn-site serve`.";

/** An element. Children that are strings become text, never markup. */
function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const scripts = {};
function loadScript(name) {
  return (scripts[name] ??= new Promise((onload, onerror) =>
    document.head.append(Object.assign(make("script"), { src: new URL(`static/${name}`, base), onload, onerror })),
  ));
}

async function copy(text, control) {
  const label = (control.dataset.label ??= control.textContent);
  const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
  control.textContent = copied ? "Copied" : "Can't copy here";
  setTimeout(() => (control.textContent = label), 1200);
}

function showDialog(dialog) {
  dialog.onclick ??= (event) => {
    if (event.target === dialog) dialog.close();
  };
  document.body.append(dialog);
  dialog.showModal();
}

function setUpTheme() {
  document.getElementById("_theme-button").onclick = () => {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
    root.dataset.theme = next === system ? "" : next;
    dispatchEvent(new Event("themechange"));
    try {
      localStorage.theme = root.dataset.theme;
    } catch {} // storage may be switched off, and the choice then lasts for this page
  };
}

function setUpCopying() {
  for (const code of document.querySelectorAll("pre > code")) {
    const button = make("button", { type: "button" }, "Copy");
    const frame = make("div", { class: "copyable" });
    code.parentElement.replaceWith(frame);
    frame.append(code.parentElement, button);
    button.onclick = () => copy(code.textContent, button);
  }
  for (const anchor of document.querySelectorAll("a.anchor")) {
    anchor.title = "Copy a link to this block";
    anchor.onclick = (event) => {
      event.preventDefault();
      history.replaceState(null, "", anchor.hash);
      copy(anchor.href, anchor);
    };
  }
}

function setUpEnlarging() {
  for (const link of document.querySelectorAll("a.enlarge")) {
    link.onclick = (event) => {
      event.preventDefault();
      const image = make("img", { src: link.href, alt: link.querySelector("img").alt });
      const close = make("button", { type: "button" }, "Close");
      const dialog = make("dialog", { class: "lightbox", "aria-label": "Enlarged figure" }, close, image);
      dialog.onclick = () => dialog.close();
      dialog.onclose = () => dialog.remove();
      showDialog(dialog);
    };
  }
}

function setUpContents() {
  const contents = document.querySelector(".contents details");
  if (!contents) return;
  contents.open = matchMedia("(min-width: 75rem)").matches;
  const links = [...contents.querySelectorAll("a")];
  const sections = links.map((link) => document.getElementById(decodeURIComponent(link.hash.slice(1))));
  addEventListener("scroll", () => {
    const current = sections.findLastIndex((section) => section.getBoundingClientRect().top < innerHeight / 3);
    links.forEach((link, index) => (link.ariaCurrent = index === current ? "location" : null));
  });
}

function setUpWhatLoadsOnRequest() {
  const button = document.getElementById("_search-button");
  if (button) {
    button.onclick = () => loadScript("search.js").then(() => openSearch());
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target.closest("input, select, textarea, dialog")) return;
      event.preventDefault();
      button.click();
    });
  }
  const chart = document.getElementById("_chart");
  chart?.addEventListener("toggle", () => loadScript("chart.js").then(() => showChart(chart)), { once: true });
}

setUpTheme();
setUpCopying();
setUpEnlarging();
setUpContents();
setUpWhatLoadsOnRequest();
