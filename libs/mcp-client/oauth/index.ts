export { clientMetadataDocument } from './client-identity.ts';
export { OAuthCredentials, type OAuthCredentialsOptions } from './credentials.ts';
export { publishesSignIn } from './discovery.ts';
export { type DevicePrompt, signInOnDevice } from './device-flow.ts';
export {
  type AuthorizationServer,
  type ClientKey,
  type ClientStore,
  type Grant,
  isFor as isGrantFor,
  isSignedIn,
  type OAuthClient,
  type OAuthTarget,
  saveGrant,
  type SignInSettings,
  type TokenAccess,
  type TokenStore,
} from './grant.ts';
export { type BrowserPrompt, signInWithBrowser } from './loopback-sign-in.ts';
export { memoryTokenStore } from './memory-token-store.ts';
export {
  beginSignIn,
  type BrowserSignInOptions,
  type CallbackParams,
  finishSignIn,
  type PendingSignIn,
  type SignInOptions,
} from './sign-in.ts';
export { revokeGrant } from './token-endpoint.ts';
