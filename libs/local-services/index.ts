export { freePort, type Service } from './child.ts';
export {
  defaultDataDir,
  type Installation,
  openInstallation,
  postgresOf,
  readSecrets,
  settingsOf,
} from './installation.ts';
export { findPostgres, type Postgres, startPostgres } from './postgres.ts';
export { requireFreePort, requireLinux } from './prerequisites.ts';
export { type RoostProcess, startRole } from './roles.ts';
export { startValkey } from './valkey.ts';
export { Supervisor } from './supervisor.ts';
