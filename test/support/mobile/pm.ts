import { INTENT_OPTIONS, launcherActivity, resolve } from './am.ts';
import { readManifest } from './apk.ts';
import { type Command, Exit, exception, lines, options, subcommands } from './command.ts';
import { dialogText } from './device.ts';
import type { Phone } from './phone.ts';

const USER = { '--user': 1 };
const MATCH = 'priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false';

const failure = (reason: string) => new Exit(1, '', lines(`Failure [${reason}]`));

function confirmed(phone: Phone): Promise<boolean> {
  return new Promise((answer) => {
    const buttons = [
      { text: 'Install', id: 'android:id/button1', onTap: () => answer(true) },
      { text: 'Cancel', id: 'android:id/button2', onTap: () => answer(false) },
    ];
    const message = dialogText('Do you want to install this app?', 'install_confirm_question');
    phone.device.showDialog('com.android.packageinstaller', '.PackageInstallerActivity', message, buttons, () =>
      answer(false),
    );
  });
}

const install: Command = async (phone, args, call) => {
  const { get, has } = options('install', args, { ...USER, '-S': 1, '-r': 0, '-t': 0, '-d': 0, '-g': 0 });
  const size = Number(get('-S'));
  if (!(size > 0)) throw new Exit(255, lines('Error: must either specify a package size or an APK file'));
  const apk = await call.read(size);
  const read = await readManifest(apk);
  const name = phone.installAs ?? read?.name;
  if (!name || apk.length < size) throw failure('INSTALL_PARSE_FAILED_NOT_APK: Failed to parse base.apk');
  if (phone.installPrompt && !(await confirmed(phone)))
    throw failure('INSTALL_FAILED_USER_RESTRICTED: Install canceled by user');
  if (phone.installFailure) throw failure(phone.installFailure);
  const manifest = { versionCode: 1, versionName: '1.0', ...read, name };
  if (manifest.versionCode < (phone.packages.get(name)?.manifest.versionCode ?? 0) && !has('-d'))
    throw failure('INSTALL_FAILED_VERSION_DOWNGRADE: Downgrade detected');
  const installed = phone.install(manifest, apk);
  if (has('-g')) for (const permission of installed.requested) installed.permission(permission).granted = true;
  return lines('Success');
};

function permissionOf(phone: Phone, command: string, args: string[]) {
  const { get, rest } = options(command, args, USER);
  const [name = '', permission = '', ...flags] = rest;
  const found = phone.packages.get(name);
  if (!permission) throw new Exit(1, lines(`Error: no ${name ? 'permission' : 'package'} specified`));
  if (!found) throw new Exit(1, lines('Failure [package not found]'));
  if (permission === 'android.permission.INTERNET')
    throw exception(command, `SecurityException: Permission ${permission} is not a changeable permission type`);
  if (!found.requested.includes(permission) && !/^android\.permission\.[A-Z_]+$/.test(permission))
    throw exception(command, `IllegalArgumentException: Unknown permission: ${permission}`);
  const user = get('--user') === 'current' ? phone.users[0] : Number(get('--user') ?? 0);
  // One that the app did not ask for is ignored without a word.
  return { name, flags, grant: found.requested.includes(permission) ? found.permission(permission, user) : undefined };
}

const flagging =
  (command: string, change: 'add' | 'delete'): Command =>
  (phone, args) => {
    const { grant, flags } = permissionOf(phone, command, args);
    const known = ['review-required', 'revoked-compat', 'revoke-when-requested', 'user-fixed', 'user-set'];
    const wrong = flags.find((flag) => !known.includes(flag));
    if (!flags.length) throw new Exit(1, lines('Error: no permission flags specified'));
    if (wrong) throw new Exit(1, lines(`Error: specified flag ${wrong} is not one of [${known.join(', ')}]`));
    for (const flag of flags) grant?.flags[change](flag.toUpperCase().replaceAll('-', '_'));
    return '';
  };

