import { defineConfig } from 'rolldown';

/** They load an addon or a script from beside themselves. */
const NEED_THEIR_FOLDER = ['@node-rs/argon2', 'msgpackr-extract', 'piscina', 'ssh2'];
/** Loaded on first use, so bundling them would slow the build and not the start. */
const LOADED_LATER = [
  /^@(aws-sdk|discordjs|googleapis|slack)\//,
  /^(discord-api-types|grammy|html-to-text|imapflow|nodemailer|postal-mime)(\/|$)/,
];
/** Nest looks for these, and does without them. */
const NOT_INSTALLED = [
  /^@nestjs\/(microservices|websockets)/,
  /^class-(transformer|validator)$/,
  '@fastify/static',
];

// Resolving thousands of modules would be most of a process's start. The input is tsc's output, which has the
// decorators' metadata. Nothing is minified, so stack traces keep their names.
export default defineConfig({
  input: {
    api: 'dist/apps/api/main.js',
    worker: 'dist/apps/worker/main.js',
    'snapshot-thread': 'dist/libs/homes/engine/thread.js',
    'write-openapi': 'dist/apps/api/write-openapi.js',
  },
  platform: 'node',
  external: [...NEED_THEIR_FOLDER, ...LOADED_LATER, ...NOT_INSTALLED],
  // write-file-atomic reads it, and a module has none.
  transform: { define: { __filename: 'import.meta.filename' } },
  output: {
    dir: 'dist/server',
    format: 'esm',
    // Without a hash, so that a new build replaces the old one's entries in Node's compile cache.
    chunkFileNames: 'part.js',
    // Nest makes the API's operation ids from the names of classes.
    keepNames: true,
    // A process keeps its source in memory.
    comments: { legal: true, annotation: false, jsdoc: false },
  },
});
