// Added to each page by `serve`: reloads it after a save, and shows the notebook's problems over it.
(async (version) => {
  const panel = Object.assign(document.createElement("details"), { id: "_problems", hidden: true });
  panel.style.cssText = `position: fixed; inset: auto 0 0; z-index: 9; max-height: 45vh; overflow: auto;
    padding: .6rem 1rem; background: #2b1517; color: #ffe9e6; font: 14px/1.5 ui-monospace, monospace`;
  document.body.append(panel);

  function show(problems) {
    const errors = problems.filter((problem) => problem.severity === "error").length;
    const summary = document.createElement("summary");
    summary.textContent = `Errors: ${errors}. Warnings: ${problems.length - errors}.`;
    const list = document.createElement("div");
    list.style.whiteSpace = "pre-wrap";
    list.textContent = problems.map((problem) => problem.text).join("\n");
    panel.replaceChildren(summary, list);
    Object.assign(panel, { hidden: !problems.length, open: true });
  }

  for (let seen = ""; ; ) {
    // A browser allows few connections to one host, so tabs out of sight don't hold one.
    while (document.hidden) await new Promise((wake) => addEventListener("visibilitychange", wake, { once: true }));
    try {
      const news = await (await fetch(`/_news?seen=${seen}`)).json();
      if (String(news.version) !== version) return location.reload();
      show(news.problems);
      seen = news.mark;
    } catch {
      await new Promise((wake) => setTimeout(wake, 2000));
    }
  }
})(document.currentScript.dataset.version);
