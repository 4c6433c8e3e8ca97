export { SsoApiModule } from './sso.module.ts';
