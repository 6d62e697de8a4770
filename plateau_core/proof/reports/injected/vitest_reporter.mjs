// Vitest calls `onFinished` up to version 3, and `onTestRunEnd` from version 3 on.
import { createRequire } from "node:module";

const { failure, openLog } = createRequire(import.meta.url)("./events.cjs");
const OUTCOMES = { pass: "passed", fail: "failed" };

function report(write, task, file, titles) {
  const [error] = task.result?.errors ?? [];
  if (task.tasks) {
    if (error) write("broken", { message: `${file}: ${error.message}` });
    for (const child of task.tasks) report(write, child, file, [...titles, child.name]);
    return;
  }
  const outcome = OUTCOMES[task.result?.state] ?? "skipped";
  const isEquality = error?.diff !== undefined;
  write("test", {
    file,
    name: titles.join(" > "),
    title: task.name,
    outcome: task.fails && outcome === "passed" ? "skipped" : outcome,
    ...(error && failure(error.message, error.stack, file)),
    ...(isEquality && { expected: error.expected, got: error.actual }),
  });
}

export default class {
  onTestRunEnd(modules) {
    this.onFinished(modules.map((module) => module.task));
  }

  onFinished(files = []) {
    if (this.hasReported) return;
    this.hasReported = true;
    const write = openLog("vitest");
    for (const file of files) report(write, file, file.filepath, []);
    write("end");
  }
}
