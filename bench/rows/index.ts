import type { Figure } from '../figure.ts';
import type { Installation } from '../installation.ts';
import { http, largeResults, stdio, tls } from './calls.ts';
import { cli, serve } from './commands.ts';
import { largeHome, manyAwake, streams } from './density.ts';
import { features } from './features.ts';
import { growth } from './growth.ts';
import { soak } from './soak.ts';
import { awake, crowd, wake } from './turns.ts';
import { web } from './web.ts';
import { firstInstall, longConversation, manyTools, routes, starts } from './wide.ts';

export type Row = (roost: Installation) => Promise<Figure[]>;

/** Each group shares one installation and prints one table. */
export const GROUPS: Record<string, Record<string, Row>> = {
  table: { crowd, wake, awake, http, stdio, cli, serve },
  // Growth comes first, while the shared installation is still empty.
  scale: { growth, 'many-awake': manyAwake, 'large-home': largeHome },
  wide: {
    streams,
    'large-results': largeResults,
    tls,
    'many-tools': manyTools,
    'long-conversation': longConversation,
    routes,
    features,
    starts,
    web,
  },
  install: { install: firstInstall },
  soak: { soak },
};
