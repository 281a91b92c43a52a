// Sorts a table by the header that is clicked, best first. Missing values stay last, and unranked rows below.
function sortKey(cell) {
  if ("value" in cell.dataset) return Number(cell.dataset.value);
  const text = cell.textContent.trim();
  return ["", "–", "ref."].includes(text) ? null : text;
}

function compare(first, second, direction) {
  if (first === null || second === null) return (first === null) - (second === null);
  if (typeof first !== typeof second) return typeof first === "number" ? -1 : 1;
  return direction * (typeof first === "number" ? first - second : first.localeCompare(second, "en", { numeric: true }));
}

function sortBy(header, order) {
  const key = (row) => sortKey(row.cells[header.cellIndex]);
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);
  for (const body of header.closest("table").tBodies) {
    body.append(...[...body.rows].sort((a, b) => compare(key(a), key(b), order === "ascending" ? 1 : -1)));
  }
}

// The page's entry in the history keeps each table's order, so that going back finds it as it was.
document.querySelectorAll("table.sortable").forEach((table, number) => {
  const headers = table.rows[0].cells;
  const [column, order] = history.state?.[`table${number}`] ?? [];
  if (headers[column]) sortBy(headers[column], order);
  for (const header of headers) {
    header.addEventListener("click", () => {
      const reverse = { ascending: "descending", descending: "ascending" };
      const order = reverse[header.getAttribute("aria-sort")] ?? header.dataset.first ?? "ascending";
      sortBy(header, order);
      history.replaceState({ ...history.state, [`table${number}`]: [header.cellIndex, order] }, "");
    });
  }
});

// Half a number reads as another number. In a wide table, a column is therefore shown whole or not at all.
function hideCutColumns(box, table) {
  const frame = box.getBoundingClientRect().left + box.clientLeft;
  const names = table.querySelector("th.key").getBoundingClientRect();
  for (const header of table.rows[0].cells) {
    const { left, right } = header.getBoundingClientRect();
    const start = header.matches(".text") ? frame : names.right;
    const hidden = left < start - 3 || right > frame + box.clientWidth + 8;
    const cut = hidden && !header.matches(".key, .prose") && right - left < frame + box.clientWidth - names.right;
    if (cut !== header.classList.contains("cut")) {
      for (const row of table.rows) row.cells[header.cellIndex].classList.toggle("cut", cut);
    }
  }
}

// Widens the names, so that a wide table starts with its right edge between two columns.
function fit(box, table) {
  table.style.removeProperty("--slack");
  box.classList.toggle("wide", box.scrollWidth > box.clientWidth + 1);
  box.classList.toggle("long", box.scrollHeight > box.clientHeight + 1);
  const headers = [...table.rows[0].cells].filter((header) => !header.matches(".text"));
  const ends = headers.map((header) => header.offsetLeft + header.offsetWidth).filter((end) => end <= box.clientWidth);
  if (box.classList.contains("wide") && ends.length) {
    table.style.setProperty("--slack", `${box.clientWidth - Math.max(...ends)}px`);
  }
  hideCutColumns(box, table);
}

for (const box of document.querySelectorAll(".scroll:has(th.key)")) {
  const table = box.querySelector("table");
  fit(box, table);
  window.addEventListener("resize", () => fit(box, table));
  box.closest("details")?.addEventListener("toggle", () => fit(box, table));
  box.addEventListener("scroll", () => hideCutColumns(box, table), { passive: true });
}
