// Plateau's plugin for OpenCode, written by `plateau init --host opencode`. Do not edit it.
// It hands each event to one command and carries out the answer: {context, message, refusal}.
// A command that is gone, fails or takes too long says nothing, so it blocks nothing.
import { spawn } from "node:child_process"

const SECONDS = {
  "session.started": 30,
  "chat.message": 30,
  "experimental.session.compacting": 30,
  "session.compacted": 30,
  "session.idle": 900,
  "subagent.idle": 30,
  "session.ended": 20,
}
const USUAL_SECONDS = 10
const GUARDED = ["bash", "edit", "multiedit", "write", "apply_patch", "patch"]
const LONG_WAIT_MS = 120_000 // before a retry: the account's limit, and no passing fault
const SLOW_STOP_MS = 3_000

const given = (...words) => process.argv.slice(2).some((word) => words.includes(word))
const HEADLESS = given("run") && !given("--interactive", "-i", "--mini")
const SERVER = given("serve", "web", "acp") || (process.env.OPENCODE_CLIENT ?? "cli") !== "cli"

class Bridge {
  sessions = new Map() // id -> what is known of it in this process
  unfinished = new Set()
  stopJudges = new Set()
  foreground = null
  closing = false

  constructor(client, directory, command) {
    Object.assign(this, { client, directory, command })
  }

  // Talking to Plateau, and to the person.

  async ask(name, session, fields = {}) {
    const main = await this.mainOf(session)
    const payload = {
      session_id: main.id,
      cwd: this.directory,
      hook_event_name: name,
      headless: HEADLESS,
      agent_id: main === session ? undefined : session.id,
      agent: session.agent,
      model: session.model?.modelID,
      limit: session.limit,
      replied_at: session.repliedAt,
      ...fields,
    }
    const answer = await this.run(name, payload)
    if (answer.message) this.tell(answer.message)
    return answer
  }

  run(name, payload) {
    return new Promise((resolve) => {
      const stdio = ["pipe", "pipe", "ignore"]
      const child = spawn("/bin/sh", ["-c", this.command], { stdio, detached: true })
      const end = () => attempt(() => process.kill(-child.pid, "SIGTERM"))
      const timer = setTimeout(end, 1000 * (SECONDS[name] ?? USUAL_SECONDS))
      const chunks = []
      const finish = async () => {
        clearTimeout(timer)
        this.stopJudges.delete(end)
        resolve((await attempt(() => JSON.parse(Buffer.concat(chunks).toString()))) ?? {})
      }
      if (name === "session.idle") this.stopJudges.add(end)
      child.on("error", finish).on("close", finish)
      child.stdout.on("data", (chunk) => chunks.push(chunk))
      child.stdin.on("error", () => {}).end(JSON.stringify(payload))
    }).catch(() => ({}))
  }

  tell(message, duration = 10_000) {
    if (HEADLESS) console.error(message)
    else attempt(() => this.client.tui.showToast({ body: { message, variant: "info", duration } }))
  }

  // OpenCode does not wait for what an event sets off, so we do before it exits.
  later(work) {
    const promise = attempt(work).finally(() => this.unfinished.delete(promise))
    this.unfinished.add(promise)
    return promise
  }

  // Sessions.

  session(id) {
    if (!this.sessions.has(id)) this.sessions.set(id, { id, turn: 0, failed: new Set() })
    return this.sessions.get(id)
  }

  async mainOf(session) {
    session.info ??= attempt(() => this.client.session.get({ path: { id: session.id } }))
    const parent = (await session.info)?.data?.parentID
    session.parent = parent && this.session(parent)
    return parent ? this.mainOf(session.parent) : session
  }

  // OpenCode announces no start for a session that is taken up again, and no end at all.
  async start(session) {
    const request = { path: { id: session.id }, query: { limit: 1 } }
    const isFresh = !(await attempt(() => this.client.session.messages(request)))?.data?.length
    const left = this.foreground
    const isCleared = isFresh && !SERVER && left?.started && !left.working
    if (isCleared) await this.end(left, "clear")
    session.started = true
    const source = isCleared ? "clear" : isFresh ? "startup" : "resume"
    return this.ask("session.started", session, { source })
  }

