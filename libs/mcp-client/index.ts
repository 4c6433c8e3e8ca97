export type * from './ports.ts';
export * from './server-entry.ts';
