export {
  AccessGuard,
  type Relation,
  requireScope,
  type ResourceAccess,
  resourceAccess,
} from './access.guard.ts';
export { AccessChanges } from './access-changes.ts';
export { type Actor, Authenticator, describeCredential, type Member, type RoostRequest } from './actor.ts';
export { readBody, streamBody } from './body.ts';
export {
  AcceptsFile,
  type AccessRule,
  CurrentActor,
  CurrentBot,
  CurrentMember,
  Public,
  Requires,
  Returns,
  ReturnsNothing,
  ReturnsStream,
} from './decorators.ts';
export { sendDownload } from './download.ts';
export { ErrorFilter } from './error.filter.ts';
export { EventStream } from './event-stream.ts';
export { RequestRate } from './request-rate.ts';
export { jsonBodies, validationPipe } from './validation.ts';
