import { enableCompileCache } from 'node:module';

if (Number.parseInt(process.versions.node) < 24) {
  console.error(`Roost needs Node 24 or later, and this is ${process.version}. Run it through bin/roost.`);
  process.exit(1);
}
enableCompileCache();
const { runProgram } = await import('./program.ts');
await runProgram(process.argv);
