export { SchedulesApiModule, SchedulesWorkerModule } from './schedules.module.ts';
