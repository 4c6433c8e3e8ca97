// On SIGUSR2, tells the parent process what survives a garbage collection. It opens no port.
import { Session } from 'node:inspector/promises';
import { getHeapSpaceStatistics } from 'node:v8';

globalThis.tally = (everything) => {
  const counts = new Map();
  for (const object of everything) {
    const prototype = Object.getPrototypeOf(object);
    counts.set(prototype, (counts.get(prototype) ?? 0) + 1);
  }
  const byName = {};
  for (const [prototype, count] of counts) {
    const name = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value?.name;
    byName[name] = (byName[name] ?? 0) + count;
  }
  return byName;
};

async function report() {
  const session = new Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  // Small objects are left out, because compiled code and its feedback keep growing for a long while.
  const large = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'large_object_space');
  const largeBytes = large.space_used_size + process.memoryUsage().external;
  const { result: root } = await session.post('Runtime.evaluate', { expression: 'Object.prototype' });
  const { objects } = await session.post('Runtime.queryObjects', { prototypeObjectId: root.objectId });
  const { result } = await session.post('Runtime.callFunctionOn', {
    objectId: objects.objectId,
    functionDeclaration: 'function () { return tally(this); }',
    returnByValue: true,
  });
  session.disconnect();
  process.send({ objects: result.value, largeBytes });
}

process.on('SIGUSR2', () => void report());
