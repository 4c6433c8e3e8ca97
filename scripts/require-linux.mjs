// Plain JavaScript, because it runs on the user's own Node before anything is installed.
const USE_COMPOSE = 'use Docker Compose: see docs/operating.md.';

function refuse(message) {
  console.error(message);
  process.exit(1);
}

if (process.platform !== 'linux')
  refuse(`Roost's sandboxes need Linux. On macOS and Windows, ${USE_COMPOSE}`);
if (Number.parseInt(process.versions.node) < 20)
  refuse(`Roost needs Node 20 or later, and this is ${process.versions.node}. Upgrade it, or ${USE_COMPOSE}`);
if (!process.report.getReport().header.glibcVersionRuntime)
  refuse(`The programs that Roost installs need glibc. On Alpine and the like, ${USE_COMPOSE}`);
