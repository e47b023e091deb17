/**
 * Lets Pi coordinate specialists. It relays tools, commands and events to `orca-delegate relay`, which makes
 * every decision; wire.go describes the messages. `orca-delegate install pi` writes this file, and replaces it.
 */
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { ExtensionAPI, ExtensionContext, Theme, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Component, Text, truncateToWidth } from "@earendil-works/pi-tui";

// Pi's loader takes milliseconds for each import.
const { spawn } = process.getBuiltinModule("node:child_process");
const { existsSync } = process.getBuiltinModule("node:fs");
const { createInterface } = process.getBuiltinModule("node:readline");

const EXECUTABLE = "@EXECUTABLE@";
const SKILL = "@SKILL@";
const NAME = "orca-delegate";
const COMPACT_LINES = 4;
const RESTARTS = 6;

type Details = { delivers?: string[]; shown?: string };
type Tool = { name: string; description: string; schema: ToolDefinition["parameters"] };
type Row = { name?: string; tone: "accent" | "warning" | "error" | "dim"; text: string };
type Reply = { text: string; details?: Details; failed?: boolean; prompt?: boolean };
type Order =
  | { type: "setup"; text?: string; tools?: Tool[] }
  | ({ type: "reply"; id: string } & Reply)
  | { type: "dialog"; id: string; text: string; options: string[] }
  | { type: "wake"; text: string; details: Details }
  | { type: "widget"; rows?: Row[] }
  | { type: "warn"; text: string }
  | { type: "probe" };
type Request = { settle: (reply: Reply) => void; signal?: AbortSignal | undefined };

/** The relay of one loaded conversation. */
class Relay {
  guidance = "";
  rows: Row[] = [];
  dialogs = 0;
  readonly ready: Promise<void>;
  private becomeReady = () => {};
  private child: ChildProcessWithoutNullStreams | undefined;
  private closed = false;
  private failures = 0;
  private requests = 0;
  private readonly waiting = new Map<string, Request>();
  private readonly pi: ExtensionAPI;
  private readonly ctx: ExtensionContext;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, onDemand: boolean) {
    this.pi = pi;
    this.ctx = ctx;
    this.ready = new Promise((resolve) => (this.becomeReady = resolve));
    if (onDemand) this.becomeReady();
    else setImmediate(() => this.start());
  }

  /** Sends an event with Pi's state. */
  tell(type: string, fields: object = {}): void {
    if (!this.child) return;
    const { ctx } = this;
    const state = {
      session: ctx.sessionManager.getSessionId(),
      file: ctx.sessionManager.getSessionFile(),
      dir: ctx.cwd,
      mode: ctx.mode,
      provider: ctx.model?.provider,
      model: ctx.model?.id,
      effort: this.pi.getThinkingLevel(),
      idle: this.idle(),
    };
    this.child.stdin.write(`${JSON.stringify({ type, ...fields, state })}\n`);
  }

  request(type: "call" | "command", fields: object, signal?: AbortSignal): Promise<Reply> {
    const id = String(++this.requests);
    return new Promise((resolve) => {
      signal?.throwIfAborted();
      const cancel = () => this.tell("cancel", { id });
      const settle = (reply: Reply) => {
        this.waiting.delete(id);
        signal?.removeEventListener("abort", cancel);
        resolve(reply);
      };
      this.waiting.set(id, { settle, signal });
      signal?.addEventListener("abort", cancel);
      this.start();
      this.tell(type, { ...fields, id });
      if (this.closed) this.close();
    });
  }

  close(): void {
    this.child?.stdin.end();
    this.child = undefined;
    this.closed = true;
    this.hangUp("Pi left this conversation");
  }

  private idle(): boolean {
    return this.ctx.isIdle() && !this.ctx.hasPendingMessages() && this.dialogs === 0;
  }

  private start(): void {
    if (this.child || this.closed) return;
    const began = Date.now();
    const child = spawn(EXECUTABLE, ["relay"], { windowsHide: true });
    let cause = "it was ended";
    this.child = child;
    child.stdin.on("error", () => {}); // "close" follows
    child.stderr.on("data", (data) => (cause = printable(String(data).slice(0, 300))));
    child.on("error", (error) => (cause = error.message));
    child.on("close", () => {
      if (this.closed) return;
      this.child = undefined;
      this.hangUp(`its relay stopped (${cause})`);
      this.failures = Date.now() - began > 5000 ? 0 : this.failures + 1;
      if (this.failures < RESTARTS) setTimeout(() => this.start(), 50 * 2 ** this.failures).unref();
      else this.ctx.ui.notify(`${NAME} cannot run (${cause}). Run "${NAME} install pi", then /reload.`, "warning");
    });
    createInterface({ input: child.stdout }).on("line", (line) => this.closed || this.obey(JSON.parse(line) as Order));
    this.tell("open");
  }

  private hangUp(cause: string): void {
    this.becomeReady();
    const text = `${NAME} gave no answer: ${cause}. Repeat the same call; nothing is done twice.`;
    for (const { settle } of this.waiting.values()) settle({ text, failed: true });
  }

  private obey(order: Order): void {
    const { pi, ctx } = this;
    switch (order.type) {
      case "setup":
        this.guidance = order.text ?? "";
        for (const tool of order.tools ?? []) pi.registerTool(this.define(tool));
        return this.becomeReady();
      case "reply":
        return this.waiting.get(order.id)?.settle(order);
      case "dialog": {
        const signal = this.waiting.get(order.id)?.signal;
        const answer = (text?: string) => this.tell("answer", { id: order.id, text });
        return void ctx.ui.select(order.text, order.options, signal && { signal }).then(answer, () => answer());
      }
      case "wake":
        if (!this.idle()) return this.tell("held");
        pi.sendMessage({ customType: NAME, content: order.text, display: true, details: order.details }, { triggerTurn: true });
        return this.tell("woken");
      case "widget":
        this.rows = order.rows ?? [];
        return ctx.ui.setWidget(NAME, order.rows && ((_tui: unknown, theme: Theme) => lines(this.rows.map((row) => theme.fg(row.tone, ` ${row.text}`)))));
      case "warn":
        return ctx.ui.notify(order.text, "warning");
      case "probe":
        return this.tell("changed");
    }
  }

  private define({ name, description, schema }: Tool): ToolDefinition<Tool["schema"], Details | undefined> {
    return {
      name,
      label: name,
      description,
      parameters: schema,
      execute: async (_id, input, signal) => {
        const { text, details, failed } = await this.request("call", { name, input }, signal);
        return { content: [{ type: "text", text }], details, isError: failed ?? false };
      },
      renderCall: (input, theme, { expanded }) => {
        const { name: who, action, endpoint, brief, args } = input as Record<string, unknown>;
        const facts = [who, endpoint, action, args && JSON.stringify(args)].filter(Boolean).join(" · ");
        const title = `${theme.fg("toolTitle", theme.bold(name))} ${theme.fg("accent", printable(facts))}`;
        const rest = typeof brief === "string" ? printable(brief).split("\n").map((line) => theme.fg("muted", line)) : [];
        return expanded ? new Text([title, ...rest].join("\n"), 0, 0) : lines([title, ...rest.slice(0, 1)]);
      },
      renderResult: ({ content, details }, { expanded }, theme, context) => {
        const text = details?.shown ?? content.map((part) => (part.type === "text" ? printable(part.text) : "")).join("\n");
        return folded(text, expanded, theme, context.keyHint("app.tools.expand", "to expand"));
      },
    };
  }
}

