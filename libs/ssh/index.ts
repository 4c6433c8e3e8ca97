export { SshServer } from './ssh-server.ts';
export { SshApiModule, SshWorkerModule } from './ssh.module.ts';
