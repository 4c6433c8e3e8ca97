import { defineConfig } from 'rolldown';

// Bundled, because resolving hundreds of modules would be most of a command's running time.
export default defineConfig({
  input: 'apps/cli/main.ts',
  platform: 'node',
  resolve: { conditionNames: ['source', 'import', 'node', 'default'] },
  output: { dir: 'dist/cli', format: 'esm' },
});