/** For the little text that reaches the screen without passing through the relay. */
function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

/** Lines that are cut at the edge of the screen, not wrapped. */
function lines(texts: string[]): Component {
  return { render: (width) => texts.map((text) => truncateToWidth(text.replaceAll("\n", " "), width, "…")), invalidate() {} };
}

function folded(text: string, expanded: boolean, theme: Theme, hint: string, title?: string, pad = 0): Component {
  const body = new Text(text.split("\n").map((line) => theme.fg("toolOutput", line)).join("\n"), pad, 0);
  return {
    invalidate: () => body.invalidate(),
    render(width) {
      const all = body.render(width);
      const edge = (line: string) => truncateToWidth(" ".repeat(pad) + line, width, "…");
      const more = all.length - COMPACT_LINES;
      const shown = expanded || more <= 1 ? all : [...all.slice(0, COMPACT_LINES), edge(`${theme.fg("muted", `… ${more} more lines,`)} ${hint}`)];
      return title ? [edge(title), ...shown] : shown;
    },
  };
}

export default function coordinator(pi: ExtensionAPI): void {
  let relay: Relay | undefined;
  // A specialist that may not delegate needs only the commands. Its charter can grow, so a reload asks the relay.
  const commandsOnly = process.env.ORCA_DELEGATE_DELEGATES === "false";
  delete process.env.ORCA_DELEGATE_DELEGATES;

  pi.on("session_start", async (_event, ctx) => {
    relay?.close();
    relay = new Relay(pi, ctx, commandsOnly);
    // A saved conversation is drawn next, and needs the tools' renderers. A new one need not wait.
    if (existsSync(ctx.sessionManager.getSessionFile() ?? "")) await relay.ready;
  });
  pi.on("session_shutdown", () => relay?.close());
  if (!commandsOnly) pi.on("resources_discover", () => ({ skillPaths: [SKILL] }));
  pi.on("input", async () => void (await relay?.ready));
  pi.on("before_agent_start", (event) => {
    if (relay?.guidance) event.systemPromptOptions.sections.delegation = relay.guidance;
  });
  pi.on("message_end", ({ message }) => {
    const delivers = "details" in message && (message.details as Details | undefined)?.delivers;
    if (Array.isArray(delivers)) relay?.tell("recorded", { delivers });
  });
  // A message reaches the session file only after its own events; one of these two comes next.
  pi.on("before_provider_request", () => relay?.tell("changed"));
  pi.on("agent_settled", () => relay?.tell("settled"));
  pi.on("ui_prompt_start", () => void (relay && relay.dialogs++));
  pi.on("ui_prompt_end", () => void (relay?.dialogs && relay.dialogs--));

  pi.registerMessageRenderer<Details>(NAME, ({ details }, options, theme) => {
    const title = theme.fg("customMessageLabel", theme.bold("From your specialists"));
    return folded(details?.shown ?? "", options.expanded, theme, options.keyHint("app.tools.expand", "to expand"), title, options.outputPad);
  });

  const commands = {
    specialists: "List the specialists of this checkout",
    attach: "Bring a specialist's Orca tab to the front",
    delegate: "Have a task planned and run by specialists",
  };
  for (const [name, description] of Object.entries(commands)) {
    pi.registerCommand(name, {
      description,
      getArgumentCompletions: (prefix) =>
        name === "attach" ? (relay?.rows ?? []).flatMap(({ name: value }) => (value?.startsWith(prefix) ? [{ value, label: value }] : [])) : null,
      handler: async (text, ctx) => {
        const reply = await relay?.request("command", { name, text });
        if (reply?.prompt) pi.sendUserMessage(reply.text, { deliverAs: "followUp" });
        else if (reply?.text) ctx.ui.notify(reply.text, reply.failed ? "warning" : "info");
      },
    });
  }
}
