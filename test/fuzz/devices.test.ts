import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseLaunch } from '../../src/providers/android/app.ts';
import { parseHierarchy } from '../../src/providers/android/hierarchy.ts';
import { parseLogcat } from '../../src/providers/android/logcat.ts';
import { parsePermission } from '../../src/providers/android/permissions.ts';
import { parseSockets } from '../../src/providers/android/phone.ts';
import { parseDevices } from '../../src/providers/android/server.ts';
import { complaintOf, ShellOutput } from '../../src/providers/android/shell.ts';
import { piecesOf } from '../../src/providers/android/stock.ts';
import { parseWindows } from '../../src/providers/android/windows.ts';
import { parseSource } from '../../src/providers/ios/source.ts';
import { NativeScreen } from '../../src/providers/native/screen.ts';
import { type Widget, walk } from '../../src/providers/native/widget.ts';
import { check } from '../support/property.ts';
import { answerOrRefusal, damaged, textOf } from './inputs.ts';

const FRONT = { app: 'a.b', window: 'w', source: 'test' };

const words = textOf(...'a <>&"\'\n‑中😀', '&amp;', '</hierarchy>', ']]>');
const quoted = (text: string) => `"${text.replace(/[<>&"\n]/g, (character) => `&#${character.charCodeAt(0)};`)}"`;

interface Branch {
  text: string;
  children: Branch[];
}

const { branch } = fc.letrec<{ branch: Branch }>((tie) => ({
  branch: fc.record({
    text: words,
    children: fc.oneof({ maxDepth: 3 }, fc.constant<Branch[]>([]), fc.array(tie('branch'), { maxLength: 3 })),
  }),
}));

const textsOf = ({ text, children }: Branch): string[] => [text, ...children.flatMap(textsOf)];

const androidNode = ({ text, children }: Branch): string =>
  `<node class="android.widget.TextView" package="a.b" text=${quoted(text)} bounds="[0,0][90,90]">${children.map(androidNode).join('')}</node>`;
const androidXml = (root: Branch) => `<?xml version="1.0"?><hierarchy>${androidNode(root)}</hierarchy>`;

const iosNode = ({ text, children }: Branch): string =>
  `<XCUIElementTypeButton type="XCUIElementTypeButton" label=${quoted(text)} visible="true" x="0" y="0" width="90" height="90">${children.map(iosNode).join('')}</XCUIElementTypeButton>`;
const iosXml = (root: Branch) =>
  `<XCUIElementTypeApplication type="XCUIElementTypeApplication" x="0" y="0" width="90" height="90">${iosNode(root)}</XCUIElementTypeApplication>`;

function expectUsable(tree: ReturnType<typeof parseHierarchy | typeof parseSource> | undefined): void {
  if (!tree) return;
  const { elements } = new NativeScreen({ keyboardUp: false, ...tree, front: FRONT });
  expect(elements.flatMap(({ bounds }) => Object.values(bounds)).every(Number.isFinite)).toBe(true);
}

test('an Android tree gives back every text, whatever a vendor prints around it', () => {
  const noise = textOf(...'a \n:', 'WARNING: linker', 'UI hierchary dumped to: /dev/tty');
  check(
    fc.property(branch, noise, noise, (root, before, after) => {
      const { windows } = parseHierarchy(before + androidXml(root) + after);
      expect(windows.flatMap((it) => [...walk(it)]).map(({ text }: Widget) => text)).toEqual(textsOf(root));
    }),
  );
});

test('a tree that was cut short is refused whole', () => {
  check(
    fc.property(branch, fc.nat(), (root, place) => {
      const cut = (xml: string) => xml.slice(0, place % xml.length);
      expect(answerOrRefusal(() => parseHierarchy(cut(androidXml(root))), 'observation_unavailable')).toBeUndefined();
      expect(answerOrRefusal(() => parseSource(cut(iosXml(root))), 'observation_unavailable')).toBeUndefined();
    }),
  );
});

