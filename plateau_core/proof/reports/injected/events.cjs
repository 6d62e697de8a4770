// One run's file of events, for the runners written in JavaScript.
const { appendFileSync } = require("fs");
const { join } = require("path");
const { inspect } = require("util");

exports.openLog = (runner) => {
  const path = join(__dirname, "events", `${(Date.now() / 1000).toFixed(3)}-${process.pid}`);
  const write = (event, fields) => {
    try {
      appendFileSync(path, JSON.stringify({ event, ...fields }) + "\n");
    } catch {
      // A full disk must not fail the tests.
    }
  };
  write("start", { runner });
  return write;
};

exports.shown = (value) => inspect(value, { depth: 4, breakLength: Infinity }).slice(0, 20000);

// What an error says, and the line of `file` that it came through.
exports.failure = (message, stack, file) => ({
  message: String(message ?? "").split(/\n\s+at /)[0].slice(0, 2000),
  line: parseInt(String(stack).split(`${file}:`)[1]) || undefined,
});
