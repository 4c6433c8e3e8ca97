import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ensureAgentPrograms } from '#toolchain';
import { listen } from './mcp-servers.ts';

const ZIP = `import io, json, sys, zipfile
wheel = io.BytesIO()
with zipfile.ZipFile(wheel, "w") as archive:
    for path, text in json.load(sys.stdin).items():
        archive.writestr(path, text)
sys.stdout.buffer.write(wheel.getvalue())`;

/** A Python package index on loopback with one package, whose command runs the `main` of `source`. */
export async function startPythonIndex(name: string, source: string) {
  const info = `${name}-1.0.dist-info`;
  const files = {
    [`${name}.py`]: source,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${info}/entry_points.txt`]: `[console_scripts]\n${name} = ${name}:main\n`,
    [`${info}/RECORD`]: '',
  };
  const python = join(await ensureAgentPrograms(console.error), 'bin/python');
  const wheel = execFileSync(python, ['-c', ZIP], { input: JSON.stringify(files) });
  const path = `/${name}-1.0-py3-none-any.whl`;
  return listen((request, response) =>
    request.url === path
      ? response.end(wheel)
      : response.setHeader('content-type', 'text/html').end(`<a href="${path}">${path.slice(1)}</a>`),
  );
}
