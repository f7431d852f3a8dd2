// Draws each chart from the JSON inside it, and sorts a table by the column that is clicked.
const options = { responsive: true, displaylogo: false, modeBarButtonsToRemove: ["sendChartToCloud"] };
for (const chart of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(chart.firstElementChild.textContent);
  chart.replaceChildren();
  chart.style.height = `${layout.height}px`;
  Plotly.newPlot(chart, data, layout, options);
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.ariaSort === "descending" ? 1 : -1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const text = (row) => row.cells[heading.cellIndex].textContent;
    const number = (row) => (isNaN(Number(text(row))) ? -Infinity : Number(text(row)));
    const order = (a, b) => number(a) - number(b) || text(a).localeCompare(text(b));
    body.append(...[...body.rows].sort((a, b) => sign * order(a, b)));
  });
}
