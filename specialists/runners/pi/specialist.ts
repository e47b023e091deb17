/**
 * Runs inside a specialist's Pi, and relays events and commands between Pi and orca-delegate.
 * Every decision is made on the other side; wire/wire.go describes the messages.
 */
import type { Socket } from "node:net";
import type { ExtensionAPI, ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";

// Pi's loader takes milliseconds for each import.
const { connect } = process.getBuiltinModule("node:net");
const { createInterface } = process.getBuiltinModule("node:readline");

const FLAG = "orca-delegate-link";

type Effort = ReturnType<ExtensionAPI["getThinkingLevel"]>;
type Tool = { name: string; description: string; schema: ToolDefinition["parameters"] };
type Setup = { type: "setup"; text: string; tools?: Tool[] };
type Reply = { type: "reply"; id: string; text: string; failed?: boolean };
type Action =
  | { type: "find"; model: string }
  | { type: "select"; model: string; effort?: Effort }
  | { type: "prompt" | "steer"; id: string; text: string }
  | { type: "abort" | "probe" };

/** The one connection of this process. It outlives the extension, which /reload and /new load again. */
class Link {
  setup: Setup = { type: "setup", text: "" };
  readonly connected = deferred();
  /** The loaded conversation; none at the start, and during a reload or a switch. */
  live?: { pi: ExtensionAPI; ctx: ExtensionContext };
  private dialogs = 0;
  private requests = 0;
  private readonly waiting = new Map<string, (reply: Pick<Reply, "text" | "failed">) => void>();
  private readonly socket: Socket;

  constructor(address: string) {
    this.socket = connect(address).on("close", () => {
      this.connected.resolve();
      for (const id of this.waiting.keys()) this.hangUp(id);
    });
    createInterface({ input: this.socket })
      // One task for each, so that Pi does what a reply lets it do before it gets the next command.
      .on("line", (line) => setImmediate(() => this.receive(JSON.parse(line) as Setup | Reply | Action)))
      .on("error", () => this.socket.destroy());
  }

  send(type: string, fields: object = {}): void {
    if (this.socket.writable) this.socket.write(`${JSON.stringify({ type, ...fields })}\n`);
  }

  /** Sends a notice with Pi's state. */
  tell(type: string, fields: object = {}): void {
    this.send(type, { ...fields, state: this.state() });
  }

  state(): object | undefined {
    const { pi, ctx } = this.live ?? {};
    return pi && ctx && {
      conversation: { id: ctx.sessionManager.getSessionId(), transcript: ctx.sessionManager.getSessionFile() },
      leaf: ctx.sessionManager.getLeafId(),
      idle: ctx.isIdle(),
      model: ctx.model && nameOf(ctx.model),
      usable: ctx.model && ctx.modelRegistry.hasConfiguredAuth(ctx.model),
      effort: pi.getThinkingLevel(),
    };
  }

  /** Sends a notice and waits for its reply. It throws on a refusal, and when the link is down. */
  request(type: string, fields: object, signal?: AbortSignal): Promise<string> {
    const id = String(++this.requests);
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const cancel = () => {
        this.send("cancel", { id });
        this.waiting.get(id)?.({ failed: true, text: "Aborted." });
      };
      this.waiting.set(id, ({ failed, text }) => {
        this.waiting.delete(id);
        signal?.removeEventListener("abort", cancel);
        if (failed) reject(new Error(text));
        else resolve(text);
      });
      signal?.addEventListener("abort", cancel);
      this.send(type, { ...fields, id });
      if (!this.socket.writable) this.hangUp(id);
    });
  }

  dialogBegan(title: string): void {
    this.dialogs++;
    this.tell("dialog_began", { text: title });
  }

  dialogEnded(): void {
    this.dialogs--;
    this.tell("dialog_ended");
  }

  private hangUp(id: string): void {
    this.waiting.get(id)?.({ failed: true, text: "orca-delegate has ended, so this call is refused. Tell the user." });
  }

  private receive(command: Setup | Reply | Action): void {
    if (command.type === "setup") {
      this.setup = command;
      this.connected.resolve();
    } else if (command.type === "reply") {
      this.waiting.get(command.id)?.(command);
    } else if (this.live) {
      this.act(command, this.live.pi, this.live.ctx);
    } else if (command.type === "prompt") {
      this.send("held");
    }
  }

  private act(action: Action, pi: ExtensionAPI, ctx: ExtensionContext): void {
    switch (action.type) {
      case "find": {
        const models = ctx.modelRegistry
          .getAll()
          .filter((model) => model.id === action.model || nameOf(model) === action.model)
          .map((model) => ({ name: nameOf(model), usable: ctx.modelRegistry.hasConfiguredAuth(model) }));
        return this.tell("found", { models });
      }
      case "select":
        return void select(pi, ctx, action.model, action.effort).then(
          () => this.tell("selected"),
          (error: Error) => this.tell("selected", { text: error.message }),
        );
      case "prompt":
        if (!ctx.isIdle() || this.dialogs > 0 || ctx.sessionManager.getSessionId() !== action.id) return this.tell("held");
        // Without deliverAs, Pi drops a prompt that loses a race with the user's Enter.
        return pi.sendUserMessage(action.text, { deliverAs: "followUp" });
      case "steer":
        if (ctx.isIdle()) return;
        // Escape would move a queued user message into the user's draft; it leaves a custom one alone.
        return pi.sendMessage(
          { customType: "correction", content: action.text, display: true, details: { promptId: action.id } },
          { deliverAs: "steer" },
        );
      case "abort":
        return ctx.abort();
      case "probe":
        return this.tell("changed");
    }
  }
}

