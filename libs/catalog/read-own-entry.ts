import { parse } from 'yaml';
import { z } from 'zod';
import { CatalogEntry, ServiceEntry } from '#catalog-data';
import { invalid, messageOf } from '#errors';
import { readManifest, variablesIn } from '#mcp-client';

const FIX = 'Correct the manifest. See docs/apps.md for the formats.';

/** From a manifest in Hermes's format, or an entry in Roost's. */
export function readOwnEntry(text: string): CatalogEntry | ServiceEntry {
  const value = readFields(text);
  const entry = 'manifest_version' in value ? readManifest(text) : readRoostEntry(value);
  if ('setup' in entry && entry.setup) {
    throw invalid(
      'setup_unsupported',
      `${entry.id} is built from a repository, which hosted bots cannot do.`,
      'Use a package that npx or uvx can run, or host the server and give its address.',
    );
  }
  const asked = entry.variables.map(({ name }) => name);
  const unasked = variablesIn('server' in entry ? entry.server : entry.service).filter(
    (name) => !asked.includes(name),
  );
  if (unasked.length > 0)
    throw invalid('invalid_manifest', `${entry.id} uses ${unasked.join(', ')} without asking for it.`, FIX);
  return entry;
}

function readFields(text: string): object {
  let value: unknown;
  try {
    value = parse(text, { logLevel: 'error' });
  } catch (error) {
    throw invalid(
      'invalid_manifest',
      `The manifest is not YAML or JSON: ${messageOf(error).split('\n')[0]}`,
      FIX,
    );
  }
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value;
  throw invalid('invalid_manifest', 'The manifest has no fields.', FIX);
}

function readRoostEntry(fields: object): CatalogEntry | ServiceEntry {
  const parsed = ('service' in fields ? ServiceEntry : CatalogEntry).safeParse({
    category: 'other',
    source: '',
    ...fields,
  });
  if (parsed.success) return parsed.data;
  throw invalid(
    'invalid_manifest',
    `The entry is not valid. ${z.prettifyError(parsed.error).slice(0, 1000)}`,
    FIX,
  );
}
