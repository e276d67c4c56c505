// Sorting and downloads for every table. The pages read the same without this script.
const text = (cell) => cell.textContent.trim().replace(/\s+/g, " ");
const rowsOf = (table) => [...table.rows].map((row) => [...row.cells].map(text));
const isNumber = (cell) => cell.classList.contains("number");

function sortBy(table, header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const number = (value) => Number(value.replaceAll(",", ""));
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => text(row.cells[header.cellIndex]));
    if (!a || !b) return !a - !b;
    return sign * (isNumber(header) ? number(a) - number(b) : a.localeCompare(b, "en", { numeric: true }));
  });
  table.tBodies[0].append(...rows);
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

function toCsv(table) {
  // A spreadsheet would run text that starts like a formula.
  const quoted = (value) => `"${value.replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const field = (cell) => (isNumber(cell) ? text(cell).replaceAll(",", "") : quoted(text(cell)));
  return [...table.rows].map((row) => [...row.cells].map(field).join(",") + "\n").join("");
}

function toLatex(table) {
  const special = {
    "\\": "\\textbackslash{}", "~": "\\textasciitilde{}", "^": "\\textasciicircum{}",
    "<": "\\textless{}", ">": "\\textgreater{}", "|": "\\textbar{}", "[": "{[}", "*": "{*}", "−": "$-$",
  };
  const escape = (value) => value.replace(/[\\~^<>|[*−&%$#_{}]/g, (mark) => special[mark] ?? "\\" + mark);
  const [head, ...body] = rowsOf(table).map((row) => row.map(escape).join(" & ") + " \\\\");
  const columns = [...table.rows[0].cells].map((cell) => (isNumber(cell) ? "r" : "l")).join("");
  return [`\\begin{tabular}{${columns}}`, "\\hline", head, "\\hline", ...body, "\\hline", "\\end{tabular}\n"].join("\n");
}

function download(label, name, address) {
  const link = Object.assign(document.createElement("a"), { textContent: label, download: name, href: "#" });
  link.addEventListener("click", () => (link.href = address()));
  return link;
}

for (const figure of document.querySelectorAll("figure.table")) {
  const table = figure.querySelector("table");
  for (const header of table.tHead.rows[0].cells) {
    const button = Object.assign(document.createElement("button"), { textContent: text(header), title: "Sort" });
    button.addEventListener("click", () => sortBy(table, header));
    header.replaceChildren(button);
  }
  const name = figure.dataset.csv?.split("/").pop().replace(".csv", "") ?? "table";
  const asFile = (write) => () => URL.createObjectURL(new Blob([write(table)], { type: "text/plain" }));
  const tools = Object.assign(document.createElement("div"), { className: "tools", textContent: "Download:" });
  tools.append(download("CSV", `${name}.csv`, asFile(toCsv)), download("LaTeX", `${name}.tex`, asFile(toLatex)));
  if (figure.dataset.csv) {
    tools.append(Object.assign(document.createElement("a"), { textContent: "Full file", href: figure.dataset.csv }));
  }
  figure.append(tools);
}
