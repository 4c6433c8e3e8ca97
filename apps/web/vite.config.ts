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

export default defineConfig({
  plugins: [withoutStyleTags, react(), tailwind()],
  resolve: { conditions: ['roost-source', ...defaultClientConditions] },
  build: { outDir: '../../dist/web', emptyOutDir: true, assetsInlineLimit: 0, reportCompressedSize: false },
});
