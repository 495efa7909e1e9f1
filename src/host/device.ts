// An app host for one phone, named by its platform and id.
import type { DeviceProvider } from '../apps/model/device.ts';
import { currentEnvironment } from '../core/caller.ts';
import { AndroidProvider } from '../providers/android/provider.ts';
import { IosProvider } from '../providers/ios/provider.ts';
import { serve } from './serve.ts';

const [platform, id = ''] = process.argv.slice(2);
const env = currentEnvironment();

serve<keyof DeviceProvider>(platform === 'ios' ? new IosProvider(id, env) : new AndroidProvider(id, env));
