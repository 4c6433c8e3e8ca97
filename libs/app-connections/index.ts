export {
  AppConnectionsApiModule,
  AppConnectionsModule,
  AppConnectionsWorkerModule,
} from './app-connections.module.ts';
export { ConnectedApps, MAIL_KINDS } from './connected-apps.ts';
export type { MailLogin } from './mail-kind.ts';
export { GOOGLE, OperatorClients } from './operator-clients.ts';
export type { ServiceSettings } from './service-kind.ts';
export { freeName } from './free-name.ts';
