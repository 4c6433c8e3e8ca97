export { SkillsApiModule, SkillsWorkerModule } from './skills.module.ts';
