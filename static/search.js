// The search dialog. Pagefind finds pages; each result here is the block within one.
"use strict";

const openSearch = (() => {
  const PAGES_AT_ONCE = 8;
  const input = make("input", { type: "search", "aria-label": "Search the notebook", placeholder: "Search the notebook" });
  const close = make("button", { type: "button" }, "Close");
  const status = make("p", { class: "aside", role: "status" }, fromDisk ? NEEDS_SERVER : "");
  const list = make("ol");
  const more = make("button", { type: "button", hidden: "" }, "More results");
  const form = make("form", { role: "search" }, input, close);
  const dialog = make("dialog", { class: "search", "aria-label": "Search" }, form, status, list, more);
  const engine = fromDisk ? null : loadEngine();
  let waiting = [];

  async function loadEngine() {
    const [first, ...rest] = await (await fetch(new URL("pagefind/parts.json", base))).json();
    const pagefind = await import(new URL(`${first}pagefind.js`, base));
    await pagefind.options({ basePath: new URL(first, base).pathname });
    await Promise.all(rest.map((part) => pagefind.mergeIndex(new URL(part, base).pathname)));
    return pagefind;
  }

  // Chinese and Japanese are indexed with a space around each character.
  const unspaced = /[\u3040-\u30ff\p{Script=Han}]/gu;
  const closedUp = (text) => text.replace(/(?<=[\u3001-\u30ff\uff00-\uffef\p{Script=Han}]) /gu, "");

  /** The words around the first match, as text. Pagefind's own excerpt is markup. */
  function excerpt(words, section, matches) {
    const start = Math.max(section.start, (matches[0] ?? 0) - 8);
    const end = Math.min(section.end, start + 28);
    const shown = words.slice(start, end).map((word, i) => (matches.includes(start + i) ? make("mark", {}, word) : word));
    return [start > section.start ? "… " : "", ...shown.flatMap((word, i) => [word, closedUp(`${words[start + i]} `).endsWith(" ") ? " " : ""]), end < section.end ? "…" : ""];
  }

  function hitsIn(page) {
    const words = page.content.split(page.content.includes("\u200b") ? "\u200b" : /\s+/);
    const sections = page.anchors.map((anchor, index) => {
      const end = page.anchors[index + 1]?.location ?? words.length;
      const matches = page.locations.filter((at) => at >= anchor.location && at < end).sort((a, b) => a - b);
      const start = Math.min(anchor.location + anchor.text.split(/\s+/).length, end);
      const variety = new Set(matches.map((at) => words[at].toLowerCase().slice(0, 4))).size;
      return { anchor, start, end, matches, score: variety * 100 + matches.length };
    });
    return sections
      .filter((section) => section.matches.length)
      .sort((a, b) => b.score - a.score)
      .slice(0, 3)
      .map((section) => {
        const [by, kind, id] = section.anchor.id.split("/");
        const href = new URL(page.meta.url + (id ? `#${id}` : ""), base);
        const where = make("small", {}, kind && `${kind} in `, make("span", { "data-by": page.meta.by }, page.meta.title));
        const title = make("strong", {}, make("span", { "data-by": by }, closedUp(section.anchor.text)));
        const text = make("p", { "data-by": by }, ...excerpt(words, section, section.matches));
        return make("li", {}, make("a", { href }, id ? where : "", title, text));
      });
  }

  async function showMore(results, replace) {
    const pages = await Promise.all(results.splice(0, PAGES_AT_ONCE).map((result) => result.data()));
    if (results !== waiting) return; // the reader has typed on
    list[replace ? "replaceChildren" : "append"](...pages.flatMap(hitsIn));
    more.hidden = !results.length;
  }

  async function search() {
    const query = input.value.trim();
    const found = await (await engine).debouncedSearch(query.replace(unspaced, " $& ").trim(), {}, 80);
    if (!found) return;
    const count = found.results.length;
    await showMore((waiting = found.results), true);
    status.textContent = query && `${count || "No"} ${count === 1 ? "page matches" : "pages match"}.`;
  }

  input.disabled = fromDisk;
  input.oninput = () => search().catch(() => (status.textContent = "The search index could not be loaded."));
  more.onclick = () => showMore(waiting);
  close.onclick = list.onclick = () => dialog.close();
  form.onsubmit = (event) => (event.preventDefault(), list.querySelector("a")?.click());
  dialog.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [input, ...list.querySelectorAll("a")];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  };
  return () => (showDialog(dialog), input.select());
})();
