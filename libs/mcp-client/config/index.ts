export { parseDotenv } from './dotenv.ts';
export { FileTokenStore } from './file-token-store.ts';
export { type FollowedFolder, followFolder } from './follow-folder.ts';
export { HermesFolder } from './hermes-folder.ts';
export { readManifest } from './manifest.ts';
export { type PastedServer, readPastedBlock } from './pasted-block.ts';
export {
  type EntrySources,
  type FileReference,
  referencesOf,
  type ResolvedEntry,
  resolveEntry,
} from './resolve-entry.ts';
export { checkServerName, type Configuration, type ListedServer, readConfiguration } from './server-list.ts';
export { decodeText, readText } from './text-file.ts';
export { expand, type Variables, variablesFrom, variablesIn, withoutPlaceholders } from './variables.ts';
export { type ConfigState, WatchedConfig } from './watched-config.ts';
export { readEntry, type WrittenEntry } from './written-entry.ts';
