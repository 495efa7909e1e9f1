import { access } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { ConfigFolder } from '../core/config-folder.ts';
import { toFailure } from '../core/errors.ts';
import { Logger } from '../core/logger.ts';
import { Runtime } from './runtime.ts';

// On a busy machine V8 lets garbage grow to three times what is live. On the command line, a Node without the flag wouldn't start.
setFlagsFromString('--heap-growing-percent=50');

// libuv starts its pool of threads at the first use, and aborts if it can't. By then, sessions may have taken them all.
access('/', () => {});

const config = ConfigFolder.locate(process.argv[2], process.env);
const logger = new Logger(config.log);

// One session's fault must not cost the others their shells.
process.on('uncaughtException', (error) => logger.error('uncaught', error));
process.on('unhandledRejection', (error) => logger.error('unhandled', error));

try {
  const runtime = Runtime.start(config, logger);
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) {
    if (runtime) process.on(signal, () => void runtime.stop(signal));
  }
} catch (error) {
  logger.error('starting', error);
  // The client that started this process shows what it prints here.
  process.stderr.write(toFailure(error).message);
  process.exit(1);
}
