// On hover or focus: the block that a reference leads to, or the trials behind a live number.
"use strict";

{
  const PREVIEWED = "a.ref, .note a, .cite a, .live[tabindex]";
  const pages = new Map();
  let popover, owner, timer;

  async function pageAt(link) {
    const address = link.href.split("#")[0];
    if (address === location.href.split("#")[0]) return document;
    if (fromDisk) return null;
    if (!pages.has(address)) {
      const text = fetch(address).then((response) => (response.ok ? response.text() : ""), () => "");
      pages.set(address, text.then((html) => new DOMParser().parseFromString(html, "text/html")));
    }
    return pages.get(address);
  }

  async function excerptFor(link) {
    const page = await pageAt(link);
    const id = decodeURIComponent(link.hash.slice(1));
    const parts = id ? [page?.getElementById(id)] : ["h1", ".facts", "article .prose"].map((s) => page?.querySelector(s));
    const copies = parts.filter(Boolean).map((part) => part.cloneNode(true));
    const excerpt = page?.createElement("div");
    if (!copies.length) return null;
    excerpt.append(...copies.flatMap((part) => (part.matches("li") ? [make("p", {}, ...part.childNodes)] : [part])));
    // It is only to be read: nothing in it may be followed, loaded, or clash with this page's ids.
    for (const extra of excerpt.querySelectorAll(".block .block, details, .about a, img, button, .note")) extra.remove();
    for (const element of excerpt.querySelectorAll("*")) {
      for (const name of ["id", "href", "tabindex", "title"]) element.removeAttribute(name);
    }
    return excerpt;
  }

  async function show(target) {
    const isNumber = target.matches(".live");
    const content = isNumber ? target.dataset.sources : await excerptFor(target);
    if (!content || owner !== target) return;
    const kind = isNumber ? "popover sources" : "popover";
    popover = make("div", { id: "_popover", class: kind, role: "tooltip", tabindex: 0 }, content);
    document.body.append(popover);
    target.setAttribute("aria-describedby", popover.id);
    const box = target.getBoundingClientRect();
    const above = box.bottom + popover.offsetHeight > innerHeight && box.top > popover.offsetHeight;
    const left = Math.min(box.left, document.documentElement.clientWidth - popover.offsetWidth - 8);
    popover.style.left = `${scrollX + Math.max(left, 8)}px`;
    popover.style.top = `${scrollY + (above ? box.top - popover.offsetHeight - 6 : box.bottom + 6)}px`;
  }

  function attendTo(target) {
    owner?.removeAttribute("aria-describedby");
    popover?.remove();
    [owner, popover] = [target, null];
    if (target) show(target);
  }

  function follow(event) {
    clearTimeout(timer);
    const target = event.target.closest(PREVIEWED);
    if (event.target.closest(".popover") || target === owner) return;
    timer = setTimeout(attendTo, event.type === "focusin" ? 0 : 200, target);
  }

  for (const number of document.querySelectorAll(".live[title]")) {
    number.dataset.sources = number.title; // the title is for readers without JavaScript
    number.removeAttribute("title");
  }
  document.body.addEventListener("mouseover", follow);
  document.body.addEventListener("focusin", follow);
  addEventListener("keydown", (event) => event.key === "Escape" && attendTo(null));
}
