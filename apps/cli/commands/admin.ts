import type { Command } from 'commander';
import { registerBackups } from './admin/backups.ts';
import { registerCaps } from './admin/caps.ts';
import { registerFleet } from './admin/fleet.ts';
import { registerPeople } from './admin/people.ts';
import { registerResetLink } from './admin/reset-link.ts';
import { registerSso } from './admin/sso.ts';
import { registerWorkspaces } from './admin/workspaces.ts';
import { registerAppsAdmin } from './apps/admin.ts';

export function register(program: Command): void {
  const admin = program.command('admin').description('Run the installation, as an operator');
  registerAppsAdmin(admin);
  registerBackups(admin);
  registerFleet(admin);
  registerWorkspaces(admin);
  registerCaps(admin);
  registerPeople(admin);
  registerResetLink(admin);
  registerSso(admin);
}
