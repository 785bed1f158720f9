// Draws references in columns by depth, around one block or within one investigation.
// Columns start short and grow on request, which keeps any notebook legible.
"use strict";

{
  const [ROWS, DEPTHS] = [7, 3];
  const [canvas, about] = ["_graph", "_graph-about"].map((id) => document.getElementById(id));
  const query = new URLSearchParams(location.search);
  const places = new Map();
  for (const [path, address, name, investigation, its] of imsynGraph.pages) {
    for (const [id, kind, title, by, targets] of its) {
      const url = id ? `${address}#${encodeURI(id)}` : address;
      places.set(`${path}#${id}`, { url, name, investigation, kind, title, by, targets, referrers: [] });
    }
  }
  const nodes = [...places.values()];
  for (const node of nodes) {
    node.targets = node.targets.map((place) => places.get(place));
    for (const target of node.targets) target.referrers.push(node);
  }

  /** Breadth first: each node once, at its shortest distance from the first level. */
  function* levels(level, next, seen) {
    while ((level = [...new Set(level.flatMap(next))].filter((node) => !seen.has(node))).length) {
      for (const node of level) seen.add(node);
      yield level;
    }
  }

  function firstFew(generator, count) {
    const found = [];
    for (const level of generator) if (found.push(level) > count) break;
    return [found.slice(0, count), found.length > count];
  }

  function around(centre, depths) {
    const [after, moreAfter] = firstFew(levels([centre], (node) => node.referrers, new Set([centre])), depths);
    const [before, moreBefore] = firstFew(levels([centre], (node) => node.targets, new Set([centre])), depths);
    const columns = (found, verb) => found.map((members, depth) => ({ members, title: depth ? `${verb} (depth ${depth})` : `${verb} directly` }));
    return {
      columns: [...columns(before, "Refers to").reverse(), { members: [centre], title: "Here" }, ...columns(after, "Referenced by")],
      deeper: moreBefore || moreAfter,
    };
  }

  function within(investigation, depths) {
    const own = nodes.filter((node) => !investigation || `${node.investigation}/`.startsWith(`${investigation}/`));
    const shown = new Set(own.flatMap((node) => [node, ...node.targets]));
    const inside = (list) => list.filter((node) => shown.has(node));
    const mostCited = (members) => members.sort((a, b) => b.referrers.length - a.referrers.length);
    const [seen, found] = [new Set(), []];
    const spread = (roots) => {
      for (const node of roots) seen.add(node);
      [roots, ...levels(roots, (node) => inside(node.referrers), seen)].forEach((level, depth) => (found[depth] ??= []).push(level));
    };
    spread([...shown].filter((node) => !inside(node.targets).length));
    for (const node of shown) if (!seen.has(node)) spread([node]); // a cycle has no first member
    const columns = found.slice(0, depths + 1).map((parts, depth) => ({
      members: mostCited(parts.flat()),
      title: depth ? `${depth} ${depth === 1 ? "step" : "steps"} on` : "Starting points",
    }));
    return { columns: shown.size ? columns : [], deeper: found.length > depths + 1 };
  }

  function card(node, centre) {
    const focus = make("a", { href: `?at=${encodeURIComponent(node.url)}`, "aria-label": `Centre the graph on ${node.title}` }, "centre");
    return make(
      "li",
      { class: node === centre ? "centre" : "" },
      make("span", { class: `kind ${node.kind}` }, node.kind),
      make("a", { class: "ref", href: node.url }, make("span", { "data-by": node.by }, node.title)),
      make("small", {}, node.name, ...(node === centre ? [] : [" · ", focus])),
    );
  }

  function drawArrows(cards) {
    const svg = canvas.querySelector("svg");
    const origin = canvas.getBoundingClientRect();
    const boxes = new Map([...cards.values()].flat().map((element) => [element, element.getBoundingClientRect()]));
    const arrows = [];
    for (const [node, elements] of cards) {
      for (const [from, to] of elements.flatMap((a) => node.targets.flatMap((target) => (cards.get(target) ?? []).map((b) => [a, b])))) {
        const [a, b] = [boxes.get(from), boxes.get(to)];
        const [y1, y2] = [a, b].map((box) => box.top + box.height / 2 - origin.top);
        const [x1, x2] = [a.left > b.left ? a.left : a.right, a.left < b.left ? b.left : b.right].map((x) => x - origin.left);
        const path = document.createElementNS(svg.namespaceURI, "path");
        path.setAttribute("d", `M${x1},${y1} C${x1 + (a.left > b.left ? -30 : 30)},${y1} ${x2 + (a.left < b.left ? -30 : 30)},${y2} ${x2},${y2}`);
        path.setAttribute("marker-end", "url(#_head)");
        arrows.push({ path, ends: [from, to] });
        svg.append(path);
      }
    }
    canvas.onmouseover = canvas.onfocusin = (event) => {
      for (const { path, ends } of arrows) path.classList.toggle("lit", ends.includes(event.target.closest("li")));
    };
  }

  function draw(centre, investigation, depths = DEPTHS, rows = {}) {
    const { columns, deeper } = centre ? around(centre, depths) : within(investigation, depths);
    const button = (text, ...changes) =>
      Object.assign(make("button", { type: "button" }, text), { onclick: () => draw(centre, investigation, ...changes) });
    const cards = new Map();
    canvas.innerHTML = `<svg aria-hidden="true"><marker id="_head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8"
      markerUnits="userSpaceOnUse" orient="auto"><path d="M0,0 8,4 0,8z"/></marker></svg>`;
    for (const { title, members } of columns) {
      const limit = rows[title] ?? ROWS;
      const items = members.slice(0, limit).map((node) => {
        cards.set(node, [...(cards.get(node) ?? []), card(node, centre)]);
        return cards.get(node).at(-1);
      });
      const more = members.length > limit ? button(`${(members.length - limit).toLocaleString()} more`, depths, { ...rows, [title]: limit * 3 }) : "";
      canvas.append(make("section", {}, make("h2", {}, title), make("ul", {}, ...items), more));
    }
    if (deeper) canvas.append(make("section", {}, make("h2", {}, "Further"), button("Go deeper", depths * 2, rows)));
    drawArrows(cards);
    const scope = centre ? "Around one block" : `Within ${imsynGraph.investigations[investigation] ?? "the whole notebook"}`;
    about.textContent = columns.length ? `${scope}. Each arrow points at what is referred to.` : "There are no references here yet.";
  }

  draw(nodes.find((node) => node.url === query.get("at")), query.get("investigation"));
  const centre = canvas.querySelector(".centre");
  if (centre) canvas.parentElement.scrollLeft = centre.offsetLeft + centre.offsetWidth / 2 - canvas.parentElement.clientWidth / 2;
}
