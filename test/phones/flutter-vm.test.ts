import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { Duplex } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, type TestContext, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { z } from 'zod';
import { Attempt } from '../../src/apps/model/attempt.ts';
import { ActionClock } from '../../src/apps/model/capture-log.ts';
import type { CaptureQuery, CaptureStream } from '../../src/apps/model/provider.ts';
import { Deadline } from '../../src/core/deadline.ts';
import { hostPasswords } from '../../src/core/redaction/index.ts';
import { FlutterApp } from '../../src/providers/flutter/app.ts';
import { FlutterApps } from '../../src/providers/flutter/apps.ts';
import { announcedUrl, type Endpoint, openSocket } from '../../src/providers/flutter/endpoint.ts';
import { VmService } from '../../src/providers/flutter/vm-service.ts';
import { DartApp, type DartOptions } from '../support/dart.ts';
import { scratchFolder } from '../support/folder.ts';
import { needs } from '../support/needs.ts';
import { recording } from '../support/recordings.ts';
import { RELEASE } from '../support/release.ts';

const soon = (ms = 20_000) => new Deadline(ms);
const failure = (code: string, message = /./, details = {}) => ({
  code,
  message: expect.stringMatching(message),
  details,
});

async function start(context: TestContext, options?: DartOptions): Promise<DartApp> {
  needs(context, 'dart');
  const dart = await DartApp.start(scratchFolder(), options);
  onTestFinished(() => dart.close());
  return dart;
}

async function join(endpoint: Endpoint, deadline = soon(), clock = new ActionClock()) {
  const app = await FlutterApp.connect(endpoint, clock, deadline);
  onTestFinished(() => app.close());
  const read = (stream: CaptureStream, query?: Partial<CaptureQuery>) =>
    app.capture({ stream, limit: 50, ...query }, soon());
  const items = async (stream: CaptureStream, query?: Partial<CaptureQuery>) => (await read(stream, query)).items;
  return { app, clock, read, items };
}

const reload = (app: FlutterApp, restart: boolean, deadline = soon()) =>
  new Attempt(deadline).run((attempt) => app.reload(restart, attempt));

async function running(context: TestContext, options?: DartOptions) {
  const dart = await start(context, options);
  return { dart, ...(await join({ url: dart.url })) };
}

async function serve(listener: RequestListener): Promise<{ url: string; server: Server }> {
  const server = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, server };
}

test('the last announcement counts, in either wording', () => {
  const old = 'I/flutter ( 41): Observatory listening on http://127.0.0.1:1/a_b-c=/\r\n';
  const recent = '"flutter: The Dart VM service is listening on http://[::1]:2/mzJ8=/"';
  expect(announcedUrl(old + recent)).toBe('http://[::1]:2/mzJ8=/');
  expect(announcedUrl(recent + old)).toBe('http://127.0.0.1:1/a_b-c=/');
  expect(announcedUrl('listening on http://127.0.0.1:3/')).toBeUndefined();
});