test('a damaged tree is refused, or has bounds that can be aimed at', () => {
  const wounded = (write: (root: Branch) => string) => damaged(branch.map((root) => Buffer.from(write(root))));
  const json = fc.dictionary(
    fc.constantFrom('type', 'label', 'rect', 'frame', 'children', 'value', 'isVisible', 'x', 'width'),
    fc.jsonValue({ maxDepth: 2 }),
  );
  check(
    fc.property(wounded(androidXml), wounded(iosXml), json, (android, ios, value) => {
      expectUsable(answerOrRefusal(() => parseHierarchy(String(android)), 'observation_unavailable'));
      for (const source of [String(ios), value, { type: 'Application', children: [value] }])
        expectUsable(answerOrRefusal(() => parseSource(source), 'observation_unavailable'));
    }),
  );
});

test("adb's shell frames give the same output however they are cut", () => {
  const frame = fc.tuple(fc.constantFrom(1, 2), fc.uint8Array({ maxLength: 12 }));
  check(
    fc.property(fc.array(frame), fc.nat(255), fc.array(fc.integer({ min: 1, max: 9 })), (frames, code, sizes) => {
      const framed = (kind: number, body: Uint8Array) => Buffer.from([kind, body.length, 0, 0, 0, ...body]);
      const printed = (stream: number) => Buffer.concat(frames.filter(([kind]) => kind === stream).map((it) => it[1]));
      let rest = Buffer.concat([...frames.map(([kind, body]) => framed(kind, body)), framed(3, Uint8Array.of(code))]);
      const output = new ShellOutput();
      for (const size of [...sizes, rest.length]) {
        output.take(rest.subarray(0, size));
        rest = rest.subarray(size);
      }
      expect([output.bytes, output.stderr, output.code]).toEqual([printed(1), String(printed(2)), code]);
    }),
  );
});

test("the pieces for Android's input make up the text, and none can be read as a space", () => {
  check(
    fc.property(textOf(...'%s a\\', 'x'.repeat(499)), (text) => {
      const pieces = piecesOf(text);
      expect([pieces.join(''), pieces.filter((piece) => piece.includes('%s') || piece.length > 500)]).toEqual([
        text,
        [],
      ]);
    }),
  );
});

test('a log gives each message with its process and tag', () => {
  const entry = fc.record({
    pid: fc.integer({ min: 1, max: 4_000_000 }),
    tag: fc.stringMatching(/^[A-Z][a-z.]{0,8}$/),
    text: textOf(...'a: -1\t中', ' W '),
  });
  check(
    fc.property(fc.array(entry), fc.constantFrom('\n', '\r\n', '\r\r\n'), (entries, end) => {
      const lines = entries.map(
        ({ pid, tag, text }) => `02-06 11:22:50.508 ${pid} 7 I ${tag.padEnd(8)}: ${text}${end}`,
      );
      expect(parseLogcat(`--------- beginning of main${end}${lines.join('')}`)).toMatchObject(entries);
    }),
  );
});

test("whatever a device's tools print, what is read from it is in it", () => {
  const printed = textOf(
    ...'\n :=/{}.7',
    ...[
      'a.b/.C',
      'mCurrentFocus=',
      'mFocusedApp=',
      'Window{1 u0 ',
      'Display: mDisplayId=',
      'type=ime frame=[0,9][9,99] visible=true',
    ],
    ...['Status: ok', 'Activity: ', 'TotalTime: ', 'Error: ', 'User 0', 'runtime permissions:', 'p.Q: granted=true'],
    ...['device', 'offline', 'model:', '@webview_devtools_remote_7'],
  );
  check(
    fc.property(printed, fc.nat(1), (text, code) => {
      const read = [
        parseWindows(text).front?.app,
        answerOrRefusal(() => parseLaunch(text), 'launch_failed')?.component,
        ...parseDevices(text).map(({ serial }) => serial),
        ...parseSockets(text),
      ];
      expect(read.filter((piece) => !text.includes(piece ?? ''))).toEqual([]);
      if (parsePermission(text, 'p.Q', 0)?.granted) expect(text).toContain('p.Q: granted=true');
      if (code !== 0) expect(complaintOf({ code, text })).toBeDefined();
    }),
    2000,
  );
});
