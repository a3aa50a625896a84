#pragma once

#include <string_view>

namespace coxmed::report {

inline constexpr std::string_view style_sheet = R"css(
:root { color-scheme: light; font: 16px/1.5 Helvetica, Arial, "Liberation Sans", sans-serif; color: #1a1a1a; }
body { max-width: 66rem; margin: 0 auto; padding: 1.5rem 1.5rem 4rem; overflow-wrap: anywhere; }
h1 { font-size: 1.8rem; margin: 0.5rem 0; }
h2 { font-size: 1.3rem; margin-top: 2.5rem; border-bottom: 1px solid #ccc; }
a { color: #005f96; }
nav { display: flex; flex-wrap: wrap; gap: 0.2rem 1.2rem; }
p, figcaption { max-width: 48rem; }
.lead { font-size: 1.15rem; font-weight: 600; }
.caution { border-left: 4px solid #e69f00; background: #fdf6e7; padding: 0.5rem 0.8rem; box-sizing: border-box; }
figure { margin: 2rem 0; break-inside: avoid; }
figcaption { font-size: 0.9rem; color: #444; margin: 0.4rem 0; }
figcaption b { color: #1a1a1a; }
svg { display: block; max-width: 100%; height: auto; }
pre { background: #f4f4f4; padding: 0.8rem; white-space: pre-wrap; }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(30rem, 100%), 1fr)); gap: 0 2rem; }
.columns figure { margin: 0.8rem 0; }
.scroll { overflow: auto; }
.long { max-height: 40rem; }
.hint { font-size: 0.85rem; color: #666; margin: 0.3rem 0; }
table { border-collapse: collapse; font-size: 0.85rem; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.5rem; border-bottom: 1px solid #e2e2e2; text-align: left; overflow-wrap: break-word; }
td { max-width: 24rem; vertical-align: top; }
th { position: sticky; top: 0; background: #eee; vertical-align: bottom; }
th.number, td[data-value] { text-align: right; }
td[data-value] { white-space: nowrap; }
th button { all: unset; cursor: pointer; }
th button:focus-visible { outline: 2px solid #0072b2; }
th[aria-sort=ascending] button::after { content: "\a0▲"; }
th[aria-sort=descending] button::after { content: "\a0▼"; }
tr.marked { background: #e6f2f9; }
tr.marked td:first-child { font-weight: 600; }
@media print {
  nav, figcaption a, .hint { display: none; }
  .scroll { overflow: visible; max-height: none; }
  table { font-size: 7.5pt; }
}
)css";

/// Sorts a table when a heading is clicked; a second click reverses the order. Blank cells always sort last.
inline constexpr std::string_view sorting_script = R"js(
const collator = new Intl.Collator("en", { numeric: true });
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const isNumeric = heading.classList.contains("number");
    const getSortKey = (row) => {
      const cell = row.cells[heading.cellIndex];
      return isNumeric ? Number(cell.dataset.value) : cell.textContent;
    };
    const isBlank = (value) => value === "" || Number.isNaN(value);
    const compareValues = (a, b) => (isNumeric ? (a > b) - (a < b) : collator.compare(a, b));
    const compareKeys = (a, b) =>
      isBlank(a) || isBlank(b) ? isBlank(a) - isBlank(b) : sign * compareValues(a, b);
    const body = heading.closest("table").tBodies[0];
    body.append(...[...body.rows].sort((a, b) => compareKeys(getSortKey(a), getSortKey(b))));
  });
}
)js";

}  // namespace coxmed::report
