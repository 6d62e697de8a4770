// A reporter for `node --test` that prints nothing.
const { resolve } = require("path");
const { fileURLToPath } = require("url");
const { failure, openLog, shown } = require("./events.cjs");

function facts(error, file) {
  const cause = error?.cause ?? error;
  if (!cause) return {};
  const { message, line } = failure(cause.message ?? cause, cause.stack, file);
  const isEquality = /^(deep)?(strict)?equal$|^==$/i.test(cause.operator);
  return {
    message,
    ...(line && { line }),
    ...(isEquality && { expected: shown(cause.expected), got: shown(cause.actual) }),
  };
}

module.exports = async function* (events) {
  if (process.env.PLATEAU_PROBE_TAKEN === __dirname) {
    for await (const _ of events);
    return;
  }
  const write = openLog("node");
  const titles = [];
  const errorLines = {};
  for await (const { type, data } of events) {
    const file = data.file?.startsWith("file:") ? fileURLToPath(data.file) : data.file;
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:stderr" && /^\w*Error\b/.test(data.message)) {
      errorLines[resolve(file)] = data.message;
    }
    if ((type !== "test:pass" && type !== "test:fail") || data.details?.type === "suite") continue;
    if (data.nesting === 0 && resolve(data.name) === file) {
      const cause = errorLines[file] ?? data.details?.error?.message;
      if (type === "test:fail") write("broken", { message: `${file}: ${cause}` });
      continue;
    }
    const name = [...titles.slice(0, data.nesting), data.name].join(" > ");
    const ran = type === "test:pass" ? "passed" : "failed";
    const outcome = data.skip || data.todo ? "skipped" : ran;
    write("test", { file, name, outcome, line: data.line, ...facts(data.details?.error, file) });
  }
  write("end");
};
