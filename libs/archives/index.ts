export { extractArchive } from './extract.ts';
export { type ArchiveFile, writeZip } from './write-zip.ts';
