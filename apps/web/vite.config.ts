import tailwind from '@tailwindcss/vite';
import react from '@vitejs/plugin-react';
import { defaultClientConditions, defineConfig, type Plugin } from 'vite';

/** The content security policy refuses the style tags that two libraries add to the page as they run. */
const withoutStyleTags: Plugin = {
  name: 'without-style-tags',
  enforce: 'pre',
  // Radix locks the document's scrolling with this. Ours never scrolls: only its panes do.
  load: {
    filter: { id: /react-style-singleton\/dist\/es\d+\/index\.js$/ },
    handler: () => 'export const styleSingleton = () => () => null;',
  },
  // styles.css imports the same rules.
  transform: {
    filter: { id: /sonner\/dist\/index\.mjs$/ },
    handler: (code) => code.replace(/^__insertCSS\(.*$/m, ''),
  },
};

/** A page that takes one constant from a contract would otherwise load all its schemas, and zod with them. */
const withoutUnusedSchemas: Plugin = {
  name: 'without-unused-schemas',
  transform: {
    filter: { id: /libs\/contracts\// },
    handler(code) {
      const calls = this.parse(code)
        .body.map((node) => (node.type === 'ExportNamedDeclaration' ? node.declaration : node))
        .flatMap((node) => (node?.type === 'VariableDeclaration' ? node.declarations : []))
        .flatMap(({ init }) => (init?.type === 'CallExpression' ? [init] : []));
      return calls.reduceRight(
        (text, { start, end }) =>
          `${text.slice(0, start)}/* @__PURE__ */ (() => ${text.slice(start, end)})()${text.slice(end)}`,
        code,
      );
    },
  },
};

export default defineConfig({
  plugins: [withoutStyleTags, withoutUnusedSchemas, react(), tailwind()],
  resolve: { conditions: ['roost-source', ...defaultClientConditions] },
  build: { outDir: '../../dist/web', emptyOutDir: true, assetsInlineLimit: 0, reportCompressedSize: false },
});