describe('connecting', () => {
  test('takes each form of the URL, and a stream in place of the port', RELEASE, async (context) => {
    const dart = await start(context);
    expect(announcedUrl(dart.announcement)).toBe(dart.url);
    const tunnel = async () => {
      const socket = connect(dart.port, '127.0.0.1');
      return Duplex.from({ readable: socket, writable: socket }).pause();
    };
    for (const endpoint of [
      { url: dart.url.slice(0, -1) },
      { url: `${dart.url.replace('http', 'ws')}ws` },
      { url: dart.url, open: tunnel },
      { url: dart.url, open: async () => connect(dart.port, '127.0.0.1').pause() },
    ])
      expect(await (await join(endpoint)).app.widgets({}, soon())).toMatchObject({ scannedNodes: 8 });
  });

  test('tells a wrong token from a dead port, and never repeats the token', async (context) => {
    const dart = await start(context);
    await expect(join({ url: 'localhost:1' })).rejects.toMatchObject(failure('invalid_vm_service_url'));
    const wrong = join({ url: `http://127.0.0.1:${dart.port}/wrong=/` });
    await expect(wrong).rejects.toMatchObject(failure('vm_service_refused', /^(?!.*wrong=).*token/));
    await dart.close();
    await expect(join({ url: dart.url })).rejects.toMatchObject(failure('vm_service_unreachable', /ECONNREFUSED/));
  });

  test("leaves the app's requests unrecorded once the device's connections are closed", async (context) => {
    const dart = await start(context);
    const apps = new FlutterApps(new ActionClock(), async () => ({ url: dart.url }));
    const status = () => dart.tell('status').then(() => dart.output.match(/recording \w+/g)?.at(-1));
    await apps.get({ view: 'app' }, soon());
    await expect.poll(status).toBe('recording true');
    apps.close();
    await expect.poll(status).toBe('recording false');
  });

  test('follows the redirect to DDS directly, and dates its history', async (context) => {
    const dart = await start(context);
    const tool = await dart.attachTool(await dart.startDds());
    await dart.tell('log earlier');
    const clock = new ActionClock();
    await expect.poll(async () => (await join({ url: dart.url })).items('logs')).toHaveLength(1);
    clock.begin('a1');
    let opened = 0;
    const open = async () => {
      opened++;
      return connect(dart.port, '127.0.0.1');
    };
    const { app, items } = await join({ url: dart.url, open }, soon(), clock);
    expect(opened).toBe(1);
    await expect.poll(() => items('logs')).toMatchObject([{ text: 'earlier', actionId: undefined }]);
    await reload(app, false);
    await reload(app, true);
    expect(tool.calls).toEqual({ reloadSources: 1, hotRestart: 1 });
  });

  test('refuses a redirect that goes on, or to an address that is not loopback', async () => {
    let [location, requests] = ['', 0];
    const { url } = await serve((_, response) => {
      requests++;
      response.writeHead(302, { location }).end();
    });
    location = url;
    await expect(join({ url })).rejects.toMatchObject(failure('vm_service_redirected'));
    expect(requests).toBe(2);
    // Were it followed, this too would reach only the test's own server.
    location = url.replace('127.0.0.1', '0.0.0.0');
    await expect(join({ url })).rejects.toMatchObject(failure('vm_service_redirected', /0\.0\.0\.0/));
    expect(requests).toBe(3);
  });

  test('says so when the VM runs no Flutter', RELEASE, async (context) => {
    const { url } = await start(context, { build: 'plain' });
    await expect(join({ url }, soon(2000))).rejects.toMatchObject(failure('no_flutter_isolate'));
  });

  test('gives up on a VM that never answers', RELEASE, async () => {
    const { url, server } = await serve(() => {});
    await expect(join({ url }, soon(300))).rejects.toMatchObject(failure('timeout', /connecting/));
    const sockets = new WebSocketServer({ server });
    await expect(join({ url }, soon(1000))).rejects.toMatchObject(failure('timeout', /streamListen/));
    await expect.poll(() => sockets.clients.size).toBe(0);
  });
});

describe('widgets', () => {
  test('are listed, filtered and limited, and their group is released', async (context) => {
    const { dart, app } = await running(context);
    expect(await app.widgets({ textFilter: 'sign in' }, soon())).toEqual({
      nodes: [
        {
          type: 'Text',
          text: 'Sign\u200b in',
          depth: 4,
          valueId: 'inspector-4',
          location: '/shop/lib/login.dart:14:7',
        },
      ],
      matchedNodes: 1,
      scannedNodes: 8,
      truncated: false,
    });
    expect(await app.widgets({ textFilter: 'TextField', maxNodes: 1 }, soon())).toMatchObject({
      nodes: [{ key: "[<'email'>]" }],
      matchedNodes: 2,
      truncated: true,
    });
    expect(await app.widgets({ maxDepth: 1 }, soon())).toMatchObject({ scannedNodes: 2, truncated: true });
    app.close();
    await expect.poll(() => dart.tell('status').then(() => dart.output)).toContain('groups 0, recording false');
  });

  test('come from the older call of an older Flutter', RELEASE, async (context) => {
    const { app } = await running(context, { build: 'old' });
    expect(await app.widgets({}, soon())).toMatchObject({ matchedNodes: 8 });
  });

  test('need a debug build', async (context) => {
    const { app } = await running(context, { build: 'profile' });
    await expect(app.widgets({}, soon())).rejects.toMatchObject(failure('no_widget_inspector', /debug build/));
  });

  test('are read from the new isolate when a restart overtakes the call', async (context) => {
    const { dart, app } = await running(context);
    await dart.tell('stick');
    const reading = app.widgets({}, soon());
    await expect.poll(() => dart.output).toContain('stuck');
    await dart.tell('restart');
    expect(await reading).toMatchObject({ scannedNodes: 8 });
  });

  test('fail at once when the app ends in the call, and its logs stay', async (context) => {
    const { dart, app, items } = await running(context);
    await dart.tell('stick');
    const reading = app.widgets({}, soon()).catch((error) => error);
    await expect.poll(() => items('logs')).toHaveLength(1);
    await dart.close();
    expect(await reading).toMatchObject(failure('vm_service_closed'));
    expect(app.isClosed).toBe(true);
    expect(await items('logs')).toMatchObject([{ text: 'stuck' }]);
  });
});

