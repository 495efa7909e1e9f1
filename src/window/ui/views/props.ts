import type { BlockScene, ViewName } from '../../../workspace/shared/scene.ts';

export interface ViewProps<View extends ViewName> {
  block: Extract<BlockScene, { view: View }>;
}
