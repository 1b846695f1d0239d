#!/usr/bin/env node
// A Berth renderer in Node, with no dependency, that reads lines and prints lines:
//
//   berth -r examples/node/renderer.mjs

import { randomUUID } from "node:crypto";
import { openSync } from "node:fs";
import { createInterface } from "node:readline";
import { WriteStream } from "node:tty";

import { decide } from "./decide.mjs";
import { PROTOCOL_VERSION, serve } from "./plugin.mjs";

/** @typedef {import("./decide.mjs").Candidate & {version: number, status?: string, deleted?: boolean}} Session */

// Stdin is berth's own, but stdout goes to its log.
const terminal = new WriteStream(openSync("/dev/tty", "w"));

/** Prints outside text, without the characters that would steer the terminal. @param {string} text */
const print = (text) => terminal.write(text.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, "\ufffd"));

serve((host) => {
  /** @type {Map<string, Session>} */
  let sessions = new Map();
  let group = ""; // the project's path, or "" for Temporary
  let selected = ""; // "" on the home
  let approval = "";
  const streamed = new Map(); // how much of each reply has been printed
  let queue = Promise.resolve();

  /** Runs a step once those before it are done, so that ten presses make one task. */
  const inTurn = (/** @type {() => Promise<unknown>} */ step) => {
    queue = queue.then(step).then(() => {}, (error) => void print(`${error.message}\n`));
  };

  /** Keeps a summary, unless what is known is newer. @param {Session & {projectPath?: string}} session */
  function learn(session) {
    const ours = session.deleted || (session.projectPath ?? "") === group;
    if (ours && session.version >= (sessions.get(session.id)?.version ?? 0)) sessions.set(session.id, session);
  }

  async function load() {
    sessions = new Map();
    (await host.call("session.list", { group })).sessions.forEach(learn);
  }

  async function create() {
    const { session } = await host.call("session.create", { id: randomUUID(), projectPath: group });
    learn(session);
    return session.id;
  }

  async function newTask() {
    const candidates = [...sessions.values()].map((s) => ({ ...s, leaving: s.deleted, busy: s.status !== "idle" }));
    selected = decide(candidates, selected).slot || (await create());
  }

  /** @param {string} content */
  async function send(content) {
    selected ||= await create();
    learn((await host.call("agent.prompt", { sessionId: selected, content, messageId: randomUUID() })).session);
  }

  const quit = () => inTurn(async () => host.notify("renderer.exit", { code: 0 }));

  /** @param {string} line */
  function obey(line) {
    if (line === "/quit") {
      quit();
    } else if (line === "/new") {
      print("\n== New task ==\n"); // at once, whatever the host is doing
      inTurn(newTask);
    } else if (line === "/stop") {
      inTurn(() => host.call("agent.abort", { sessionId: selected }));
    } else if (line === "/allow" || line === "/deny") {
      const answer = { requestId: approval, decision: line === "/allow" ? "allow-once" : "deny" };
      inTurn(() => host.call("permissions.resolve", answer));
    } else if (line.trim()) {
      inTurn(() => send(line));
    }
  }

  /** Prints one change to the selected task, and skips the kinds that it does not know. @param {any} change */
  function show({ type, message, messageId, text, error }) {
    if (type === "text" && streamed.has(messageId)) {
      streamed.set(messageId, streamed.get(messageId) + text.length);
      print(text);
    } else if (type === "row" && message.role === "assistant") {
      streamed.set(message.id, 0);
    } else if (type === "message" && message.role === "assistant") {
      print(`${message.content.slice(streamed.get(message.id))}\n`);
      streamed.delete(message.id);
    } else if (type === "turn.ended" && error) {
      print(`${error.message}\n`);
    }
  }

  /** @type {Record<string, (params: any) => void>} */
  const events = {
    "renderer.launch"(launch) {
      group = launch.group ?? "";
      inTurn(async () => {
        await host.call("app.handshake", { protocolVersion: PROTOCOL_VERSION });
        await host.call("events.subscribe");
        await load();
      });
      print("Type a prompt, or /new, /stop, /allow, /deny or /quit.\n");
      createInterface({ input: process.stdin, terminal: false }).on("line", obey).on("close", quit);
    },
    "renderer.shutdown": quit,
    "host.resync": () => inTurn(load),
    "session.changed": ({ session }) => learn(session),
    "session.deleted"({ id, version }) {
      learn({ id, version, messageCount: 0, deleted: true });
      if (id === selected) selected = "";
    },
    "agent.event": ({ sessionId, event }) => sessionId === selected && show(event),
    "permissions.request"({ sessionId, requestId, toolName, command, path }) {
      if (sessionId !== selected) return;
      approval = requestId;
      print(`${toolName} ${command ?? path}: /allow or /deny?\n`);
    },
  };
  return (method, params) => events[method]?.(params);
});
