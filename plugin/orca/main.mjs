// Relays Orca's commands to orca-delegate, and each line that it prints back to Orca as a host call.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

/**
 * @typedef {object} Orca
 * @property {{ register(id: string, handler: () => unknown): void }} commands
 * @property {{ on(event: string, handler: () => void): void }} events
 * @property {{ call(method: string, params?: unknown): Promise<unknown> }} host
 * @property {(message: string) => void} log
 */

/** @type {[string, ...string[]]} */
const [program, ...args] = JSON.parse(readFileSync(new URL("command.json", import.meta.url), "utf8"));

/**
 * @param {Orca} orca
 * @param {...string} request
 */
async function relay(orca, ...request) {
	// Orca's executable must not inherit the variable that made this worker a plain Node.
	const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
	const child = spawn(program, [...args, ...request], { cwd: new URL(".", import.meta.url), env, windowsHide: true });
	createInterface({ input: child.stderr }).on("line", orca.log);
	createInterface({ input: child.stdout }).on("line", (line) => {
		const { method, params } = JSON.parse(line);
		orca.host.call(method, params).catch((error) => orca.log(String(error)));
	});
	const [code] = await once(child, "close");
	if (code !== 0) throw new Error(`orca-delegate ended with exit code ${code}; run orca-delegate doctor`);
}

/** @param {Orca} orca */
export default function activate(orca) {
	for (const command of ["list", "attach", "board"]) {
		orca.commands.register(command, async () => relay(orca, command, JSON.stringify(await orca.host.call("workspace.readContext"))));
	}
	// The watcher ends with this worker, when its input closes. An agent's next change of status starts both again.
	/** @type {Promise<void> | undefined} */
	let watcher;
	const watch = () => {
		watcher ??= relay(orca, "watch")
			.catch((error) => orca.log(String(error)))
			.finally(() => (watcher = undefined));
	};
	orca.events.on("agent.status.changed", watch);
	watch();
}
