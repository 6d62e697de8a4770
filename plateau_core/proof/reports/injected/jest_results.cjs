// A results processor, which unlike a reporter leaves the project's own reporters in place.
const { failure, openLog, shown } = require("./events.cjs");

function facts(test, file) {
  const [message] = test.failureMessages;
  const compared = test.failureDetails?.[0]?.matcherResult;
  const isEquality = compared?.pass === false && "expected" in compared && "actual" in compared;
  return {
    ...(message && failure(message, message, file)),
    ...(isEquality && { expected: shown(compared.expected), got: shown(compared.actual) }),
  };
}

module.exports = (results) => {
  process.env.PLATEAU_JEST_REPORTED = "1";
  const write = openLog("jest");
  for (const { testFilePath: file, testExecError, testResults } of results.testResults) {
    if (testExecError) write("broken", { message: `${file}: ${testExecError.message}` });
    for (const test of testResults) {
      const ran = ["passed", "failed"].includes(test.status) && !test.failing;
      const name = [...test.ancestorTitles, test.title].join(" > ");
      const outcome = ran || test.status === "failed" ? test.status : "skipped";
      write("test", { file, name, title: test.title, outcome, ...facts(test, file) });
    }
  }
  write("end");
  return results;
};
