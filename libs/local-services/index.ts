export { freePort, type Service } from './child.ts';
export { defaultDataDir, type Installation, openInstallation, readSecrets } from './installation.ts';
export { type Postgres, startPostgres } from './postgres.ts';
export { type RoostProcess, startRole } from './roles.ts';
export { startValkey } from './valkey.ts';
export { Supervisor } from './supervisor.ts';
