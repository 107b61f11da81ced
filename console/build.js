// A step of the build: bundles the page, with its libraries, into dist/console/page.
import { copyFile } from 'node:fs/promises';
import { build } from 'esbuild';

await build({
  entryPoints: ['main.tsx', 'styles/main.css', 'index.html', 'icon.svg'].map((file) => `console/page/${file}`),
  assetNames: '[name]',
  outdir: 'dist/console/page',
  entryNames: '[name]',
  loader: { '.html': 'copy', '.svg': 'copy', '.woff2': 'file' },
  bundle: true,
  minify: true,
  format: 'esm',
  logLevel: 'warning',
});
await copyFile('node_modules/@fontsource-variable/inter/LICENSE', 'dist/console/page/inter-licence.txt');