describe('reloading', () => {
  test('goes through the tool while one is attached', async (context) => {
    const { dart, app, items } = await running(context);
    const noTool = failure('no_flutter_tool', /flutter attach/, { dispatched: false });
    await expect(reload(app, false)).rejects.toMatchObject(noTool);
    const tool = await dart.attachTool();
    const { url } = await serve((_, response) => response.end());
    expect(await reload(app, false)).toMatchObject({ kind: 'reload', dispatched: true });
    await dart.tell(`get ${url}/before`);
    expect(await reload(app, true)).toMatchObject({ kind: 'restart' });
    await dart.tell(`get ${url}/after`);
    expect(tool.calls).toEqual({ reloadSources: 1, hotRestart: 1 });
    expect(await app.widgets({}, soon())).toMatchObject({ scannedNodes: 8 });
    expect(await items('network')).toMatchObject([{ url: `${url}/before` }, { url: `${url}/after` }]);
    const types = (await items('events')).map((item) => Reflect.get(item, 'type'));
    expect(types.sort()).toEqual(['hot.reload', 'hot.restart', 'isolate.exited', 'isolate.started']);
    await tool.detach();
    await expect.poll(() => reload(app, true).catch((error) => error)).toMatchObject(noTool);
  });

  test('is never a success when it failed, or when nobody knows', async (context) => {
    const dart = await start(context);
    const tool = await dart.attachTool();
    const { app } = await join({ url: dart.url });
    const [known, unknown] = [false, true].map((ambiguous) => ({ dispatched: true, ambiguous }));
    tool.answer = { result: { type: 'ReloadReport', success: false, notices: [{ message: 'Const class changed' }] } };
    await expect(reload(app, false)).rejects.toMatchObject(failure('reload_failed', /Const class/, known));
    tool.answer = { error: { code: -32603, message: 'Unable to reload sources' } };
    await expect(reload(app, false)).rejects.toMatchObject(failure('reload_failed', /Unable/, known));
    tool.answer = { result: { type: 'Success' } };
    await expect(reload(app, true, soon(1000))).rejects.toMatchObject(failure('timeout', /may have/, unknown));
    tool.answer = 'never';
    const reloading = reload(app, false).catch((error) => error);
    await expect.poll(() => tool.calls.reloadSources).toBe(3);
    await tool.detach();
    expect(await reloading).toMatchObject({ details: unknown });
  });
});

