// Relays between OpenCode and orca-delegate: events to a file, hooks to a socket, and calls from a socket.
import { appendFileSync } from "node:fs";
import { connect } from "node:net";
import { createInterface } from "node:readline";

interface Ends {
	transcript: string;
	events: string[];
	hooks: string;
	remote?: string;
}
type Method = (request: unknown) => Promise<{ data?: unknown; error?: unknown }>;
type Client = Record<string, Record<string, Method>>;
interface ToolCall {
	tool: string;
	args?: unknown;
}

// Taken out of the environment, so that an OpenCode which the agent itself starts relays nothing.
const kept = globalThis as { orcaDelegateEnds?: string | undefined };
kept.orcaDelegateEnds ??= process.env["ORCA_DELEGATE_OPENCODE"];
delete process.env["ORCA_DELEGATE_OPENCODE"];

/** Resolves if the adapter lets the hook pass. An adapter that is gone lets nothing pass. */
function ask(address: string, call: object): Promise<void> {
	return new Promise((resolve, reject) => {
		const socket = connect(address).on("error", reject);
		socket.write(`${JSON.stringify(call)}\n`);
		createInterface({ input: socket })
			.on("error", reject)
			.once("line", (line) => (line === "null" ? resolve() : reject(new Error(JSON.parse(line) as string))))
			.once("close", () => reject(new Error("orca-delegate did not answer")));
	});
}

async function serve(address: string, client: Client): Promise<void> {
	const socket = connect(address);
	for await (const line of createInterface({ input: socket })) {
		const { group, method, request } = JSON.parse(line) as { group: string; method: string; request: unknown };
		const reply = await client[group]?.[method]?.(request).catch((error: unknown) => ({ data: null, error: String(error) }));
		socket.write(`${JSON.stringify({ data: reply?.data, error: reply ? reply.error : "no such method" })}\n`);
	}
}

export default async function relay({ client }: { client: Client }): Promise<object> {
	if (!kept.orcaDelegateEnds) return {};
	const ends = JSON.parse(kept.orcaDelegateEnds) as Ends;
	if (ends.remote) serve(ends.remote, client).catch(() => {});
	const record = (event: object) => appendFileSync(ends.transcript, `${JSON.stringify(event)}\n`, { mode: 0o600 });
	return {
		event: async ({ event }: { event: { type: string } }) => {
			if (ends.events.includes(event.type)) record(event);
		},
		"chat.message": (_: unknown, { parts }: { parts: unknown }) => ask(ends.hooks, { hook: "prompt", parts }),
		"tool.execute.before": ({ tool }: ToolCall, { args }: ToolCall) => ask(ends.hooks, { hook: "before", tool, args }),
		"tool.execute.after": ({ tool, args }: ToolCall) => ask(ends.hooks, { hook: "after", tool, args }).catch(() => {}),
		"chat.params": ({ model, message }: { model: { id: string; variants?: object }; message: unknown }) =>
			ask(ends.hooks, { hook: "request", message, model: model.id, variants: Object.keys(model.variants ?? {}) }),
	};
}
