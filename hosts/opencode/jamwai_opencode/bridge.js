// Jamwai's OpenCode plugin, written by `jamwai setup`. It forwards events to `jamwai-hook opencode` and puts the
// answers in place; every decision is made there. An exception in a hook would end the user's turn, so only a
// guard's denial escapes.
import { spawn } from "node:child_process";

const SETUP = /*SETUP*/ null;

// No guard applies to these, which spares a process. Any other tool may be an MCP server's that writes a file.
const HARMLESS = /^(read|grep|glob|list|webfetch|websearch|task|skill|question|todoread|todowrite|jamwai_.*)$/;
const SPARE_MILLISECONDS = 120_000;
class Denial extends Error {}

// The hook waits for its payload, and leaves in silence if its input ends without one.
function startHook() {
  const [command, ...args] = SETUP.hook;
  const child = spawn(command, [...args, "--ahead"], { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
  const chunks = [];
  const answer = new Promise((resolve) => {
    child.on("error", () => resolve({ missing: true }));
    child.on("close", () => {
      try {
        resolve(JSON.parse(Buffer.concat(chunks).toString() || "{}"));
      } catch {
        resolve({});
      }
    });
  });
  child.stdin.on("error", () => {});
  child.stdout.on("data", (chunk) => chunks.push(chunk));
  return { child, answer };
}

// Starting Python is most of a hook's time, so the next one is started before its event comes.
let spare, dismissal;
function dismiss() {
  clearTimeout(dismissal);
  spare?.child.stdin.end();
  spare = undefined;
}

async function ask(payload) {
  try {
    const isWaiting = spare?.child.pid && spare.child.exitCode === null && spare.child.signalCode === null;
    const { child, answer } = isWaiting ? spare : startHook();
    spare = undefined;
    const limit = setTimeout(() => child.kill(), 5000);
    child.stdin.end(` ${JSON.stringify(payload)}`);
    const reply = await answer;
    clearTimeout(limit);
    dismiss();
    if (!reply.missing) {
      spare = startHook();
      dismissal = setTimeout(dismiss, SPARE_MILLISECONDS).unref();
    }
    return reply;
  } catch {
    return { missing: true };
  }
}

async function server({ client, directory }) {
  const headless = process.argv.includes("run");
  const sessions = new Map();
  const commands = new Map(); // the name that a command has here -> ours
  const failures = new Map(); // a failed call's id -> the answer to it
  let queue = Promise.resolve(); // events go one at a time, so that they are stored in order

  let unguarded = false; // as of the latest answer, which spares a process before each call

  function state(id) {
    if (!sessions.has(id)) sessions.set(id, { source: "continue" });
    return sessions.get(id);
  }

  function show(message) {
    if (headless) process.stderr.write(`${message}\n`);
    else client.tui.showToast({ body: { message, variant: "info", duration: 8000 } }).catch(() => {});
  }

  function exchange(sessionID, event, fields) {
    const session = state(sessionID);
    queue = queue
      .then(() => ask({ event, sessionID, directory, headless, child: session.child, root: session.root, ...fields }))
      .then((reply) => {
        if (reply.missing && !session.warned) show(SETUP.missing);
        session.warned ||= reply.missing;
        if (reply.notice) show(reply.notice);
        unguarded = Boolean(reply.unguarded);
        return reply;
      })
      .catch(() => ({}));
    return queue;
  }

  const send = (...event) => exchange(...event).then((reply) => reply.context ?? "");

  // Asked for once in a context, so that the system prompt stays byte for byte the same and caching holds.
  function opening(id) {
    const session = state(id);
    return (session.opening ??= send(id, "start", { source: session.source }));
  }

  function failed(part) {
    if (part?.type !== "tool" || part.state?.status !== "error" || failures.has(part.id)) return;
    const { input: args, error } = part.state;
    failures.set(part.id, send(part.sessionID, "tool", { tool: part.tool, callID: part.callID, args, error }));
  }

  function flush(id) {
    const session = state(id);
    if (session.reply) send(id, "reply", session.reply);
    session.reply = undefined;
  }

  const hooks = {
    async config(config) {
      config.mcp = { jamwai: { type: "local", command: SETUP.mcp }, ...config.mcp };
      config.instructions = [...new Set([...(config.instructions ?? []), SETUP.instructions])];
      config.command ??= {};
      for (const [name, command] of Object.entries(SETUP.commands)) {
        const taken = config.command[name] && config.command[name].template !== command.template;
        const free = taken ? `jamwai-${name}` : name;
        config.command[free] = command;
        commands.set(free, name);
      }
    },
    async event({ event: { type, properties } }) {
      if (type === "session.created") {
        const { id, parentID } = properties.info;
        const root = parentID && (state(parentID).root ?? parentID);
        Object.assign(state(id), { source: "new", child: Boolean(parentID), root });
      }
      if (type === "message.part.updated") failed(properties.part);
      if (type === "session.idle") flush(properties.sessionID);
    },
    async "command.execute.before"(input) {
      state(input.sessionID).command = { name: commands.get(input.command), foreign: input.command, text: input.arguments };
    },
    async "chat.message"({ sessionID }, { message, parts }) {
      const session = state(sessionID);
      const command = session.command;
      session.command = session.compacting = undefined;
      flush(sessionID);
      session.reply = { text: "", id: message.id }; // a turn ends even if the agent says nothing
      await opening(sessionID);
      const text = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
      const context = await (command ? send(sessionID, "command", { ...command, id: message.id }) : send(sessionID, "prompt", { text: text.join("\n"), id: message.id }));
      const last = parts.at(-1)?.id;
      if (context && last) {
        parts.push({ id: `${last}j`, sessionID, messageID: message.id, type: "text", synthetic: true, text: context });
      }
    },
    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      if (!sessionID || SETUP.sideCalls.some((start) => system[0]?.startsWith(start))) return;
      state(sessionID).compacting = false;
      const block = await opening(sessionID);
      if (block) system.push(block);
    },
    async "experimental.session.compacting"({ sessionID }) {
      Object.assign(state(sessionID), { compacting: true, source: "compact", opening: undefined });
    },
    async "experimental.text.complete"({ sessionID, messageID }, { text }) {
      const session = state(sessionID);
      if (session.compacting) send(sessionID, "summary", { text, id: messageID });
      else session.reply = { text, id: messageID };
    },
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const { root } = state(sessionID);
      if (tool.startsWith("jamwai_")) args.jamwai_session = `opencode ${root ? `${root} ` : ""}${sessionID}`;
      await queue;
      if (unguarded || HARMLESS.test(tool)) return;
      const { decision } = await exchange(sessionID, "before_tool", { tool, callID, args });
      if (decision) throw new Denial(decision.reason);
    },
    async "tool.execute.after"({ tool, sessionID, callID, args }, output) {
      const error = output.metadata?.exit || tool === "invalid" ? output.output : undefined;
      const answers = tool === "question" ? output.output : undefined;
      const piped = tool === "bash" && !error && args?.command?.includes?.("|") ? output.output : undefined;
      const answer = send(sessionID, "tool", { tool, callID, args, error, answers, output: piped, exit: output.metadata?.exit });
      if (typeof output.output === "string" && (await answer)) output.output += `\n\n${await answer}`;
    },
    // A tool that throws skips the hook above, so its lesson joins the error on the way to the model.
    async "experimental.chat.messages.transform"(_, { messages }) {
      messages.at(-1)?.parts.forEach(failed);
      for (const part of messages.flatMap((message) => message.parts)) {
        const lesson = await failures.get(part.id);
        if (lesson && !part.state.error.includes(lesson)) part.state.error += `\n\n${lesson}`;
      }
    },
    async dispose() {
      for (const [id, session] of sessions) {
        flush(id);
        if (session.opening && !session.child) send(id, "end");
      }
      await queue;
      dismiss();
    },
  };

  const guarded = ([name, hook]) => [
    name,
    (...args) => hook(...args).catch((error) => {
      if (error instanceof Denial) throw error;
      send("", "failure", { hook: name, error: error?.name });
    }),
  ];
  return Object.fromEntries(Object.entries(hooks).map(guarded));
}

export default {
  id: "jamwai",
  server: async (input) => (/^(|0|off|false|no|n|f)$/i.test(process.env.JAMWAI_DISABLE ?? "") ? server(input) : {}),
};
