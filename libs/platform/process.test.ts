import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Log } from './log.ts';
import { runProcess } from './process.ts';

test.for(['SIGTERM', 'disconnect'])(
  'after %s, a stop that never ends has the drain time and a minute',
  async (event) => {
    const env = {
      ROOST_DATABASE_URL: 'postgres://127.0.0.1/unused',
      ROOST_VALKEY_URL: 'redis://127.0.0.1',
      ROOST_MASTER_KEY: randomBytes(32).toString('base64'),
      ROOST_DATA_DIR: 'unused',
      ROOST_DRAIN_SECONDS: '300',
    };
    const stuck = Object.assign(new EventEmitter(), { env, exit: vi.fn() });
    vi.spyOn(Log, 'create').mockReturnValue({ error() {} } as unknown as Log);
    vi.useFakeTimers().stubGlobal('process', stuck);
    onTestFinished(() => void vi.unstubAllGlobals().useRealTimers());
    const close = vi.fn(() => new Promise<void>(() => {}));
    await runProcess(async () => ({ close }));

    stuck.emit(event);
    vi.advanceTimersByTime(359_000);
    stuck.emit(event);
    expect(close).toHaveBeenCalledOnce();
    expect(stuck.exit).not.toHaveBeenCalled();
    vi.advanceTimersByTime(1000);
    expect(stuck.exit).toHaveBeenCalledWith(1);
  },
);
