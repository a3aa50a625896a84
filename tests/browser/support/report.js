// Opens reports in Chromium, and defines the checks common to every report.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { readCells } from "./study.js";

function findChromium() {
  try {
    return execFileSync("sh", ["-c", 'command -v "${CHROMIUM:-chromium}"'], { encoding: "utf8" }).trim();
  } catch {
    throw new Error("Chromium is not on PATH. Install Debian's package chromium, or set CHROMIUM.");
  }
}

const browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

/** `problems` collects console messages, errors, dialogs and all requests except that for report.html. */
export async function openReport(directory) {
  const url = pathToFileURL(join(directory, "report.html")).href;
  const page = await browser.newPage({ offline: true });
  const problems = [];
  page.on("console", (message) => problems.push(`console: ${message.text()}`));
  page.on("pageerror", (error) => problems.push(`error: ${error.message}`));
  page.on("dialog", (dialog) => problems.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on("request", (request) => request.url() === url || problems.push(`request: ${request.url()}`));
  await page.goto(url);
  return { directory, page, problems };
}

/** Asserts that `displayed` equals `exact` rounded to the precision of `displayed`. */
export function assertRounded(displayed, exact, context) {
  const message = `${context}: the page shows ${displayed} for ${exact}`;
  if (exact === "NA" || displayed === "NA") return assert.equal(displayed, exact, message);
  if (displayed === "< 1e-300") return assert.ok(Number(exact) < 1e-300, message);
  const parts = /^(-?\d+(?:\.(\d+))?)(?:e(-?\d+))?(%?)$/.exec(displayed.replaceAll(",", "").replace("−", "-"));
  assert.ok(parts, message);
  const [, digits, decimals = "", exponent = 0, percent] = parts;
  const scale = 10 ** Number(exponent) / (percent ? 100 : 1);
  assert.ok(Math.abs(Number(digits) - Number(exact) / scale) <= 0.500001 * 10 ** -decimals.length, message);
}

/** The page's tables that show rows of `file`. */
export function readPageTables({ page }, file) {
  return page.locator(`table[data-file="${file}"]`).evaluateAll((tables) =>
    tables.map((table) => ({
      columns: [...table.tHead.rows[0].cells].map((cell) => ({
        sources: cell.dataset.source.split(" ").filter(Boolean),
        numeric: cell.classList.contains("number"),
      })),
      rows: [...table.tBodies[0].rows].map((row) => ({
        marked: row.classList.contains("marked"),
        cells: [...row.cells].map((cell) => cell.innerText),
      })),
    })),
  );
}

/** Compares the rendered text of each cell with `rows`. `table` must include all `required` columns. */
export function assertTableMatches(table, rows, required) {
  const sourceColumns = new Set(table.columns.flatMap((column) => column.sources));
  assert.deepEqual([...new Set(required).difference(sourceColumns)], [], "required columns missing from the page");
  assert.equal(table.rows.length, rows.length);
  for (const [r, row] of rows.entries()) {
    for (const [c, { sources, numeric }] of table.columns.entries()) {
      const text = table.rows[r].cells[c];
      for (const [part, source] of sources.entries()) {
        assert.ok(source in row, `the file has no column ${source}`);
        if (numeric) assertRounded(text.split(" to ").at(part ? -1 : 0), row[source], `${source} in row ${r + 1}`);
        else assert.equal(text || "NA", row[source]);
      }
    }
  }
}

/** The contents of a figure's text elements, using the full text of elided ones. */
export function readFigure({ directory, page }, name) {
  return page.evaluate(
    (source) => {
      const svg = new DOMParser().parseFromString(source, "image/svg+xml");
      const getFullTextNode = (text) => (text.previousElementSibling?.tagName === "title" ? text.previousElementSibling : text);
      return [...svg.querySelectorAll("text")].map((text) => getFullTextNode(text).textContent);
    },
    readFileSync(join(directory, `figure-${name}.svg`), "utf8"),
  );
}

async function assertFiguresAreSaved({ directory, page }, names) {
  const files = names.map((name) => `figure-${name}.svg`);
  assert.deepEqual(readdirSync(directory).filter((file) => file.endsWith(".svg")).toSorted(), files.toSorted());
  for (const file of files) {
    const inline = page.locator(`figure:has(a[href="${file}"]) > svg`);
    assert.ok(await inline.isVisible(), `${file} is not in the page`);
    const isEqual = await inline.evaluate(
      (svg, source) => svg.isEqualNode(new DOMParser().parseFromString(source, "image/svg+xml").documentElement),
      readFileSync(join(directory, file), "utf8"),
    );
    assert.ok(isEqual, `${file} is not well-formed, or differs from the page's figure`);
  }
}

/** Finds text that overflows its figure or overlaps other text. Rotated labels are exempt from the overlap check. */
function findMisplacedText({ page }) {
  return page.locator("svg").evaluateAll((figures) =>
    figures.flatMap((svg) => {
      const bounds = svg.getBoundingClientRect();
      const texts = [...svg.querySelectorAll("text")].map((text) => ({
        label: text.textContent,
        box: text.getBoundingClientRect(),
        isRotated: text.getAttribute("transform")?.includes("-45"),
      }));
      const computeOverflow = (a, b) => Math.max(b.left - a.left, a.right - b.right, b.top - a.top, a.bottom - b.bottom);
      const computeOverlap = (a, b) => Math.min(a.right - b.left, b.right - a.left, a.bottom - b.top, b.bottom - a.top);
      return texts.flatMap((a, i) => [
        ...(computeOverflow(a.box, bounds) > 1 ? [`"${a.label}" overflows ${svg.ariaLabel}`] : []),
        ...texts
          .slice(0, i)
          .filter((b) => !a.isRotated && !b.isRotated && computeOverlap(a.box, b.box) > 1)
          .map((b) => `"${a.label}" overlaps "${b.label}" in ${svg.ariaLabel}`),
      ]);
    }),
  );
}

/** Whether the browser has a font with Helvetica's metrics, which the figure subtest assumes. */
function hasHelveticaMetrics({ page }) {
  return page.evaluate(() => {
    const context = document.createElement("canvas").getContext("2d");
    context.font = "100px Helvetica, Arial, 'Liberation Sans', sans-serif";
    return Math.abs(context.measureText("0").width - 55.6) < 0.5;
  });
}

/** Checks the invariants of every report. `figures` lists all expected figure names. */
export async function checkReport(t, report, figures) {
  await t.test("writes SVG files identical to the inline figures", () => assertFiguresAreSaved(report, figures));
  await t.test("has no overlapping or overflowing figure text", async (subtest) => {
    if (!(await hasHelveticaMetrics(report))) return subtest.skip("install fonts-liberation");
    assert.deepEqual(await findMisplacedText(report), []);
  });
  await t.test("escapes HTML and spreadsheet formulas in names", async () => {
    assert.equal(await report.page.locator("script").count(), 1);
    assert.equal(await report.page.locator("img, svg b").count(), 0);
    assert.equal(await report.page.evaluate(() => window.ran), undefined);
    for (const file of readdirSync(report.directory).filter((name) => name.endsWith(".tsv"))) {
      assert.deepEqual(readCells(report.directory, file).flat().filter((cell) => /^[=@]/.test(cell)), [], file);
    }
  });
  await t.test("emits no console messages or network requests", () => assert.deepEqual(report.problems, []));
}
