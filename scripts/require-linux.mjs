if (process.platform !== 'linux') {
  console.error(
    'Roost sandboxes need Linux. On macOS and Windows, use Docker Compose: see docs/operating.md.',
  );
  process.exit(1);
}
