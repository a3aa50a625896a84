import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertRounded, assertTableMatches, checkReport, openReport, readFigure, readPageTables } from "./support/report.js";
import {
  injectionCovariate,
  injectionExposure,
  injectionGene,
  injectionProbes,
  readTable,
  runCoxmed,
  writeStudy,
} from "./support/study.js";

const study = writeStudy("study", { effect: 0.6 });
const model = ["--exposure", injectionExposure, "--covariates", `age,${injectionCovariate}`];
const scanFigures = ["forest", "paths", "kaplan-meier", "alpha-beta", "qq", "penalty-path"];

function computeMedian(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The page's tables are in the same exposure order as the rows of the TSV files. */
async function assertScanTables(report) {
  const groupByExposure = (file) => [...Map.groupBy(readTable(report.directory, file), (row) => row.exposure).values()];
  const required = {
    "effects.tsv": [["log_hr", "se", "hr", "hr_low", "hr_high", "p"]],
    "mediators.tsv": [
      ["probe", "alpha", "alpha_se", "alpha_p", "beta", "beta_se", "beta_p", "joint_p", "joint_p_adj", "sobel_p_adj"],
      ["probe", "indirect", "indirect_se", "hr", "hr_low", "hr_high"],
    ],
    "top_probes.tsv": [["probe", "alpha", "alpha_p", "beta", "beta_p", "hr", "hr_low", "hr_high", "joint_p", "q_value"]],
    "factors.tsv": [["factor", "variance_explained", "alpha", "alpha_p", "beta", "beta_p", "indirect", "indirect_se"]],
    "ph_test.tsv": [["term", "chisq", "df", "p"]],
  };
  for (const [file, views] of Object.entries(required)) {
    const tables = await readPageTables(report, file);
    for (const rows of groupByExposure(file)) {
      for (const columns of views) {
        const table = tables.shift();
        assertTableMatches(table, file === "ph_test.tsv" ? [rows.at(-1), ...rows.slice(0, -1)] : rows, columns);
        if (!("significant" in rows[0])) continue;
        assert.deepEqual(table.rows.map((row) => row.marked), rows.map((row) => row.significant === "1"));
      }
    }
    assert.deepEqual(tables, []);
  }
}

test("a scan that finds mediators", async (t) => {
  const report = await openReport(runCoxmed("scan", ...study, ...model, "--annotation", "annotation.tsv", "--bootstrap", "20"));
  const { directory, page } = report;
  const mediators = readTable(directory, "mediators.tsv");

  await t.test("tables match the TSV files", () => assertScanTables(report));

  await t.test("summary lists the mediators and sample counts", async () => {
    const lead = await page.locator(".lead").innerText();
    assert.ok(lead.startsWith(`3 significant mediators of the effect of ${injectionExposure} `), lead);
    for (const name of [...injectionProbes, injectionGene]) assert.ok(lead.includes(name), name);
    const run = JSON.parse(readFileSync(join(directory, "run.json"), "utf8"));
    const text = await page.locator("main").innerText();
    assert.ok(text.includes(`${run.samples_used} samples with ${run.events} events`));
    assert.match(text, /Dropped: missing age\s+2\s+S0 and S1/);
    assert.ok(text.includes(`adjusted for age and ${injectionCovariate}`));
  });

  await t.test("forest plot matches the hazard ratios in the TSV files", async () => {
    const lines = await readFigure(report, "forest");
    const total = { ...readTable(directory, "effects.tsv")[0], probe: "Total" };
    for (const row of [...mediators, total]) {
      const lineIndex = lines.findIndex((line) => line === row.probe || line.startsWith(`${row.probe} (`));
      const displayed = /^(\S+) \((\S+) to (\S+)\)$/.exec(lines[lineIndex + 1]).slice(1);
      const columns = row.hr_adj === "NA" ? ["hr", "hr_low", "hr_high"] : ["hr_adj", "hr_adj_low", "hr_adj_high"];
      for (const [i, column] of columns.entries()) assertRounded(displayed[i], row[column], row.probe);
    }
  });

  await checkReport(t, report, [...scanFigures, "manhattan"]);
});

test("a scan by the published method", async (t) => {
  const report = await openReport(runCoxmed("scan", ...study, ...model, "--method", "published", "--ties", "breslow"));

  await t.test("tables match the TSV files", () => assertScanTables(report));

  await t.test("inflation factor matches probes.tsv", async () => {
    const squares = readTable(report.directory, "probes.tsv").map((row) => (row.beta / row.beta_se) ** 2);
    const displayed = (await readFigure(report, "qq")).findLast((line) => line.startsWith("λ = "));
    assertRounded(displayed.slice(4), computeMedian(squares) / 0.454936423, "λ");
  });

  await t.test("includes the method's description and warning", async () => {
    assert.match(await report.page.locator("h2:text-is('Methods') + p").innerText(), /Breslow.*Luo.*tuned by BIC/);
    assert.match(await report.page.locator(".caution").allInnerTexts().then(String), /false mediators/);
  });

  await checkReport(t, report, scanFigures);
});

test("a scan that finds no mediator", async (t) => {
  const report = await openReport(runCoxmed("scan", ...writeStudy("null", { effect: 0 }), ...model));
  await t.test("reports no significant mediator", async () => assert.match(await report.page.locator(".lead").innerText(), /^No significant mediator/));
  await t.test("tables match the TSV files", () => assertScanTables(report));
  await checkReport(t, report, scanFigures);
});

test("a confounded scan of correlated probes", async (t) => {
  const design = ["--design", "batch", "--probes", "1000", "--effect-scale", "2", "--block-correlation", "0.95", "--shared-alpha"];
  const directory = runCoxmed("generate", ...design);
  const inputs = ["--matrix", join(directory, "matrix.h5"), "--pheno", join(directory, "pheno.csv")];
  const report = await openReport(runCoxmed("scan", ...inputs, "--time", "time", "--event", "event", "--exposure", "exposure"));
  await t.test("tables match the TSV files", async () => {
    assert.ok(readTable(report.directory, "factors.tsv").length >= 5);
    await assertScanTables(report);
    const [table] = await readPageTables(report, "credible_sets.tsv");
    assertTableMatches(table, readTable(report.directory, "credible_sets.tsv"), ["lead_probe", "probe", "posterior", "alpha_p"]);
  });
  await checkReport(t, report, scanFigures);
});

test("a scan of several exposures", async (t) => {
  const report = await openReport(runCoxmed("scan", ...study, ...model, "--exposure", "arm"));
  await t.test("tables match the TSV files", () => assertScanTables(report));
  await t.test("survival plot compares each level with only the reference level", async () => {
    const legendLabels = (await readFigure(report, "kaplan-meier-3")).filter((line) => line.includes("(n = "));
    assert.deepEqual(legendLabels.slice(0, 2), ["a (n = 99)", "c (n = 100)"]);
  });
  await checkReport(t, report, [1, 2, 3].flatMap((number) => scanFigures.map((name) => `${name}-${number}`)));
});

test("an improvement screen", async (t) => {
  const baseline = ["--confounder", "age", "--covariates", injectionExposure];
  const report = await openReport(runCoxmed("improve", ...study, ...baseline, "--perturbations", "20"));
  const top = readTable(report.directory, "top.tsv");

  await t.test("top lists match top.tsv", async () => {
    const [summaryTable, ...lists] = await readPageTables(report, "top.tsv");
    const markers = summaryTable.rows.map((row) => top.find(({ marker }) => marker === row.cells[0]));
    assertTableMatches(summaryTable, markers, ["marker", "p_adj", "cv_idi", "cv_delta_c", "lists"]);
    assert.equal(markers.length, new Set(top.map((row) => row.marker)).size);
    assert.deepEqual(markers.slice(0, 3).map((row) => row.marker).toSorted(), injectionProbes.toSorted());
    assert.equal(lists.length, 10);
    for (const rows of Map.groupBy(top, (row) => row.criterion).values()) {
      const list = lists.shift();
      assertTableMatches(list, rows, ["marker", "rank", "value", "low", "high"]);
      assert.deepEqual(list.rows.map((row) => row.marked), rows.map((row) => row.lists >= 3));
    }
  });

  await t.test("correlation matrix matches correlation.tsv", async () => {
    const displayed = (await readFigure(report, "correlation")).filter((line) => /^−?\d\.\d\d$/.test(line));
    const exact = readTable(report.directory, "correlation.tsv").flatMap((row) => Object.values(row).slice(1));
    assert.equal(displayed.length, 100);
    for (const [i, value] of exact.entries()) assertRounded(displayed[i], value, `correlation ${i}`);
  });

  const curveCount = new Set(readTable(report.directory, "curves.tsv").map((row) => row.marker)).size;
  await checkReport(t, report, [...["curves", "curves-2", "curves-3"].slice(0, Math.ceil(curveCount / 12)), "correlation"]);
});

test("a simulation study of mediation", async (t) => {
  const grid = ["--samples", "100,200", "--method", "calibrated,published"];
  const report = await openReport(runCoxmed("simulate", ...grid, "--probes", "100", "--replicates", "6"));

  await t.test("tables match the TSV files", async () => {
    const [selection] = await readPageTables(report, "selection.tsv");
    const [estimation] = await readPageTables(report, "estimation.tsv");
    assertTableMatches(selection, readTable(report.directory, "selection.tsv"), ["samples", "method", "tpr", "fp", "fwer"]);
    assertTableMatches(estimation, readTable(report.directory, "estimation.tsv"), ["truth", "estimate", "coverage"]);
  });

  await t.test("sorts columns in ascending and descending order with NA last", async () => {
    const table = report.page.locator('table[data-file="estimation.tsv"]');
    const sortByColumn = async (source) => {
      await table.locator(`th[data-source="${source}"] button`).click();
      const [{ columns, rows }] = await readPageTables(report, "estimation.tsv");
      const column = columns.findIndex(({ sources }) => sources[0] === source);
      return rows.map((row) => row.cells[column]);
    };
    for (const sign of [1, -1]) {
      const displayed = await sortByColumn("estimate");
      const numbers = displayed.filter((text) => text !== "NA").toSorted((a, b) => sign * (a - b));
      assert.ok(numbers.length > 4 && numbers.length < displayed.length, "expected both numbers and NA in the estimate column");
      assert.deepEqual(displayed, [...numbers, ...displayed.slice(numbers.length).fill("NA")]);
    }
    assert.deepEqual([...new Set(await sortByColumn("probe"))], Array.from({ length: 10 }, (_, k) => `M${k + 1}`));
  });

  await checkReport(t, report, ["power", "box-plots"]);
});

test("a simulation study of improvement screening", async (t) => {
  const grid = ["--design", "improvement", "--case", "I,II", "--samples", "200"];
  const report = await openReport(runCoxmed("simulate", ...grid, "--probes", "60", "--replicates", "4"));

  await t.test("table matches screening.tsv", async () => {
    const [table] = await readPageTables(report, "screening.tsv");
    assertTableMatches(table, readTable(report.directory, "screening.tsv"), ["case", "coverage", "min_size_median"]);
  });

  await checkReport(t, report, ["power", "box-plots"]);
});
