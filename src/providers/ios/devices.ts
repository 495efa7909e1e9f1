import { z } from 'zod';

export interface AppleDevice {
  /** The UDID. */
  deviceId: string;
  name: string;
  kind: 'simulator' | 'device';
  /** A simulator's is simctl's word, such as `Booted`. A phone's is `available`, or the first thing in the way. */
  state: string;
  ready: boolean;
  os?: string;
  /** What devicectl calls it. */
  identifier?: string;
}

const text = z.string().optional().catch(undefined);
const part = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).optional().catch(undefined);

const simulatorSchema = z.object({
  udid: z.string(),
  name: z.string(),
  state: z.string(),
  isAvailable: z.unknown().optional(),
  availability: text,
});

const simctlList = z.object({ devices: z.record(z.string(), z.array(simulatorSchema)) });

const hardware = part({ udid: text, platform: text, reality: text });

/** Recent versions of devicectl move all three groups into `properties`. */
const phoneSchema = z.object({
  identifier: z.string(),
  hardwareProperties: hardware,
  deviceProperties: part({ name: text, osVersionNumber: text, developerModeStatus: text }),
  connectionProperties: part({ pairingState: text, tunnelState: text }),
  properties: part({
    hardware,
    state: part({ name: text, developerModeStatus: part({ disabled: z.unknown().optional() }) }),
    software: part({ osVersionNumber: part({ stringValue: text }) }),
    connection: part({ pairingState: text, state: text }),
  }),
});

const devicectlList = z.object({ devices: z.array(phoneSchema) });

/** Undefined for what is no list of simctl's. */
export function simulatorsOf(list: unknown): AppleDevice[] | undefined {
  const devices = simctlList.safeParse(list).data?.devices;
  if (!devices) return undefined;
  return Object.entries(devices).flatMap(([runtime, simulators]) => {
    // The key is "iOS 11.2" or "com.apple.CoreSimulator.SimRuntime.iOS-26-5".
    const os = runtime.replace(/^.*SimRuntime\.(\w+)-/, '$1 ').replaceAll('-', '.');
    return simulators
      .filter(({ isAvailable, availability }) => isAvailable === true || availability?.trim() === '(available)')
      .map(({ udid: deviceId, name, state }) => ({
        deviceId,
        name,
        kind: 'simulator',
        state,
        ready: state === 'Booted',
        os,
      }));
  });
}

export function phonesOf(list: unknown): AppleDevice[] {
  return (devicectlList.safeParse(list).data?.devices ?? []).flatMap((entry) => {
    const { identifier, properties, deviceProperties: device, connectionProperties: connection } = entry;
    const { udid = identifier, platform = 'iOS', reality } = properties?.hardware ?? entry.hardwareProperties ?? {};
    if (reality === 'simulated') return [];
    const version = properties?.software?.osVersionNumber?.stringValue ?? device?.osVersionNumber;
    const obstacles = {
      // A tunnel that is merely `disconnected` is opened on demand.
      unavailable: (properties?.connection?.state ?? connection?.tunnelState) === 'unavailable',
      unpaired: (properties?.connection?.pairingState ?? connection?.pairingState ?? 'paired') !== 'paired',
      developerModeOff:
        properties?.state?.developerModeStatus?.disabled !== undefined || device?.developerModeStatus === 'disabled',
    };
    const state = Object.entries(obstacles).find(([, holds]) => holds)?.[0] ?? 'available';
    return {
      deviceId: udid,
      name: properties?.state?.name ?? device?.name ?? udid,
      kind: 'device',
      state,
      ready: state === 'available',
      ...(version && { os: `${platform} ${version}` }),
      identifier,
    };
  });
}
