import { Readable } from 'node:stream';
import { z } from 'zod';
import { Id } from '#contracts/common';
import { FileDiff, FileQuery, Listing, Memory, MemoryChange, Preview, Undo } from '#contracts/homes';
import { defineBotCall } from '#leases';

/** For calls that may first have to restore or save a large home. */
export const SLOW_CALL_MS = 30 * 60_000;

const Change = z.object({ changeId: Id });

export const listFiles = defineBotCall('files.list', FileQuery, Listing);
export const previewFile = defineBotCall('files.preview', FileQuery, Preview);
export const downloadFile = defineBotCall('files.download', FileQuery, z.instanceof(Readable));
export const uploadFile = defineBotCall('files.upload', FileQuery, z.null());
export const removeFile = defineBotCall('files.remove', FileQuery, z.null());
export const readMemory = defineBotCall('memory.read', z.null(), z.array(Memory));
export const writeMemory = defineBotCall('memory.write', MemoryChange, Memory);
export const showChange = defineBotCall('history.diff', Change, z.array(FileDiff));
export const undoChange = defineBotCall('history.undo', Undo.extend(Change.shape), z.null());
export const restoreBefore = defineBotCall('history.restore', Change, z.null());
/** Returns once what has happened so far is in a snapshot. */
export const saveHome = defineBotCall('home.save', z.null(), z.null());
export const collectGarbage = defineBotCall('home.collect', z.null(), z.null());
