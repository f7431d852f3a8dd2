// Draws each chart from the JSON inside it, and sorts a table by the column that is clicked.

const PLOT_OPTIONS = {
  responsive: true,
  displaylogo: false,
  modeBarButtonsToRemove: ["sendChartToCloud"],
};
const IS_NARROW = matchMedia("(max-width: 700px)").matches;
const LEGEND_LINE_PX = 20;

// On a phone a drag scrolls the page, and the time line's labels take no width from its rows.
function fitToNarrowScreen(data, layout) {
  layout.dragmode = false;
  layout.margin.r = 8;
  for (const rows of [layout.yaxis2, layout.yaxis3]) {
    if (rows) Object.assign(rows, { ticklabelposition: "inside", automargin: false });
  }
  if (layout.legend.orientation === "v") {
    const legendHeight = LEGEND_LINE_PX * (1 + data.filter((trace) => trace.name).length);
    Object.assign(layout.legend, { x: 0, y: 0, yref: "container", yanchor: "bottom" });
    layout.height += legendHeight;
    layout.margin.b += legendHeight;
  }
}

function draw(chart) {
  const { data, layout } = JSON.parse(chart.firstElementChild.textContent);
  if (IS_NARROW) fitToNarrowScreen(data, layout);
  chart.replaceChildren();
  chart.style.height = `${layout.height}px`;
  return Plotly.newPlot(chart, data, layout, PLOT_OPTIONS);
}

// Redraws two bags' charts of one kind, each axis with the range that covers both.
async function shareScales(charts) {
  for (const name of ["xaxis", "yaxis"]) {
    const axes = charts.map((chart) => chart.layout[name]);
    if (axes.some((axis) => axis.type === "category" || !axis.range)) continue;
    const ends = axes.flatMap((axis) => axis.range);
    const range = [Math.min(...ends), Math.max(...ends)];
    const [first, last] = axes[0].range;
    if (first > last) range.reverse();
    const dtick = axes.every((axis) => axis.dtick) ? axes[0].dtick : undefined;
    for (const axis of axes) Object.assign(axis, { range: [...range], autorange: false, dtick });
  }
  for (const chart of charts) await Plotly.newPlot(chart, chart.data, chart.layout, PLOT_OPTIONS);
}

async function drawAll() {
  await Promise.all([...document.querySelectorAll(".chart")].map(draw));
  for (const pair of document.querySelectorAll(".pair")) {
    const charts = [...pair.querySelectorAll(".chart")];
    if (charts.length > 1) await shareScales(charts);
  }
  document.body.classList.add("drawn");
}

// Numbers sort as numbers, and before them all text, as text.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "descending" ? 1 : -1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const number = (row) => (isNaN(Number(text(row))) ? -Infinity : Number(text(row)));
  const order = (a, b) => number(a) - number(b) || text(a).localeCompare(text(b));
  body.append(...[...body.rows].sort((a, b) => sign * order(a, b)));
}

drawAll();
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