describe('captures', () => {
  test('hold what the app prints, logs, throws and navigates to', async (context) => {
    const { dart, clock, read, items } = await running(context);
    const long = 'long '.repeat(100).trim();
    await dart.tell('print héllo 日本');
    await expect.poll(() => items('logs')).toMatchObject([{ level: 'log', source: 'stdout', text: 'héllo 日本' }]);
    clock.begin('a1');
    for (const command of ['stderr oh', `log ${long}`, 'severe no total', 'error overflowed', 'navigate /cart'])
      await dart.tell(command);
    await expect
      .poll(() => items('logs', { afterActionId: 'a1' }))
      .toMatchObject([
        { level: 'error', source: 'stderr', text: 'oh', actionId: 'a1' },
        { level: 'warn', logger: 'shop', text: long },
        { level: 'error', text: 'no total\nFormatException: bad price' },
        { level: 'error', source: 'exception', text: 'overflowed' },
      ]);
    await expect.poll(() => items('events')).toMatchObject([{ type: 'Flutter.Navigation', route: '/cart' }]);
    await expect(read('state')).rejects.toMatchObject(failure('unsupported', /postEvent/));
  });

  test('hold requests with their bodies and actions, and without their secrets', async (context) => {
    const { dart, clock, read, items } = await running(context);
    const { url } = await serve((request, response) => {
      if (request.url === '/cut') response.write('half', () => request.socket.destroy());
      else if (request.url === '/binary') response.end(Buffer.from([0xff, 0xfe]));
      else if (request.url?.startsWith('/login')) {
        const headers = { 'content-type': 'application/json', 'content-encoding': 'gzip', 'set-cookie': 'id=hunter2' };
        response.writeHead(201, headers).end(gzipSync('{"name":"Zoë"}'));
      }
    });
    clock.begin('a1');
    await dart.tell(`post ${url}/login {"user":"zoë"}`);
    await dart.tell(`get ${url}/binary`);
    clock.begin('a2');
    for (const command of [`get ${url}/cut`, `begin ${url}/slow`]) await dart.tell(command);
    const page = await read('network');
    expect(page.items).toMatchObject([
      {
        actionId: 'a1',
        method: 'POST',
        statusCode: 201,
        mimeType: 'application/json',
        requestHeaders: { authorization: '[redacted]', cookie: '[redacted]' },
        requestBody: '{"user":"zoë"}',
        responseBody: '{"name":"Zoë"}',
      },
      { bodyOmitted: 'not text' },
      { actionId: 'a2', error: expect.stringMatching(/closed|reset/i) },
    ]);
    expect(JSON.stringify(page)).not.toContain('hunter2');
    expect(page.pending).toMatchObject([{ url: `${url}/slow` }]);
    const cut = await items('network', { bodyMaxBytes: 4, where: { method: 'POST' } });
    expect(cut).toMatchObject([{ responseBody: '{"na', bodyTruncated: true }]);
    await dart.tell('restart');
    await expect
      .poll(() => items('network', { after: page.nextCursor }))
      .toMatchObject([{ error: 'the app restarted' }]);

    hostPasswords.add('Zebra-42');
    await dart.tell(`post ${url}/login?token=t0ps3cret {"q7":"Zebra-42","password":"other"}`);
    await expect
      .poll(() => items('network', { where: { url: 'token' } }))
      .toMatchObject([
        { url: `${url}/login?token=[redacted]`, requestBody: '{"q7":"[redacted]","password":"[redacted]"}' },
      ]);
  });
});

test('the answers of a recorded session are told apart', async (context) => {
  const lines = recording(context, 'flutter/dart-vm-service-session.jsonl').trim().split('\n');
  const session = lines.map((line) => JSON.parse(line));
  const { url, server } = await serve(() => {});
  new WebSocketServer({ server }).on('connection', (socket) =>
    socket.on('message', (data) => {
      const from = session.findIndex(({ send }) => send?.id === JSON.parse(data.toString()).id);
      for (let at = from + 1; session[at]?.recv; at++) socket.send(JSON.stringify(session[at].recv));
    }),
  );
  const vm = new VmService(await openSocket({ url }, soon()));
  onTestFinished(() => vm.close());
  const [heard, failures]: [string[], unknown[]] = [[], []];
  for (const { send } of session.filter((line) => line.send)) {
    const call =
      send.method === 'streamListen'
        ? vm.listen(send.params.streamId, ({ kind }) => heard.push(kind), soon())
        : vm.call(send.method, send.params, z.object({}), soon());
    await call.catch((error) => failures.push(error));
  }
  expect(heard).toEqual(['Extension', 'Logging', 'WriteEvent', 'Extension']);
  expect(failures).toMatchObject([
    failure('vm_service_error', /already subscribed/),
    failure('vm_service_error', /boom/),
    failure('vm_service_error', /not found/, { rpcCode: -32601 }),
    failure('isolate_gone'),
  ]);
});
