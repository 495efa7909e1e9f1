import { isRecord } from '../../../core/json.ts';

/** A value that is known only when the Script runs: one of its inputs, or a tab that an earlier step opened. */
export class Expression {
  constructor(
    readonly source: 'input' | 'tab',
    readonly key: string | number,
    /** For an input that may be left out. */
    readonly fallback?: unknown,
  ) {}
}

export type ScriptLine = { comment: string } | { call: 'act' | 'call' | 'expect'; values: unknown[] };

type PageProgram = { goal: string; url: unknown; viewport: object | undefined; lines: ScriptLine[] };
type DeviceProgram = { goal: string; target: object; lines: ScriptLine[] };

/** Whatever a page or a person wrote goes in as a literal, and so stays text. */
function literal(value: unknown, python: boolean): string {
  if (value instanceof Expression && value.fallback !== undefined) {
    const [key, fallback] = [String(value.key), literal(value.fallback, python)];
    return python ? `ctx.inputs.get("${key}") or ${fallback}` : `ctx.inputs.${key} ?? ${fallback}`;
  }
  if (value instanceof Expression)
    return `${value.source === 'input' ? 'ctx.inputs' : 'tabs'}[${JSON.stringify(value.key)}]`;
  if (Array.isArray(value)) return `[${value.map((part) => literal(part, python)).join(', ')}]`;
  if (isRecord(value)) {
    const key = (name: string) => (python || !/^[a-z]\w*$/i.test(name) ? JSON.stringify(name) : name);
    const fields = Object.entries(value).flatMap(([name, part]) =>
      part === undefined ? [] : `${key(name)}: ${literal(part, python)}`,
    );
    return python || fields.length === 0 ? `{${fields.join(', ')}}` : `{ ${fields.join(', ')} }`;
  }
  if (python && (typeof value === 'boolean' || value === null))
    return value === null ? 'None' : value ? 'True' : 'False';
  return JSON.stringify(value);
}

const oneLine = (text: string) => text.replace(/[\p{Cc}\u2028\u2029]/gu, ' ');

function body(lines: ScriptLine[], python: boolean): string {
  const write = (line: ScriptLine) => {
    if ('comment' in line) return `${python ? '#' : '//'} ${oneLine(line.comment)}`;
    const call = `${line.call}(${line.values.map((value) => literal(value, python)).join(', ')})`;
    return python ? call : `await ${call};`;
  };
  return lines.map((line) => `${python ? '    ' : '  '}${write(line)}\n`).join('');
}

const ABOUT = 'With a target it runs there. Without one it opens a fresh browser, at inputs.url if that is given.';

const javascript = ({ goal, url, viewport, lines }: PageProgram) => `// ${goal}
// ${ABOUT}
module.exports = async function main(ctx) {
  let page = ctx.target;
  const tabs = [];

  async function call(command, { targetId = page?.targetId, ...args }) {
    const { ok, result } = await ctx.call(command, args, page ? { target: { ...page, targetId } } : {});
    if (!ok) throw new Error(\`\${command}: \${result.message}\`);
    tabs.push(...(result.openedTabs ?? []));
    return result;
  }

  async function act(command, args) {
    await call("web-wait", { selector: args.selector ?? args.action.selector, targetId: args.targetId, state: "enabled", timeoutMs: 10000 });
    return call(command, args);
  }

  async function expect(text, where) {
    const { ok, evidence } = await ctx.call("web-wait", { ...page, ...where, selector: { text } });
    const { verdict } = await ctx.assert({ name: \`The page shows \${text}\`, condition: ok, evidence });
    if (verdict !== "passed") throw new Error(\`The page does not show \${text}\`);
  }

  page ??= (await call("web-open", { url: ${literal(url, false)}${viewport ? `, viewport: ${literal(viewport, false)}` : ''} })).target;
${body(lines, false)}  if (!ctx.target) await call("web-close", {});
  return { done: true };
};
`;

const python = ({ goal, url, viewport, lines }: PageProgram) => `# ${goal}
# ${ABOUT}
def main(ctx):
    page = ctx.target or {}
    tabs = []

    def call(command, args):
        target = {**page, "targetId": args.pop("targetId")} if "targetId" in args else page
        reply = ctx.call(command, args, {"target": target} if target else {})
        if not reply["ok"]:
            raise RuntimeError(f"{command}: {reply['result']['message']}")
        tabs.extend(reply["result"].get("openedTabs", []))
        return reply["result"]

    def act(command, args):
        where = {"targetId": args["targetId"]} if "targetId" in args else {}
        call("web-wait", {**where, "selector": args.get("action", args)["selector"], "state": "enabled", "timeoutMs": 10000})
        return call(command, args)

    def expect(text, where=None):
        reply = ctx.call("web-wait", {**page, **(where or {}), "selector": {"text": text}})
        outcome = ctx.assert_(name=f"The page shows {text}", condition=reply["ok"], evidence=reply["evidence"])
        if outcome["verdict"] != "passed":
            raise RuntimeError(f"The page does not show {text}")

    page = page or call("web-open", {"url": ${literal(url, true)}${viewport ? `, "viewport": ${literal(viewport, true)}` : ''}})["target"]
${body(lines, true)}    if not ctx.target:
        call("web-close", {})
    return {"done": True}
`;

export const PAGE_WRITERS = { javascript, python };

const ON_A_DEVICE = 'It begins on the screen that the Intent began on. Give it a target to run it on another device.';

export const DEVICE_WRITERS = {
  javascript: ({ goal, target, lines }: DeviceProgram) => `// ${goal}
// ${ON_A_DEVICE}
module.exports = async function main(ctx) {
  const target = ctx.target ?? ${literal(target, false)};

  async function call(command, args, view) {
    const { ok, result } = await ctx.call(command, args, { target: { ...target, ...view } });
    if (!ok) throw new Error(\`\${command}: \${result.message}\`);
  }

  async function act(action, view) {
    if (action.selector && action.action !== "scroll") await call("wait-for", { selector: action.selector, state: "enabled" }, view);
    await call("act", { action }, view);
  }

  async function expect(text, view) {
    const { ok, evidence } = await ctx.call("wait-for", { target: { ...target, ...view }, selector: { text } });
    const { verdict } = await ctx.assert({ name: \`The screen shows \${text}\`, condition: ok, evidence });
    if (verdict !== "passed") throw new Error(\`The screen does not show \${text}\`);
  }

${body(lines, false)}  return { done: true };
};
`,
  python: ({ goal, target, lines }: DeviceProgram) => `# ${goal}
# ${ON_A_DEVICE}
def main(ctx):
    target = ctx.target or ${literal(target, true)}

    def call(command, args, view=None):
        reply = ctx.call(command, args, {"target": {**target, **(view or {})}})
        if not reply["ok"]:
            raise RuntimeError(f"{command}: {reply['result']['message']}")

    def act(action, view=None):
        if "selector" in action and action["action"] != "scroll":
            call("wait-for", {"selector": action["selector"], "state": "enabled"}, view)
        call("act", {"action": action}, view)

    def expect(text, view=None):
        reply = ctx.call("wait-for", {"target": {**target, **(view or {})}, "selector": {"text": text}})
        outcome = ctx.assert_(name=f"The screen shows {text}", condition=reply["ok"], evidence=reply["evidence"])
        if outcome["verdict"] != "passed":
            raise RuntimeError(f"The screen does not show {text}")

${body(lines, true)}    return {"done": True}
`,
};
