// A run's interactive chart: any metric over its sweep or over training steps, with each seed's trace.
"use strict";

const showChart = (() => {
  const COLOURS = ["#2b8cca", "#e06c1f", "#12a67c", "#cc79a7", "#d9a012", "#7a6fd6", "#8a8f98", "#999933"];
  const [MAX_SERIES, MAX_SEEDS, MAX_POINTS] = [24, 30, 2000];
  const [BY_ARM, BY_STEP, BEST] = ["each arm", "training steps", "each arm's best"];

  const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
  // Plotly reads tags in its labels.
  const label = (value) => text(value).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const pointText = (point, without) =>
    Object.entries(point).filter(([name]) => name !== without).map(([name, value]) => `${name}=${text(value)}`).sort().join(", ");
  const place = (value) => (typeof value === "number" ? value : label(value));
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

  function chooser(name, options) {
    const select = make("select", { name });
    const control = make("label", {}, name, select);
    const offer = (values) => {
      const kept = select.value;
      select.replaceChildren(...values.map((value) => make("option", { value }, value)));
      if (values.includes(kept)) select.value = kept;
    };
    offer(options);
    return { select, control, offer };
  }

  /** A faint trace for each seed, and a bold one for their mean. `seeds` maps each to its [x, y] pairs. */
  function traces(name, index, seeds, joined) {
    const color = COLOURS[index % COLOURS.length];
    const common = (points) => ({ x: points.map(([x]) => x), y: points.map(([, y]) => y), legendgroup: String(index) });
    const own = [...seeds].slice(0, MAX_SEEDS).map(([seed, points]) => ({
      ...common(thinned(points)),
      name: `${label(name)}, seed ${seed}`,
      mode: joined && points.length > 1 ? "lines" : "markers",
      line: { color, width: 1 },
      marker: { color },
      opacity: 0.4,
      showlegend: false,
    }));
    const byX = Map.groupBy([...seeds.values()].flat(), ([x]) => x);
    const means = thinned(inOrder([...byX].map(([x, points]) => [x, mean(points.map(([, y]) => y))])));
    const mode = means.length > 60 ? "lines" : "lines+markers";
    return [...own, { ...common(means), name: label(name), mode, line: { color, width: 2.5 }, marker: { size: 8 } }];
  }

  const inOrder = (points) => (typeof points[0]?.[0] === "number" ? points.sort((a, b) => a[0] - b[0]) : points);

  /** The lowest and highest point of each stretch, so that spikes survive. */
  function thinned(points) {
    const stretch = Math.ceil((2 * points.length) / MAX_POINTS);
    if (stretch <= 2) return points;
    const kept = [];
    for (let start = 0; start < points.length; start += stretch) {
      const part = points.slice(start, start + stretch);
      kept.push(part.reduce((a, b) => (b[1] < a[1] ? b : a)), part.reduce((a, b) => (b[1] > a[1] ? b : a)));
    }
    return inOrder(kept);
  }

  function finalTraces(trials, metric, over) {
    const measured = trials.filter((trial) => trial.metrics?.[metric] != null);
    const xs = [...new Set(measured.filter((trial) => over in trial.point).map((trial) => place(trial.point[over])))];
    const ends = inOrder(xs.map((x) => [x])).filter((_, i) => i === 0 || i === xs.length - 1).flat();
    const series = Map.groupBy(measured, (trial) => `${trial.arm} ${pointText(trial.point, over)}`.trim());
    return [...series].slice(0, MAX_SERIES).flatMap(([name, members], index) => {
      // An arm outside the sweep is a level across it.
      const at = (trial) => (over === BY_ARM ? [label(name)] : over in trial.point ? [place(trial.point[over])] : ends);
      const points = (own) => inOrder(own.flatMap((trial) => at(trial).map((x) => [x, trial.metrics[metric]])));
      const seeds = new Map([...Map.groupBy(members, (trial) => trial.seed)].map(([seed, own]) => [seed, points(own)]));
      return traces(name, index, seeds, over !== BY_ARM);
    });
  }

  const curves = new Map();
  function curveOf(trial) {
    if (!curves.has(trial.curve)) {
      const lines = fetch(trial.curve.split("/").map(encodeURIComponent).join("/")).then((response) => response.text());
      curves.set(trial.curve, lines.then((all) => JSON.parse(`[${all.trim().replaceAll("\n", ",")}]`)));
    }
    return curves.get(trial.curve);
  }

  async function logged(trials) {
    const series = [...Map.groupBy(trials.filter((trial) => trial.curve), (trial) => trial.arm)].slice(0, MAX_SERIES);
    const read = (members) => Promise.all(members.slice(0, MAX_SEEDS).map(async (trial) => [trial.seed, await curveOf(trial)]));
    return Promise.all(series.map(async ([arm, members]) => [arm, await read(members)]));
  }

  function stepTraces(series, metric) {
    const points = (rows) => rows.filter((row) => row[metric] != null).map((row) => [row.step, row[metric]]);
    return series.flatMap(([arm, seeds], index) => traces(arm, index, new Map(seeds.map(([seed, rows]) => [seed, points(rows)])), true));
  }

  function layout(x, y, scale) {
    const axis = (title) => ({ title: { text: label(title) }, gridcolor: "#8883", zeroline: false, automargin: true });
    return {
      xaxis: { ...axis(x), type: x === BY_ARM ? "category" : scale.includes("x") ? "log" : "-" },
      yaxis: { ...axis(y), type: scale.includes("y") ? "log" : "linear" },
      font: { color: getComputedStyle(document.body).color, family: getComputedStyle(document.body).fontFamily },
      paper_bgcolor: "#0000",
      plot_bgcolor: "#0000",
      margin: { t: 30, r: 10, l: 10, b: 10 },
      legend: { orientation: "h", y: -0.25 },
      showlegend: x !== BY_ARM,
    };
  }

  async function start(status) {
    const [run] = await Promise.all([fetch("results.json").then((response) => response.json()), loadScript("plotly.min.js")]);
    const steps = run.trials.some((trial) => trial.curve) ? [BY_STEP] : [];
    const points = new Set(run.trials.map((trial) => pointText(trial.point)).filter(Boolean));
    const metric = chooser("Metric", run.metrics);
    const over = chooser("Over", [...run.swept, BY_ARM, ...steps]);
    const at = chooser("At", [BEST, ...[...points].slice(0, 500)]);
    const scale = chooser("Scale", ["linear", "log y", "log x", "log x and y"]);
    const controls = make("div", { class: "controls" }, ...[metric, over, at, scale].map((each) => each.control));
    const plot = make("div", { class: "plot" });
    status.before(controls, plot);

    async function draw() {
      const [x, where] = [over.select.value, at.select.value];
      const swept = run.swept.includes(x);
      at.control.hidden = swept || !points.size;
      // A reported point leaves out the keys that are averaged across.
      const isReported = (trial) => pointText({ ...trial.point, ...run.reported[trial.arm] }) === pointText(trial.point);
      const isWanted = (trial) => (where === BEST ? isReported(trial) : ["", where].includes(pointText(trial.point)));
      const trials = run.trials.filter((trial) => swept || isWanted(trial));
      const series = x === BY_STEP && (await logged(trials));
      if (x !== over.select.value || where !== at.select.value) return; // chosen again meanwhile
      const names = new Set();
      for (const [, seeds] of series || []) for (const row of seeds[0][1]) for (const name in row) names.add(name);
      names.delete("step");
      metric.offer(series ? [...names] : run.metrics);
      const y = metric.select.value;
      const data = series ? stepTraces(series, y) : finalTraces(trials, y, x);
      const options = { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]] };
      await Plotly.react(plot, data, layout(x, y, scale.select.value), options);
      status.textContent = `Faint traces are single seeds, and bold ones are means. At most ${MAX_SERIES} series are drawn.`;
    }
    controls.onchange = draw;
    addEventListener("themechange", draw);
    await draw();
  }

  return (section) => {
    const status = make("p", { class: "aside", role: "status" }, fromDisk ? NEEDS_SERVER : "Loading…");
    section.append(status);
    if (!fromDisk) start(status).catch(() => (status.textContent = "The chart could not be loaded."));
  };
})();
