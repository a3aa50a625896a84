// Writes small studies, runs coxmed on them and reads its tables.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const program = process.env.COXMED ?? resolve(import.meta.dirname, "../../../build/coxmed");

export const temporaryDirectory = mkdtempSync(join(tmpdir(), "coxmed-browser-"));
process.on("exit", () => rmSync(temporaryDirectory, { recursive: true }));

/** Names that execute in HTML or a spreadsheet unless escaped. The probe names are those of the true mediators. */
export const injectionProbes = ["<script>window.ran=1</script>", "=1+1", `"><img src=x onerror=window.ran=1>&amp;`];
export const injectionExposure = "<script>";
export const injectionCovariate = "=2+2";
export const injectionGene = "</text><b>";

/** Lehmer's generator, seeded so that the study is reproducible. */
function createRandomGenerator(seed) {
  const drawUniform = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const drawNormal = () => Math.sqrt(-2 * Math.log(drawUniform())) * Math.cos(2 * Math.PI * drawUniform());
  return { drawUniform, drawNormal };
}

function writeTable(name, rows) {
  const quoteCell = (cell) => (String(cell).includes('"') ? `"${cell.replaceAll('"', '""')}"` : cell);
  writeFileSync(join(temporaryDirectory, name), rows.map((row) => `${row.map(quoteCell).join("\t")}\n`).join(""));
}

/** Returns the CLI options for the files written. With `effect` 0, no probe affects survival. Two ages are NA. */
export function writeStudy(name, { effect, sampleCount = 300, probeCount = 400 }) {
  const { drawUniform, drawNormal } = createRandomGenerator(20200417);
  const names = Array.from({ length: probeCount }, (_, k) => injectionProbes[k] ?? `cg${k}`);
  const samples = Array.from({ length: sampleCount }, (_, i) => {
    const exposed = Number(drawUniform() < 0.5);
    const age = Math.round(40 + 40 * drawUniform());
    const values = names.map((_, k) => (k < injectionProbes.length ? exposed : 0) + drawNormal());
    const linearPredictor = 0.2 * exposed + 0.02 * (age - 60) + effect * (values[0] + values[1] - values[2]);
    const eventTime = -Math.log(drawUniform()) * Math.exp(-linearPredictor);
    const censoringTime = 4 * drawUniform();
    const outcome = [Math.ceil(365 * Math.min(eventTime, censoringTime)), Number(eventTime <= censoringTime)];
    return { values, row: [`S${i}`, ...outcome, exposed, i < 2 ? "NA" : age, drawNormal().toFixed(3), "abc"[i % 3]] };
  });
  const header = ["id", "days", "dead", injectionExposure, "age", injectionCovariate, "arm"];
  writeTable(`${name}-pheno.tsv`, [header, ...samples.map(({ row }) => row)]);
  writeTable(`${name}-matrix.tsv`, [
    ["probe", ...samples.map(({ row }) => row[0])],
    ...names.map((probe, k) => [probe, ...samples.map(({ values }) => values[k].toFixed(4))]),
  ]);
  writeTable("annotation.tsv", [
    ["probe", "chr", "pos", "gene"],
    ...names.map((probe, k) => [probe, `chr${1 + (k % 5)}`, Math.ceil(1e8 * drawUniform()), k ? `G${k}` : injectionGene]),
  ]);
  return ["--matrix", `${name}-matrix.tsv`, "--pheno", `${name}-pheno.tsv`, "--time", "days", "--event", "dead"];
}

/** Returns the output directory. */
export function runCoxmed(...args) {
  const directory = join(mkdtempSync(join(temporaryDirectory, "run-")), "results");
  execFileSync(program, [...args, "--out", directory, "--quiet"], { cwd: temporaryDirectory, stdio: "pipe", timeout: 120_000 });
  return directory;
}

/** The unquoted cells of each line, as a spreadsheet parses them. */
export function readCells(directory, file) {
  const unquoteCell = (cell) => (cell.startsWith('"') ? cell.slice(1, -1).replaceAll('""', '"') : cell);
  const lines = readFileSync(join(directory, file), "utf8").split("\n").slice(0, -1);
  return lines.map((line) => line.split("\t").map(unquoteCell));
}

/** One object per row, without the leading apostrophes that escape formulas. */
export function readTable(directory, file) {
  const [header, ...rows] = readCells(directory, file);
  return rows.map((row) => Object.fromEntries(row.map((cell, i) => [header[i], cell.replace(/^'/, "")])));
}
