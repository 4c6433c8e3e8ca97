export { AdminApiModule, AdminModule } from './admin.module.ts';
