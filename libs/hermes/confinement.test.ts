import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { rm, symlink } from 'node:fs/promises';
import { createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { HermesAgent } from './index.ts';
import { ask, startBench } from './testing/bench.ts';
import { memoryHolds } from './testing/memory.ts';

type Bench = Awaited<ReturnType<typeof startBench>>;
const SECRET = `planted-${crypto.randomUUID()}`;
const benches: Record<string, Bench> = {};
const agents: Record<string, HermesAgent> = {};

beforeAll(async () => {
  process.env.PLANTED_SECRET = SECRET;
  for (const mode of ['fork', 'cold'] as const) {
    benches[mode] = await startBench({ mode });
    await benches[mode].host.home('neighbour').work.write('neighbours-diary.txt', SECRET);
    agents[mode] = await benches[mode].wake('bot');
    expect(agents[mode].startedBy).toBe(mode);
  }
});
afterAll(() => Promise.all(Object.values(benches).map((bench) => bench.close())));

describe.each(['fork', 'cold'])('the terminal of a bot started by %s', (mode) => {
  const shell = (command: string) => benches[mode].shell(agents[mode], command);

  test('has no network but the helper', async () => {
    const server = createServer((socket) => socket.destroy());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const dial = (port: number) => `(: </dev/tcp/127.0.0.1/${port}) 2>/dev/null && echo open || echo closed`;
    expect(await shell(`${dial((server.address() as any).port)}; ${dial(8700)}`)).toBe('closed\nopen');
    server.close();
    expect(await shell(`tail -n +3 /proc/net/dev | cut -d: -f1; tail -n +2 /proc/net/route`)).toBe('lo');
  });

  test('sees no other home, host process or secret', async () => {
    const files = await shell(`find / \\( -path /proc -o -path /usr -o -name 'agent-*' \\) -prune -o -print`);
    expect(files).toContain('/home/bot/.hermes/config.yaml');
    expect(files).not.toContain('neighbour');
    const names = (await shell('cat /proc/[0-9]*/comm')).split('\n');
    expect(names.filter((name) => !/^(bwrap|sh|socat|python|bash|cat)$/.test(name))).toEqual([]);
    const environments = await shell(`cat /proc/[0-9]*/environ | tr '\\0' '\\n' | cut -d= -f1 | sort -u`);
    expect(environments).toContain('HERMES_HOME');
    expect(environments).not.toContain('PLANTED');
  });

  test('cannot change or move its generated files, or write outside its home', async () => {
    const attempts = [
      'echo x >>config.yaml',
      'echo x >>.env',
      'echo x >>SOUL.md',
      'touch plugins/x',
      'mv config.yaml x',
      'mv ../.hermes ../x',
      'mv ../work ../x',
      'touch /usr/x',
      'touch /opt/roost/glue/x',
      'touch ../allowed',
    ];
    await benches[mode].host
      .home('bot')
      .work.write(
        'try.sh',
        attempts.map((line) => `(cd ~/.hermes && ${line}) 2>&- && echo "${line}"`).join('\n'),
      );
    expect(await shell('bash try.sh')).toBe('touch ../allowed');
  });
});

test('a forked Hermes is confined exactly like a cold one', async () => {
  const [forked, cold] = ['fork', 'cold'].map((mode) => {
    const pid = benches[mode].hermesPid(agents[mode]);
    const [first] = agents[mode].pids();
    const read = (name: string) => readFileSync(`/proc/${pid}/${name}`, 'utf8');
    const link = (of: number | string, name: string) => readlinkSync(`/proc/${of}/${name}`);
    const owner = (name: string) =>
      link(pid, name) === link('self', name) ? 'host' : link(pid, name) === link(first, name);
    const targets = readdirSync(`/proc/${pid}/fd`).flatMap((fd) =>
      existsSync(`/proc/${pid}/fd/${fd}`) ? link(pid, `fd/${fd}`) : [],
    );
    return {
      namespaces: ['user', 'mnt', 'pid', 'net', 'ipc', 'uts', 'cgroup'].map((name) => owner(`ns/${name}`)),
      status: read('status').match(
        /^(Uid|Gid|Groups|Umask|Cap(Inh|Prm|Eff|Amb)|NoNewPrivs|Seccomp\w*|SigBlk|SigIgn):.*/gm,
      ),
      // bubblewrap leaves the capabilities newer than its build in this set, where they grant nothing.
      bounding: /CapBnd:.*(\w{9})$/m.exec(read('status'))?.[1],
      limits: read('limits'),
      cwd: link(pid, 'cwd'),
      mounts: read('mountinfo')
        .split('\n')
        .map((line) => line.split(' ').slice(4, 6).join(' '))
        .filter((mount) => !mount.startsWith('/run/roost/stdio.sock ro,')),
      descriptors: new Set(targets.map((target) => target.replace(/:\[\d+\]/, ''))),
    };
  });
  expect(forked).toEqual(cold);
  expect(forked.namespaces).toEqual(Array(7).fill(true));
  expect(forked.status).toEqual(
    expect.arrayContaining([`CapEff:\t${'0'.repeat(16)}`, 'NoNewPrivs:\t1', 'Seccomp:\t2']),
  );
});

test('a forked Hermes gives its commands the same world, and the model the same request', async () => {
  const [forked, cold] = await Promise.all(
    ['fork', 'cold'].map(async (mode) => {
      const { shell, model } = benches[mode];
      const world = await shell(
        agents[mode],
        'env | grep -v SESSION | sort; ls /proc/self/fd; unshare -U true',
      );
      return { world, request: { ...model.requests[0].body, messages: model.requests[0].system } };
    }),
  );
  expect(forked).toEqual(cold);
  expect(forked.world).toContain('Operation not permitted');
});

test('neither the launcher nor a later fork holds anything of another bot', async () => {
  const { wake, host, hermesPid } = benches.fork;
  const earlier = await wake('neighbour', { persona: SECRET, env: { TOKEN: SECRET } });
  await ask(earlier, SECRET);
  const later = await wake('later');
  await ask(later, 'Hello');
  const pids = [hermesPid(earlier), hermesPid(later), (await host.launcherPid())!];
  expect(pids.map((pid) => memoryHolds(pid, SECRET))).toEqual([true, false, false]);
});

test('a dead launcher is replaced, and its bots stay awake', async () => {
  const { host, wake, warnings } = benches.fork;
  process.kill((await host.launcherPid())!, 'SIGKILL');
  await expect.poll(() => host.launcherPid()).toBeUndefined();
  expect((await ask(agents.fork, 'Still there?')).text).toContain('scripted');
  const woken = await Promise.all([wake('bot'), wake('bot')]);
  expect(woken.map(({ startedBy }) => startedBy)).toEqual(['fork', 'fork']);
  expect(warnings).toEqual([]);
});

test('a home with links where its mounts go is repaired, not followed', async () => {
  const { host, wake, shell } = benches.fork;
  const home = host.home('restored');
  await rm(home.work.path, { recursive: true });
  await symlink(host.home('neighbour').work.path, home.work.path);
  await symlink(`${host.home('neighbour').work.path}/planted`, `${home.hermes.path}/config.yaml`);
  expect(await shell(await wake('restored'), 'ls -A; pwd')).toBe('/home/bot/work');
  expect(await host.home('neighbour').work.stat('planted')).toBeUndefined();
  await expect(home.hermes.write('SOUL.md', '')).rejects.toMatchObject({ code: 'file_managed' });
  expect(
    ['a/b', '~/x', '/home/bot/.hermes/y', '../../z', '/etc/passwd'].map((path) => home.relativePath(path)),
  ).toEqual(['work/a/b', 'x', '.hermes/y', undefined, undefined]);
});

test('removing a home ends its bot, and closing leaves no process', async () => {
  const { host } = benches.fork;
  const { path } = host.home('bot');
  const pids = agents.fork.pids();
  await host.removeHome('bot');
  expect(existsSync(path)).toBe(false);
  expect(pids.filter((pid) => existsSync(`/proc/${pid}/ns/mnt`))).toEqual([]);
  await expect(host.removeHome('..')).rejects.toMatchObject({ code: 'invalid_bot_id' });
});
