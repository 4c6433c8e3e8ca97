import { defineConfig } from 'rolldown';

// Bundled, because resolving hundreds of modules would be most of a command's running time.
export default defineConfig({
  input: 'apps/cli/main.ts',
  platform: 'node',
  resolve: { conditionNames: ['roost-source', 'node', 'default'] },
  // A command then loads only the parts of these libraries that it uses, not all that their index names.
  treeshake: { moduleSideEffects: [{ test: /libs\/(mcp-client|catalog-data)\//, sideEffects: false }] },
  // write-file-atomic reads it, and a module has none.
  transform: { define: { __filename: 'import.meta.filename' } },
  output: { dir: 'dist/cli', format: 'esm' },
});
