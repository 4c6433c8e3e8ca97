export type { ObjectStore } from './object-store.ts';
export { openStore } from './open-store.ts';
export { type StoreLocation, StoreSettings } from './settings.ts';
