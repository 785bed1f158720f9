// Filters and sorts the list of runs. The choices are kept in the address, so a view can be shared.
"use strict";

{
  const ROWS_AT_ONCE = 100;
  const [form, table, count, more] = ["_filters", "_runs", "_count", "_more"].map((id) => document.getElementById(id));
  const headings = [...table.tHead.rows[0].cells];
  const runs = [...table.tBodies[0].rows].map((row) => {
    const [run, investigation, status, date, metric] = [...row.cells].map((cell) => cell.textContent);
    return { row, run: run.toLowerCase(), investigation, status, date, metric, best: parseFloat(row.dataset.best) };
  });
  const query = new URLSearchParams(location.search);
  const columns = headings.map((heading) => heading.textContent);
  let [column, descending] = columns.includes(query.get("sort")) ? [query.get("sort"), query.has("down")] : ["date", true];
  let limit = ROWS_AT_ONCE;

  function matches(run, { text, investigation, status, metric, from, to }) {
    return (
      run.run.includes(text.trim().toLowerCase()) &&
      (!investigation || `${run.investigation}/`.startsWith(`${investigation}/`)) &&
      (!status || run.status === status) &&
      (!metric || run.metric === metric) &&
      (!from || run.date >= from) &&
      (!to || run.date <= to)
    );
  }

  function order(a, b) {
    const [x, y] = [a[column], b[column]];
    if (Number.isNaN(x) || Number.isNaN(y)) return Number.isNaN(x) - Number.isNaN(y); // no result: last
    return ((x > y) - (x < y)) * (descending ? -1 : 1);
  }

  function show() {
    const filters = Object.fromEntries(new FormData(form));
    const found = runs.filter((run) => matches(run, filters)).sort(order);
    table.tBodies[0].replaceChildren(...found.slice(0, limit).map((run) => run.row));
    table.classList.add("paged");
    more.hidden = found.length <= limit;
    count.textContent = `${found.length.toLocaleString()} of ${runs.length.toLocaleString()} runs`;
    headings.forEach((heading, i) => (heading.ariaSort = columns[i] !== column ? null : descending ? "descending" : "ascending"));
    return filters;
  }

  function update() {
    limit = ROWS_AT_ONCE;
    const choices = Object.entries({ ...show(), sort: column, down: descending && "1" }).filter(([, value]) => value);
    history.replaceState(null, "", `?${new URLSearchParams(choices)}`);
  }

  headings.forEach((heading, index) => {
    heading.replaceChildren(make("button", { type: "button" }, columns[index]));
    heading.onclick = () => {
      [column, descending] = [columns[index], column === columns[index] && !descending];
      update();
    };
  });
  for (const control of form.elements) control.value = query.get(control.name) ?? "";
  form.oninput = update;
  form.onsubmit = (event) => event.preventDefault();
  more.onclick = () => ((limit *= 2), show());
  show();
}
