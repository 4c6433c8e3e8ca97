export { clientMetadataDocument } from './client-identity.ts';
export { OAuthCredentials } from './credentials.ts';
export { publishesSignIn } from './discovery.ts';
export { signInOnDevice } from './device-flow.ts';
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
  type TokenAccess,
  type TokenStore,
} from './grant.ts';
export { type BrowserPrompt, signInWithBrowser } from './loopback-sign-in.ts';
export { memoryTokenStore } from './memory-token-store.ts';
export { beginSignIn, finishSignIn, type PendingSignIn } from './sign-in.ts';
export { revokeGrant } from './token-endpoint.ts';
