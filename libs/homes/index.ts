export { HomeLimits } from './home-limits.ts';
export { HomesApiModule, HomesWorkerModule } from './homes.module.ts';
export { HomeEdits } from './worker/home-edits.ts';
export { SavedFiles } from './worker/saved-files.ts';
export { removeSidecars } from './engine/databases.ts';