  end(session, reason) {
    session.started = false
    return this.ask("session.ended", session, { reason })
  }

  wake(session) {
    Object.assign(session, { working: true, turn: session.turn + 1, finish: null, error: null })
  }

  async prompted(input, output) {
    const session = this.session(input.sessionID)
    const { agent, model, id } = output.message
    const parts = output.parts.filter((part) => ["text", "subtask"].includes(part.type))
    // Other plugins add notes that no reply follows.
    if (parts.length && parts.every((part) => part.synthetic || part.ignored)) return
    this.wake(Object.assign(session, { agent, model, said: undefined }))
    if ((await this.mainOf(session)) !== session || parts.some((part) => part.metadata?.plateau)) return
    const start = session.started ? {} : await this.start(session)
    this.foreground = session
    await session.recalling
    const answer = await this.ask("chat.message", session, { message_id: id, parts })
    const text = [start.context, session.memory, answer.context].filter(Boolean).join("\n")
    const last = output.parts.at(-1)
    if (!text || !last) return
    // In the conversation it outlives this process, as it would not in the system prompt.
    session.memory = ""
    const place = { id: `${last.id}p`, messageID: id, sessionID: session.id }
    output.parts.push({ ...place, type: "text", text, synthetic: true })
  }

  // Idle also follows /compact, an error, Esc and a refused permission. None of those is a stop.
  async settle(session) {
    session.compacting = false
    if (!session.working) return
    session.working = false
    const { turn, error, said, finish } = session
    if ((await this.mainOf(session)) !== session) return this.ask("subagent.idle", session, { said })
    if (error && error.name !== "MessageAbortedError") return this.ask("session.error", session, { error })
    if (error || !finish || finish === "tool-calls") return this.ask("session.aborted", session)
    const delegating = [...this.sessions.values()].some((each) => each.parent === session && each.working)
    const notice = setTimeout(() => this.tell("Plateau is checking this stop…", 4_000), SLOW_STOP_MS)
    const { refusal } = await this.ask("session.idle", session, { said, delegating })
    clearTimeout(notice)
    if (session.turn !== turn || (this.closing && !HEADLESS)) return // the person has moved on
    if (refusal) return this.sendBack(session, refusal)
    if (!HEADLESS) return this.ask("session.waiting", session)
  }

  async sendBack(session, text) {
    const { providerID, modelID, variant } = session.model ?? {}
    const parts = [{ type: "text", text, metadata: { plateau: "refusal" } }]
    const body = { agent: session.agent, model: { providerID, modelID }, variant, parts }
    if (HEADLESS) console.error(text)
    await this.client.session.prompt({ path: { id: session.id }, body })
    // `opencode run` has stopped printing by now.
    if (HEADLESS && session.said) console[given("json", "--format=json") ? "error" : "log"](session.said)
    this.later(() => this.settle(session))
  }

  // Events.

  heard({ type, properties }) {
    const id = properties?.sessionID ?? properties?.part?.sessionID ?? properties?.info?.sessionID
    if (!id) return
    const session = this.session(id)
    const report = (name, fields) => this.later(() => this.ask(name, session, fields))
    switch (type) {
      case "message.updated":
        if (properties.info.role === "assistant") session.repliedAt = properties.info.time?.created
        return
      case "message.part.updated": {
        const { tool, callID, state } = properties.part
        if (!this.follow(session, properties.part)) return
        return report("tool.failed", { ...call(tool, callID, state.input), error: state.error })
      }
      case "permission.asked":
        if (this.closing) this.later(() => this.reject(properties))
        return report(type, { permission: properties.permission, patterns: properties.patterns })
      case "question.asked":
        return report(type)
      case "permission.replied":
      case "question.replied":
        return report("permission.replied")
      case "session.status": {
        const { type, next, message } = properties.status
        session.busy = type !== "idle"
        const error = { name: "APIError", data: { message, statusCode: 429 } }
        return next - Date.now() > LONG_WAIT_MS && report("session.error", { error })
      }
      case "session.error":
        return void (session.error = properties.error)
      case "session.compacted":
        session.compacting = false
        return void (session.recalling = this.later(() => this.recall(session)))
      case "session.idle":
        return this.later(() => this.settle(session))
    }
  }

