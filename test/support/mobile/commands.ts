import { createHash } from 'node:crypto';
import { am, runAs } from './am.ts';
import { IME, stockDump } from './android-xml.ts';
import { type Command, Exit, lines, subcommands } from './command.ts';
import { dumpsys } from './dumpsys.ts';
import { input } from './input.ts';
import { logcat } from './logcat.ts';
import type { Phone } from './phone.ts';
import { picture } from './picture.ts';
import { appops, pm } from './pm.ts';
import type { Call } from './shims.ts';

const PROPERTIES: Record<string, string> = {
  'ro.build.version.release': '15',
  'ro.build.version.sdk': '35',
  'ro.product.cpu.abi': 'arm64-v8a',
  'ro.product.device': 'panther',
  'ro.product.manufacturer': 'Google',
  'ro.product.model': 'Pixel 7',
  'ro.product.name': 'panther',
  'ro.sf.lcd_density': '320',
  'sys.boot_completed': '1',
};

const DISPLAYS_WARNING = lines(
  '[Warning] Multiple displays were found, but no display id was specified! Defaulting to the first display found, however this default is not guaranteed to be consistent across captures. A display id should be specified.',
  'A display ID can be specified with the [-d display-id] option.',
  'See "dumpsys SurfaceFlinger --display-id" for valid display IDs.',
);

function unixSockets(phone: Phone): Buffer {
  const row = (path: string, index: number) =>
    `0000000000000000: 00000002 00000000 00010000 0001 01 ${20000 + index} ${path}`;
  const paths = ['/dev/socket/zygote', '@jdwp-control', ...[...phone.sockets.keys()].map((name) => `@${name}`)];
  return Buffer.from(lines('Num       RefCount Protocol Flags    Type St Inode Path', ...paths.map(row)));
}

/** A command that prints something for each file, and goes on after one that is missing. */
const eachFile =
  (print: (content: Buffer, path: string) => string | Buffer): Command =>
  async (phone, paths, call) => {
    if (!paths.length) return print(await call.read(), '-');
    let missing = '';
    for (const path of paths) {
      const content = path === '/proc/net/unix' ? unixSockets(phone) : phone.files.get(path);
      if (content) call.out(print(content, path));
      else missing += lines(`${call.argv[0]}: ${path}: No such file or directory`);
    }
    if (missing) throw new Exit(1, missing);
    return '';
  };

function dump(phone: Phone, args: string[], call: Call): string {
  // A phone has room for one UiAutomation client.
  if (phone.helperRunning) throw new Exit(137, lines('Killed '));
  if (!phone.device.listening) throw new Exit(0, lines('ERROR: null root node returned by UiTestAutomationBridge.'));
  const path = args.find((word) => !word.startsWith('-')) ?? '/sdcard/window_dump.xml';
  const xml = Buffer.from(phone.capture?.xml ?? stockDump(phone));
  // It claims success even where it can't write.
  if (path === '/dev/tty' || path === '/dev/stdout') call.out(xml);
  else if (/^\/(sdcard|data\/local\/tmp|storage\/emulated\/0)\//.test(path)) phone.files.set(path, xml);
  return lines(`UI hierchary dumped to: ${path}`);
}

const SERVICES: Record<string, Command> = { package: pm, activity: am, appops, input };

/** Everything on the phone's PATH that is not a real program. */
export const COMMANDS: Record<string, Command> = {
  am,
  appops,
  dumpsys,
  input,
  logcat,
  pm,
  'run-as': runAs,
  uiautomator: subcommands({ dump }),
  cat: eachFile((content) => content),
  sha256sum: eachFile((content, path) => lines(`${createHash('sha256').update(content).digest('hex')}  ${path}`)),
  wm: subcommands({ size: () => lines('Physical size: 800x1600'), density: () => lines('Physical density: 320') }),
  settings: subcommands({
    get: (_, args) =>
      lines(args.at(-1) === 'default_input_method' ? `${IME}/com.android.inputmethod.latin.LatinIME` : 'null'),
  }),
  cmd(phone, [name = '', ...args], call) {
    const service = SERVICES[name];
    if (!service) throw new Exit(20, lines(`cmd: Can't find service: ${name}`));
    return service(phone, args, call);
  },
  rm(phone, args) {
    const missing = args.filter((path) => !path.startsWith('-') && !phone.files.delete(path));
    if (missing.length && !args.some((word) => /^-r?f/.test(word)))
      throw new Exit(1, lines(...missing.map((path) => `rm: ${path}: No such file or directory`)));
    return '';
  },
  screencap(phone, args, call) {
    const path = args.find((word) => word.startsWith('/'));
    const png = picture(phone.device.active);
    // On stdout, so that it comes first however the streams are merged.
    if (phone.screenshotNoise && !args.includes('-d')) call.out(DISPLAYS_WARNING);
    if (path) phone.files.set(path, png);
    return path ? '' : png;
  },
  getprop(_, [name, fallback = '']) {
    if (name) return lines(PROPERTIES[name] ?? fallback);
    return lines(...Object.entries(PROPERTIES).map(([key, value]) => `[${key}]: [${value}]`));
  },
  date({ now }, [format]) {
    if (!format?.startsWith('+')) return lines(new Date(now).toUTCString());
    const [Y, m, d, H, M, S, ms] = new Date(now).toISOString().split(/\D/);
    const fields: Record<string, unknown> = {
      Y,
      m,
      d,
      H,
      M,
      S,
      s: Math.floor(now / 1000),
      N: `${ms}000000`,
      z: '+0000',
    };
    return lines(format.slice(1).replace(/%(.)/g, (whole, letter) => String(fields[letter] ?? whole)));
  },
  async toybox({ listeners }, [applet, ...args], call) {
    if (applet === 'netstat')
      return lines(...[...listeners].map(([port, address]) => `tcp  0  0 ${address}:${port}  0.0.0.0:*  LISTEN`));
    if (applet !== 'netcat' || !args.includes('-l')) throw new Exit(127, lines(`toybox: Unknown command ${applet}`));
    const after = (flag: string) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);
    const port = Number(after('-p'));
    if (listeners.has(port)) throw new Exit(1, lines('netcat: bind: Address already in use'));
    listeners.set(port, after('-s') ?? '0.0.0.0');
    await call.ended;
    listeners.delete(port);
    return '';
  },
  pidof({ device }, names) {
    const pids = names.flatMap((name) => device.pids.get(name) ?? []);
    if (!pids.length) throw new Exit(1);
    return lines(pids.join(' '));
  },
  ps: ({ device }) => lines('    PID NAME', ...[...device.pids].map(([name, pid]) => `${pid} ${name}`)),
};
