// Node loads this into every process. In a test runner's, it asks for a report.
const script = process.argv[1] ?? "";
const isOutermost = process.env.PLATEAU_PROBE_TAKEN !== __dirname;

function wantedFiles(runner) {
  const tests = require("./request.json").only.filter((test) => test.runner === runner);
  return [...new Set(tests.map((test) => test.file))];
}

function addArguments(options, files) {
  const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
  const narrowing = files.length ? ["--passWithNoTests=true", ...files] : [];
  process.argv.splice(end, 0, ...options, ...narrowing);
}

const has = (option) => process.argv.some((word) => word.split("=")[0] === option);

function watchJest() {
  if (has("--testResultsProcessor")) return;
  const processor = require.resolve("./jest_results.cjs");
  const files = wantedFiles("jest").map((file) => file.replace(/[^\w/-]/g, "."));
  const options = [`--testResultsProcessor=${processor}`];
  if (files.length) options.push("--coverageThreshold={}");
  addArguments(options, files);
  // Jest leaves with no results when it finds no tests, or when a test calls `process.exit`.
  process.on("exit", (code) => {
    if (code || process.env.PLATEAU_JEST_REPORTED) return;
    const write = require("./events.cjs").openLog("jest");
    if (!new Error().stack.includes("jest-runner")) write("end");
  });
}

function watchVitest() {
  if (["list", "bench", "init"].includes(process.argv[2])) return;
  const files = wantedFiles("vitest");
  const options = has("--reporter") ? [] : ["--reporter=default"];
  options.push(`--reporter=${require.resolve("./vitest_reporter.mjs")}`);
  if (files.length && !has("--coverage")) options.push("--coverage.enabled=false");
  addArguments(options, files);
}

// `node --test` gives each file a process, and takes one that exits with 0 for a pass.
function watchTestFile() {
  const files = wantedFiles("node");
  const areTestFiles = files.every((file) => /test|spec/.test(require("path").basename(file)));
  if (files.length && areTestFiles && !files.includes(require("fs").realpathSync(script))) {
    process.exit(0);
  }
  const exit = process.exit;
  process.exit = function (...code) {
    const caller = new Error().stack.split("\n")[2] ?? "";
    if (!caller.includes("node:internal")) require("./events.cjs").openLog("node");
    return exit.apply(this, code);
  };
}

function watcher() {
  if (/\/(jest(\.js)?|react-scripts\/scripts\/test\.js)$/.test(script)) return watchJest;
  if (/\/vitest(\.m?js)?$/.test(script)) return watchVitest;
  return process.env.NODE_TEST_CONTEXT && script ? watchTestFile : null;
}

if (isOutermost && watcher() && require("worker_threads").isMainThread) {
  process.env.PLATEAU_PROBE_TAKEN = __dirname;
  // A test that looks for a program must find the real one.
  process.env.PATH = (process.env.PATH ?? "").replace(`${__dirname}/bin:`, "");
  watcher()();
}
