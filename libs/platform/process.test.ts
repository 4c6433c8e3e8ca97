import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Log } from './log.ts';
import { runProcess } from './process.ts';

test('a process that has lost its parent exits, even if its stop never ends', async () => {
  const env = {
    ROOST_DATABASE_URL: 'postgres://127.0.0.1/unused',
    ROOST_VALKEY_URL: 'redis://127.0.0.1',
    ROOST_MASTER_KEY: randomBytes(32).toString('base64'),
    ROOST_DATA_DIR: 'unused',
  };
  const orphan = Object.assign(new EventEmitter(), { env, exit: vi.fn() });
  vi.spyOn(Log, 'create').mockReturnValue({} as Log);
  vi.useFakeTimers().stubGlobal('process', orphan);
  onTestFinished(() => void vi.unstubAllGlobals().useRealTimers());
  const close = vi.fn(() => new Promise<void>(() => {}));
  await runProcess(async () => ({ close }));

  orphan.emit('disconnect');
  expect(close).toHaveBeenCalledOnce();
  expect(orphan.exit).not.toHaveBeenCalled();
  vi.runOnlyPendingTimers();
  expect(orphan.exit).toHaveBeenCalledWith(1);
});