  // Whether the part is a call that has just failed, for which no hook fires.
  follow(session, part) {
    if (part.type === "compaction") session.trigger = part.auto ? "auto" : "manual"
    if (session.compacting || !session.busy) return false // a fork's parts are copied at rest
    if (part.type === "step-start") this.wake(session)
    if (part.type === "step-finish") session.finish = part.reason
    if (part.type === "text" && part.time?.end && !part.synthetic) session.said = part.text
    const isNew = part.state?.status === "error" && !session.failed.has(part.id)
    return isNew && session.failed.add(part.id)
  }

  async recall(session) {
    if ((await this.mainOf(session)) !== session) return
    session.memory = (await this.ask("session.compacted", session, { source: "compact" })).context
  }

  // As `opencode run` did while it listened: nobody is there to answer.
  reject({ id, sessionID }) {
    const request = { path: { id: sessionID, permissionID: id }, body: { response: "reject" } }
    return this.client.postSessionIdPermissionsPermissionId(request)
  }

  // `opencode run` leaves at the first stop. Waiting here is what lets a refusal hold it.
  async close() {
    this.closing = true
    const open = [...this.sessions.values()].filter((session) => session.started)
    if (HEADLESS) for (const session of open) this.later(() => this.settle(session))
    else for (const end of this.stopJudges) end()
    while (HEADLESS && this.unfinished.size) await Promise.all(this.unfinished)
    await Promise.all(open.map((session) => this.end(session, "exit")))
  }

  hooks() {
    const safely = (hook) => (input, output) => attempt(() => hook(input, output))
    return {
      event: safely(({ event }) => void this.heard(event)),
      dispose: safely(() => this.closing || this.close()),
      "chat.message": safely((input, output) => this.prompted(input, output)),
      "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
        if (!GUARDED.includes(tool)) return
        const session = this.session(sessionID)
        const answer = await attempt(() => this.ask("tool.execute.before", session, call(tool, callID, args)))
        if (answer?.refusal) throw new Error(answer.refusal)
      },
      "tool.execute.after": safely(async ({ tool, sessionID, callID, args }, result) => {
        const { exit, sessionId, answers } = result?.metadata ?? {}
        const output = result?.output ?? result?.content?.map((block) => block.text ?? "").join("\n")
        const fields = { ...call(tool, callID, args), output, metadata: { exit, sessionId, answers } }
        await this.ask("tool.execute.after", this.session(sessionID), fields)
      }),
      "shell.env": safely(async ({ sessionID }, output) => {
        if (sessionID) output.env.OPENCODE_SESSION_ID = (await this.mainOf(this.session(sessionID))).id
      }),
      "experimental.session.compacting": safely(async ({ sessionID }, output) => {
        const session = Object.assign(this.session(sessionID), { compacting: true, memory: "" })
        const fields = { trigger: session.trigger }
        const { context } = await this.ask("experimental.session.compacting", session, fields)
        if (context) output.context.push(context)
      }),
      // No prompt follows a compaction in the middle of a turn, so its memory goes here until one does.
      "experimental.chat.system.transform": safely(async ({ sessionID, model }, { system }) => {
        const session = this.session(sessionID)
        if (model.id === session.model?.modelID) session.limit = model.limit
        await session.recalling
        if (session.memory) system.push(`${system.pop() ?? ""}\n\n${session.memory}`)
      }),
    }
  }
}

const call = (tool, id, input) => ({ tool_name: tool, call_id: id, tool_input: input })

async function attempt(work) {
  try {
    return await work()
  } catch {
    return undefined
  }
}

// One bridge serves a folder, however many copies of this file are loaded for it.
export const Plateau = async ({ client, directory }, options) => {
  const bridges = (globalThis[Symbol.for("plateau")] ??= new Map())
  const known = bridges.get(directory)
  if (known?.client === client) return {}
  const bridge = HEADLESS && known ? known : new Bridge(client, directory, options?.command ?? COMMAND)
  bridges.set(directory, Object.assign(bridge, { client }))
  return bridge.hooks()
}