function activities(phone: Phone, command: string, args: string[]): string[] {
  const { get, rest } = options(command, args, { ...INTENT_OPTIONS, '--brief': 0 });
  if (get('-c') === 'android.intent.category.HOME') return [launcherActivity(phone.device.home)];
  return resolve(phone, get('-p') ?? rest[0], get('-d')).map(launcherActivity);
}

const named = (command: string, args: string[]) => options(command, args, { ...USER, '-k': 0 }).rest[0] ?? '';

export const pm = subcommands({
  install,
  'clear-permission-flags': flagging('clear-permission-flags', 'delete'),
  'set-permission-flags': flagging('set-permission-flags', 'add'),
  grant(phone, args) {
    const { grant } = permissionOf(phone, 'grant', args);
    if (grant) grant.granted = true;
    return '';
  },
  revoke(phone, args) {
    const { grant, name } = permissionOf(phone, 'revoke', args);
    if (grant?.granted) phone.device.stop(name);
    if (grant) grant.granted = false;
    return '';
  },
  path(phone, args) {
    const found = phone.packages.get(named('path', args));
    if (!found) throw new Exit(1);
    return lines(`package:${found.path}`);
  },
  clear(phone, args) {
    const found = phone.packages.get(named('clear', args));
    if (!found) throw new Exit(1, lines('Failed'));
    phone.device.stop(found.manifest.name);
    found.clear();
    return lines('Success');
  },
  uninstall(phone, args) {
    const found = phone.packages.get(named('uninstall', args));
    if (!found) throw failure('DELETE_FAILED_INTERNAL_ERROR');
    phone.packages.delete(found.manifest.name);
    phone.files.delete(found.path);
    phone.device.uninstall(found.manifest.name);
    return lines('Success');
  },
  list: subcommands({
    packages(phone, args) {
      const { has, rest } = options('list', args, { ...USER, '-3': 0, '--show-versioncode': 0 });
      const system = has('-3') ? [] : ['android', 'com.android.systemui', phone.device.home.id];
      const version = (name: string) => ` versionCode:${phone.packages.get(name)?.manifest.versionCode ?? 35}`;
      const names = [...system, ...phone.packages.keys()].filter((name) => name.includes(rest[0] ?? ''));
      return lines(...names.map((name) => `package:${name}${has('--show-versioncode') ? version(name) : ''}`));
    },
  }),
  'resolve-activity'(phone, args) {
    const [first, second] = activities(phone, 'resolve-activity', args);
    if (!first) return lines('No activity found');
    return lines(MATCH, second ? 'android/com.android.internal.app.ResolverActivity' : first);
  },
  'query-activities'(phone, args) {
    const found = activities(phone, 'query-activities', args);
    if (!found.length) return lines('No activities found');
    const rows = found.flatMap((name, index) => [`  Activity #${index}:`, `    ${MATCH}`, `    ${name}`]);
    return lines(`${found.length} activities found:`, ...rows);
  },
});

function appOps(phone: Phone, args: string[]) {
  const [name = '', op, mode] = options('appops', args, { ...USER, '--uid': 0 }).rest;
  const ops = phone.packages.get(name)?.appOps;
  if (!ops) throw new Exit(255, lines(`Error: No UID for ${name} in user 0`));
  if (op && !/^([A-Z_]+|android:[a-z_]+)$/.test(op))
    throw new Exit(255, lines(`Error: Unknown operation string: ${op}`));
  return { ops, op: op?.replace('android:', '').toUpperCase(), mode };
}

export const appops = subcommands({
  set(phone, args) {
    const { ops, op, mode = '' } = appOps(phone, args);
    if (!op || !['allow', 'ignore', 'deny', 'default', 'foreground'].includes(mode))
      throw new Exit(255, lines(`Error: Mode ${mode} is not valid`));
    ops.set(op, mode);
    return '';
  },
  get(phone, args) {
    const { ops, op } = appOps(phone, args);
    const rows = [...ops].filter(([name]) => !op || name === op).map(([name, mode]) => `${name}: ${mode}`);
    return lines(...rows) || lines('No operations.', ...(op ? ['Default mode: default'] : []));
  },
});