function deferred(): { promise: Promise<void>; resolve: () => void } {
  let resolve = () => {};
  return { promise: new Promise((done) => (resolve = done)), resolve };
}

function nameOf(model: { provider: string; id: string }): string {
  return `${model.provider}/${model.id}`;
}

async function select(pi: ExtensionAPI, ctx: ExtensionContext, name: string, effort?: Effort): Promise<void> {
  const model = ctx.modelRegistry.getAll().find((known) => nameOf(known) === name);
  const inEffect = ctx.model && nameOf(ctx.model) === name && ctx.modelRegistry.hasConfiguredAuth(ctx.model);
  if (!inEffect && !(model && (await pi.setModel(model)))) throw new Error(`Pi has no credentials for ${name}`);
  if (effort) pi.setThinkingLevel(effort);
}

function relayConversation(pi: ExtensionAPI, link: Link): void {
  // Pi has no event for its trust dialog, but opens it through this context.
  pi.on("project_trust", (_event, { ui }) => {
    const open = ui.select.bind(ui);
    ui.select = (title, ...rest) => {
      link.dialogBegan(title);
      return open(title, ...rest).finally(() => link.dialogEnded());
    };
    return { trusted: "undecided" };
  });
  // This follows every extension's session_start, so a prompt finds them all ready.
  pi.on("resources_discover", async (_event, ctx) => {
    link.live = { pi, ctx };
    await link.request("opened", { state: link.state() }).catch(() => undefined);
  });
  pi.on("session_shutdown", (event) => {
    link.tell("closed", { text: event.reason });
    link.live = undefined;
  });
  pi.on("ui_prompt_start", (event) => link.dialogBegan(event.title ?? ""));
  pi.on("ui_prompt_end", () => link.dialogEnded());
  pi.on("model_select", () => link.tell("changed"));
  pi.on("thinking_level_select", () => link.tell("changed"));
  pi.on("session_before_compact", () => link.tell("changed"));
}

function relayRuns(pi: ExtensionAPI, link: Link): void {
  pi.on("input", (event) => {
    if (event.source !== "extension") link.tell("user_input");
  });
  pi.on("before_agent_start", (event) => {
    if (link.setup.text) event.systemPromptOptions.sections.specialist = link.setup.text;
    link.tell("running");
  });
  // A message reaches the session file only after its own events; these two come next.
  pi.on("before_provider_request", () => link.tell("changed"));
  pi.on("message_start", ({ message }) => link.tell(message.role === "assistant" ? "answering" : "changed"));
  pi.on("message_update", ({ assistantMessageEvent: update }) => {
    if (update.type === "text_delta") link.send("delta", { text: update.delta });
  });
  pi.on("tool_execution_start", (event) => link.tell("tool_began", { id: event.toolCallId, name: event.toolName }));
  pi.on("tool_execution_end", (event) => link.tell("tool_ended", { id: event.toolCallId }));
  pi.on("agent_settled", (event) => link.tell("settled", { aborted: event.aborted }));
}

function relayTools(pi: ExtensionAPI, link: Link): void {
  // Registered while loading, a name that another extension also uses would stop Pi.
  pi.on("session_start", async () => {
    await link.connected.promise;
    for (const { name, description, schema } of link.setup.tools ?? []) {
      pi.registerTool({
        name,
        label: name,
        description,
        parameters: schema,
        execute: async (_id, input, signal) => ({
          content: [{ type: "text", text: await link.request("call", { name, input }, signal) }],
          details: undefined,
        }),
      });
    }
  });
  pi.on("tool_call", async (event) => {
    // Whatever the tool changes must come after the checkout is marked. With the link down, nobody is marking.
    await link.request("pause", {}).catch(() => undefined);
    if (event.toolName !== "write" && event.toolName !== "edit") return undefined;
    try {
      // The tool gets the very path that was judged.
      event.input.path = await link.request("guard", { text: event.input.path });
      return undefined;
    } catch (refusal) {
      return { block: true, reason: (refusal as Error).message };
    }
  });
  pi.on("tool_result", ({ toolName, isError, input }) => {
    if (!isError && (toolName === "write" || toolName === "edit")) link.send("wrote", { text: input.path });
  });
}

export default function specialist(pi: ExtensionAPI): void {
  pi.registerFlag(FLAG, { type: "string", description: "Where orca-delegate listens to this specialist" });
  // Pi gives flags their values only after the trust dialog.
  const flagAt = process.argv.indexOf(`--${FLAG}`);
  const address = flagAt < 0 ? undefined : process.argv[flagAt + 1];
  if (!address) return;

  const kept = globalThis as { orcaDelegateLink?: Link };
  const link = (kept.orcaDelegateLink ??= new Link(address));
  relayConversation(pi, link);
  relayRuns(pi, link);
  relayTools(pi, link);
}
