export { backUp, type BackupSummary } from './back-up.ts';
export { restore, type RestoreSummary } from './restore.ts';
export { rotateKey, type RotationSummary } from './rotate-key.ts';
