import type { BlockScene, ViewName } from '../../protocol/scene.ts';

export interface ViewProps<View extends ViewName> {
  block: Extract<BlockScene, { view: View }>;
}
