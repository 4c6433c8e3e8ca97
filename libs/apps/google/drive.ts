import { Readable } from 'node:stream';
import type { drive_v3 } from '@googleapis/drive';
import { lookup } from 'mime-types';
import { z } from 'zod';
import { invalid, tooLarge } from '#errors';
import type { Guard } from '#net';
import { type App, type AppTool, createApp, toolsOn } from '../app.ts';
import { contentOf, FileReading, NewFile, OneLine, PageSize, PageToken } from '../inputs.ts';
import { type FileContent, fileResult, jsonResult, MAX_FILE_BYTES } from '../results.ts';
import { grantedTools } from './oauth.ts';
import { type GoogleAccount, googleSession } from './transport.ts';

type Drive = drive_v3.Drive;
const tool = toolsOn<Drive>();
const FileId = z.string().regex(/^[\w-]{1,200}$/, 'must be an id from search_files');
const FIELDS = 'id,name,mimeType,size,modifiedTime,webViewLink,shortcutDetails';
const NATIVE = 'application/vnd.google-apps.';
// The most that Google takes in one request.
const MAX_UPLOAD_BYTES = 5_000_000;

/** What each of Google's own formats is read as, and what it is saved as. */
const EXPORTS: Record<string, { text: string; file: string }> = {
  document: { text: 'md', file: 'docx' },
  spreadsheet: { text: 'csv', file: 'xlsx' },
  presentation: { text: 'txt', file: 'pptx' },
  drawing: { text: 'png', file: 'png' },
};

const typeOf = (name: string): string => lookup(name) || 'application/octet-stream';
const quote = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;

function showFile({ id, name, mimeType, size, modifiedTime, webViewLink }: drive_v3.Schema$File): object {
  return {
    id,
    name,
    type: mimeType?.replace(NATIVE, ''),
    bytes: size && Number(size),
    modified: modifiedTime,
    link: webViewLink,
  };
}

async function download(
  drive: Drive,
  id: string,
  asFile: boolean,
): Promise<FileContent & { native?: string }> {
  const describe = async (fileId: string): Promise<drive_v3.Schema$File> =>
    (await drive.files.get({ fileId, fields: FIELDS, supportsAllDrives: true })).data;
  const named = await describe(id);
  const fileId = named.shortcutDetails?.targetId ?? id;
  const file = fileId === id ? named : await describe(fileId);
  const [name, type] = [file.name ?? 'file', file.mimeType ?? ''];
  const binary = { responseType: 'arraybuffer' } as const;

  if (!type.startsWith(NATIVE)) {
    if (Number(file.size) > MAX_FILE_BYTES) {
      throw tooLarge(
        'file_too_large',
        `${name} is larger than ${MAX_FILE_BYTES / 1e6} MB.`,
        'Give the owner its link.',
      );
    }
    const { data } = await drive.files.get({ fileId, alt: 'media', supportsAllDrives: true }, binary);
    return { name, type, bytes: Buffer.from(data as ArrayBuffer) };
  }
  const native = type.slice(NATIVE.length);
  const extension = EXPORTS[native]?.[asFile ? 'file' : 'text'];
  if (!extension) {
    const fix = native === 'folder' ? 'List it with search_files and folder_id.' : 'Give the owner its link.';
    throw invalid('not_readable', `${name} is a ${native}, which has no content to read.`, fix);
  }
  const { data } = await drive.files.export({ fileId, mimeType: typeOf(extension) }, binary);
  return {
    name: `${name}.${extension}`,
    type: typeOf(extension),
    bytes: Buffer.from(data as ArrayBuffer),
    native,
  };
}

export const driveTools = [
  tool({
    name: 'search_files',
    description: 'Find files in Google Drive and shared drives. Without text, the latest changed come first.',
    effect: 'read',
    input: z.strictObject({
      text: OneLine.optional().describe('Words in the name or the content'),
      folder_id: FileId.optional(),
      limit: PageSize,
      page_token: PageToken,
    }),
    async run({ text, folder_id, limit, page_token }, drive) {
      const terms = [
        'trashed = false',
        text && `fullText contains ${quote(text)}`,
        folder_id && `${quote(folder_id)} in parents`,
      ];
      const { data } = await drive.files.list({
        q: terms.filter(Boolean).join(' and '),
        // Google refuses to sort a search by content.
        orderBy: text ? undefined : 'modifiedTime desc',
        corpora: 'allDrives',
        includeItemsFromAllDrives: true,
        supportsAllDrives: true,
        fields: `nextPageToken,incompleteSearch,files(${FIELDS})`,
        pageSize: limit,
        pageToken: page_token,
      });
      return jsonResult({
        files: (data.files ?? []).map(showFile),
        incomplete: data.incompleteSearch || undefined,
        next_page_token: data.nextPageToken,
      });
    },
  }),
  tool({
    name: 'read_file',
    description:
      'Read a file. Docs, Sheets, Slides, text and PDF come as text, pictures as images, the rest as a file.',
    effect: 'read',
    input: z.strictObject({ file_id: FileId, ...FileReading }),
    async run({ file_id, ...reading }, drive) {
      const file = await download(drive, file_id, reading.as_file);
      const result = await fileResult(file, reading);
      if (file.native === 'spreadsheet' && !reading.as_file) {
        result.content.push({
          type: 'text',
          text: '[This is the first sheet only. as_file gives them all.]',
        });
      }
      return result;
    },
  }),
  tool({
    name: 'upload_file',
    description: 'Create a new file. It never replaces one. Whoever can see the folder can see the file.',
    effect: 'write',
    input: NewFile.extend({ folder_id: FileId.optional() }),
    async run({ folder_id, ...file }, drive) {
      const content = contentOf(file);
      if (content.length > MAX_UPLOAD_BYTES) {
        throw tooLarge(
          'file_too_large',
          `${file.name} is larger than ${MAX_UPLOAD_BYTES / 1e6} MB.`,
          'Split or compress it.',
        );
      }
      const { data } = await drive.files.create({
        requestBody: { name: file.name, parents: folder_id ? [folder_id] : undefined },
        media: { mimeType: typeOf(file.name), body: Readable.from([content]) },
        fields: FIELDS,
        supportsAllDrives: true,
      });
      return jsonResult(showFile(data));
    },
  }),
];

const scopesFor = ({ effect }: AppTool<Drive>): string[] => [
  'drive',
  effect === 'read' ? 'drive.readonly' : 'drive.file',
];

export function driveApp(account: GoogleAccount, guard: Guard): App {
  const session = googleSession(account, guard, async (options) =>
    (await import('@googleapis/drive')).drive({ version: 'v3', ...options }),
  );
  return createApp('google-drive', grantedTools(driveTools, account, scopesFor), session);
}
