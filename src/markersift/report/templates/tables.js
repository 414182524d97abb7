"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });
const LEAST_ROWS_TO_FILTER = 4;

function sortBy(table, head) {
  const ascending = head.getAttribute("aria-sort") !== "ascending";
  const sign = ascending ? 1 : -1;
  for (const other of head.parentElement.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const compare = (a, b) => {
    if (!head.classList.contains("number")) return sign * collator.compare(a.textContent, b.textContent);
    const [x, y] = [Number(a.dataset.order), Number(b.dataset.order)];
    // Undefined numbers go last in either direction.
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y);
  };
  const rows = [...table.tBodies[0].rows];
  rows.sort((a, b) => compare(a.cells[head.cellIndex], b.cells[head.cellIndex]));
  for (const row of rows) table.tBodies[0].append(row);
}

function filterBy(table, query) {
  const words = query.toLowerCase().split(/\s+/);
  for (const row of table.tBodies[0].rows) {
    const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
}

// The controls are made here, so that a page without scripts shows none that do nothing.
for (const block of document.querySelectorAll(".table")) {
  const table = block.querySelector("table");
  for (const head of table.tHead.rows[0].cells) {
    // Not a button, which Chromium leaves blank where it repeats the heading on a printed page.
    head.tabIndex = 0;
    head.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(table, head));
    head.addEventListener("click", () => sortBy(table, head));
  }
  if (table.tBodies[0].rows.length >= LEAST_ROWS_TO_FILTER) {
    const input = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter" });
    input.setAttribute("aria-label", `Filter the table: ${block.querySelector("h3").textContent}`);
    input.addEventListener("input", () => filterBy(table, input.value));
    block.prepend(input);
  }
}
