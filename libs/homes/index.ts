export { HomeEdits } from './home-edits.ts';
export { HomesWorkerModule } from './homes.module.ts';
