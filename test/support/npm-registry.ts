// An npm registry on loopback. Each package is one program, bundled with what it imports from node_modules.
import { execFileSync } from 'node:child_process';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'rolldown';
import { listen } from './mcp-servers.ts';

/** `programs` maps each package's name to its entry file. */
export async function startNpmRegistry(programs: Record<string, string>, version = '1.0.0') {
  const archives = new Map<string, Buffer>();
  for (const [name, input] of Object.entries(programs)) archives.set(name, await pack(name, version, input));
  const listener = await listen((request, response) => {
    const path = decodeURIComponent(request.url!.slice(1));
    const name = path.replace(/\.tgz$/, '');
    if (!archives.has(name)) return response.writeHead(404).end('{}');
    if (name !== path) return response.end(archives.get(name));
    const versions = {
      [version]: { ...manifestOf(name, version), dist: { tarball: `${listener.origin}/${name}.tgz` } },
    };
    response.setHeader('content-type', 'application/json');
    return response.end(JSON.stringify({ name, versions, 'dist-tags': { latest: version } }));
  });
  return listener;
}

function manifestOf(name: string, version: string) {
  return { name, version, type: 'module', bin: { [name.split('/').at(-1)!]: 'main.js' } };
}

async function pack(name: string, version: string, input: string) {
  const folder = await mkdtemp(join(tmpdir(), 'roost-package-'));
  const dir = join(folder, 'package');
  await build({ input, platform: 'node', logLevel: 'silent', output: { dir, entryFileNames: 'program.js' } });
  await writeFile(join(dir, 'main.js'), "#!/usr/bin/env node\nimport './program.js';\n", { mode: 0o755 });
  await writeFile(join(dir, 'package.json'), JSON.stringify(manifestOf(name, version)));
  const archive = execFileSync('tar', ['-czC', folder, 'package'], { maxBuffer: 2 ** 26 });
  await rm(folder, { recursive: true });
  return archive;
}
