/** A shell block of the manual that matches one of these is not run. Every other block is. */
export const NOT_RUN: [RegExp, string][] = [
  [
    /\bnpm (start|test|run)\b/,
    'builds, tests or measures the checkout; test/containers installs the package',
  ],
  [/^(docker|kubectl|helm) |^COMPOSE_PROFILES=/m, 'needs Compose or a cluster; see test/containers'],
  [/^roost admin (restore|rotate-key)/m, 'needs an installation to itself; see test/backups.test.ts'],
  [/--provider fastmail|^roost mcp login notion/m, 'needs an account with a vendor'],
  [/^roost login (?!.*--password-stdin)|^hermes model/m, 'asks questions at a terminal'],
];

export const isRun = (block: string) => !NOT_RUN.some(([pattern]) => pattern.test(block));
