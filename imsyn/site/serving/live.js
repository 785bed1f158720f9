// Added to each page by `serve`: reloads it after a save, and shows the notebook's problems over it.
(async (version) => {
  const panel = Object.assign(document.createElement("details"), { id: "_problems", hidden: true });
  panel.style.cssText = `position: fixed; inset: auto 0 0; z-index: 9; max-height: 45vh; overflow: auto;
    padding: .6rem 1rem; background: #2b1517; color: #ffe9e6; font: 14px/1.5 ui-monospace, monospace`;
  document.body.append(panel);

  // The reader's place and what they have opened outlive a reload, and even a page that was briefly empty.
  // So only what the reader does is remembered: the browser also scrolls by itself when a page gets shorter.
  const key = `imsyn ${location.pathname}`;
  const wasReloaded = sessionStorage.getItem("imsyn reloading") === key;
  sessionStorage.removeItem("imsyn reloading");
  const kept = (wasReloaded && JSON.parse(sessionStorage.getItem(key))) || { open: {} };
  let hasMoved = !wasReloaded;
  for (const type of ["wheel", "touchmove", "keydown", "pointerdown", "hashchange"]) {
    addEventListener(type, () => ((hasMoved = true), (history.scrollRestoration = "auto")), { passive: true });
  }

  function nameOf(details) {
    const section = details.closest("[id]");
    return `${section.id} ${[...section.querySelectorAll("details")].indexOf(details)}`;
  }

  function restorePlace() {
    if (!hasMoved) scrollTo({ top: kept.top, behavior: "instant" });
  }

  function reload() {
    if (hasMoved) kept.top = scrollY;
    sessionStorage.setItem(key, JSON.stringify(kept));
    sessionStorage.setItem("imsyn reloading", key);
    history.scrollRestoration = "manual";
    location.reload();
  }

  for (const details of document.querySelectorAll("[id] details")) details.open = kept.open[nameOf(details)] ?? details.open;
  panel.open = kept.open[nameOf(panel)] ?? true;
  addEventListener("click", ({ target }) => {
    const details = target.closest("summary")?.parentElement;
    if (details?.closest("[id]")) kept.open[nameOf(details)] = !details.open;
  });
  restorePlace();
  addEventListener("load", restorePlace); // images have made the page longer

  function show(heading, lines) {
    const summary = Object.assign(document.createElement("summary"), { textContent: heading });
    const list = Object.assign(document.createElement("div"), { textContent: lines.join("\n") });
    list.style.whiteSpace = "pre-wrap";
    panel.replaceChildren(summary, list);
    panel.hidden = !lines.length;
  }

  for (let seen = ""; ; ) {
    // A browser allows few connections to one host, so tabs out of sight don't hold one.
    while (document.hidden) await new Promise((wake) => addEventListener("visibilitychange", wake, { once: true }));
    const news = await fetch(`/_news?seen=${seen}`).then((response) => response.json()).catch(() => null);
    if (!news) {
      await new Promise((wake) => setTimeout(wake, 300)); // leaving the page also fails the request
      show("The server is down, so this page may be out of date.", ["It reloads when `imsyn-site serve` is back."]);
      seen = "";
    } else if (news.version !== version) {
      return reload();
    } else {
      const errors = news.problems.filter((problem) => problem.severity === "error").length;
      show(`Errors: ${errors}. Warnings: ${news.problems.length - errors}.`, news.problems.map((problem) => problem.text));
      seen = news.mark;
    }
  }
})(document.currentScript.dataset.version);
