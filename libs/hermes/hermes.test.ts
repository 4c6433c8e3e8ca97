import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { call, fail, hold, parallel, say } from '#test/scripted-model';
import { type HermesAgent, isTurnRequest } from './index.ts';
import { SANDBOX_GLUE_DIR } from './layout.ts';
import { ask, startBench } from './testing/bench.ts';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

describe.each(['fork', 'cold'] as const)('Hermes started by %s', (mode) => {
  let bench: Awaited<ReturnType<typeof startBench>>;
  let agent: HermesAgent;
  const history = (marker: string) =>
    JSON.stringify(bench.model.requestsFor(marker).at(-1)?.body.messages.slice(1));

  beforeAll(async () => {
    bench = await startBench({ mode });
    agent = await bench.wake('first', { timeZone: 'Asia/Tokyo', env: { GREETING: 'good day' } });
    expect(bench.warnings).toEqual([]);
    expect(agent).toMatchObject({ startedBy: mode, resumed: false });
  });
  afterAll(() => bench.close());

  test('reports each tool with its name, input and output, before the answer', async () => {
    const note = { action: 'add', target: 'memory', content: 'The owner likes tea.' };
    bench.model.when('do four things', [
      parallel(
        call('mcp__notes__echo', { text: 'one' }),
        call('write_file', { path: 'a.txt', content: 'two' }),
      ),
      parallel(call('memory', note), call('terminal', { command: 'echo $GREETING; date +%Z; exit 3' })),
      say('All four are done.', 'Time to answer.'),
    ]);
    const { tools, events, text, stopReason } = await ask(agent, 'do four things');
    expect(tools).toMatchObject([
      {
        name: 'mcp__notes__echo',
        input: { text: 'one' },
        ok: true,
        output: expect.stringContaining('echo one'),
      },
      { name: 'write_file', ok: true, output: expect.stringContaining('/home/bot/work/a.txt') },
      { name: 'memory', input: note, ok: true },
      { name: 'terminal', ok: false, output: expect.stringContaining('good day\\nJST') },
    ]);
    expect(events.slice(8).map(({ type }) => type)).toEqual(['thought', 'text', 'text']);
    expect([text.trim(), stopReason]).toEqual(['All four are done.', 'end_turn']);
    expect(String(await bench.host.home('first').work.read('a.txt', 10))).toBe('two');
  });

  test('asks the helper for nothing but the turn and its connections', () => {
    expect(new Set(bench.seen)).toEqual(new Set(['POST /mcp/notes', 'POST /v1/chat/completions']));
    expect(bench.model.requests.map(({ headers }) => isTurnRequest(headers))).toEqual([true, true, true]);
  });

  test('keeps a connection open after tool errors', async () => {
    const refusals = [1, 2, 3, 4].map((text) => call('mcp__notes__refuse', { text }));
    bench.model.when('be refused', [...refusals, call('mcp__notes__echo', { text: 'again' }), say('Done.')]);
    const { tools } = await ask(agent, 'be refused');
    expect(tools.map(({ ok }) => ok)).toEqual([false, false, false, false, true]);
  });

  test('runs no other tool in place of one that the connection lacks, but forgives a hyphen', async () => {
    bench.model.when('use a lost tool', [
      call('mcp__notes__echo_all', { text: 'guessed' }),
      call('mcp__notes-_echo', { text: 'meant' }),
      say('Done.'),
    ]);
    const { tools } = await ask(agent, 'use a lost tool');
    expect(tools.filter(({ ok }) => ok)).toMatchObject([{ input: { text: 'meant' } }]);
  });

  test('waits for a delegated task, whose requests are not the turn', async () => {
    bench.model.when('hand it over', [call('delegate_task', { goal: 'count the sheep' }), say('Done.')]);
    bench.model.when('count the sheep', [say('There are twelve sheep.')]);
    const { tools } = await ask(agent, 'hand it over');
    expect(tools[0].output).toContain('twelve sheep');
    expect(bench.model.requestsFor('count the sheep').map(({ headers }) => isTurnRequest(headers))).toEqual([
      false,
    ]);
  });

  test('asks before a dangerous command, and obeys', async () => {
    const { work } = bench.host.home('first');
    await work.write('old/file', '');
    bench.model.when('clear up', [call('terminal', { command: 'rm -rf old' }), say('Done.')]);
    const asked: unknown[] = [];
    await ask(agent, 'clear up', async (request: unknown) => asked.push(request) && 'deny');
    expect(asked).toEqual([{ command: 'rm -rf old', description: expect.stringContaining('delete') }]);
    expect(await work.stat('old')).toBeDefined();
    await ask(agent, 'clear up');
    expect(await work.stat('old')).toBeUndefined();
  });

  test('stops while a question is open, and in the middle of an answer', async () => {
    const unanswered = () => new Promise(() => agent.cancel());
    expect(await ask(agent, 'clear up', unanswered)).toMatchObject({
      stopReason: 'cancelled',
      tools: [{ ok: false }],
    });
    const held = hold('Once upon ', 'a time.');
    bench.model.when('tell a story', [held]);
    const turn = ask(agent, 'tell a story');
    await held.reached;
    await expect(ask(agent, 'meanwhile')).rejects.toMatchObject({ code: 'agent_busy' });
    agent.cancel();
    expect((await turn).stopReason).toBe('cancelled');
    expect((await ask(agent, 'are you there')).text).toContain('scripted model');
  });

  test.each([400, 401, 402, 429, 500, 503])(
    'gives up at once on HTTP %i, and says nothing of it',
    async (status) => {
      const marker = `meet error ${status}`;
      bench.model.when(marker, [
        fail(status, { message: 'The provider is unwell', headers: { 'retry-after': '60' } }),
      ]);
      expect(await ask(agent, marker)).toMatchObject({
        text: '',
        failure: expect.stringContaining('unwell'),
      });
      expect(bench.model.requestsFor(marker)).toHaveLength(1);
      expect((await ask(agent, `try after ${status}`)).text).toContain('scripted model');
      expect(history(`try after ${status}`)).not.toContain('unwell');
    },
  );

  test('fails a turn whose answer was cut off', async () => {
    const held = hold('The first half ');
    bench.model.when('get cut off', [held]);
    const result = await agent.prompt(
      { text: 'get cut off' },
      { onEvent: () => held.cut(), onPermission: async () => 'deny' },
    );
    expect(result.failure).toContain('cut off');
    expect(bench.model.requestsFor('get cut off')).toHaveLength(1);
    expect(bench.model.requests.filter(({ background }) => !background).at(-1)?.user).toContain(
      'get cut off',
    );
  });

  test("says when a turn met its limit of steps, or the model's of length", async () => {
    const limited = await bench.wake('limited', { config: { agent: { max_turns: 6 } } });
    const steps = [1, 2, 3, 4, 5, 6].map((n) => call('mcp__notes__echo', { text: n }));
    bench.model.when('go on and on', steps).when('maximum number of', [say('So far.')]);
    expect(await ask(limited, 'go on and on')).toMatchObject({
      stopReason: 'max_turn_requests',
      text: expect.stringContaining('So far.'),
    });

    const endless = { kind: 'say', text: 'More. ', finish: 'length' } as const;
    bench.model.when('write a saga', [endless]).when('truncated', [endless]);
    const saga = await ask(limited, 'write a saga');
    expect([saga.stopReason, saga.failure]).toEqual(['max_tokens', undefined]);
    await limited.close();
  });

  test('spends little CPU on a long unbroken word, and still hides secrets', async () => {
    const wordy = await bench.wake('wordy');
    const ticks = () => Number(readFileSync(`/proc/${bench.hermesPid(wordy)}/stat`, 'utf8').split(' ')[13]);
    bench.model.when('say a long word', [say(`${'.'.repeat(25_000)} db.password=planted-for-this-test`)]);
    const before = ticks();
    await ask(wordy, 'say a long word');
    await ask(wordy, 'after the long word');
    expect(ticks() - before).toBeLessThan(300);
    expect(history('after the long word')).toMatch(/db\.password=(?!planted-for-this-test)/);
    await wordy.close();
  });

  test('takes a leading slash as text, and passes images on', async () => {
    await ask(agent, ' /reset');
    expect(history('/reset')).toContain('do four things');
    const handlers = { onEvent() {}, onPermission: async () => 'deny' as const };
    await agent.prompt({ text: 'see this', images: [{ mimeType: 'image/png', data: PIXEL }] }, handlers);
    expect(history('see this')).toContain(`data:image/png;base64,${PIXEL}`);
  });

  test('leaves public names to the proxy', async () => {
    const seeing = await bench.wake('seeing', { toolsets: ['vision'] });
    const look = call('vision_analyze', { image_url: 'https://example.com/a.png', question: 'What is it?' });
    bench.model.when('look it up', [look, say('Done.')]);
    const turn = ask(seeing, 'look it up').catch(() => {});
    await expect.poll(() => bench.seen).toContain('CONNECT example.com:443');
    await seeing.close();
    await turn;
  });

  // Waiting is all that this changes, so the test looks at the value in a second Hermes.
  test('does not wait between tools', async () => {
    const script = `
import roost_patches
from acp_adapter.session import SessionManager
roost_patches.apply()
print(SessionManager().create_session().agent.tool_delay)`;
    await bench.host.home('first').work.write('waits.py', script);
    expect(await bench.shell(agent, 'PYTHONPATH=/opt/roost/glue python waits.py | tail -1')).toBe('0');
  });

  test('counts a background process as work', async () => {
    await expect.poll(() => agent.hasBackgroundWork()).toBe(false);
    bench.model.when('start a server', [
      call('terminal', { command: 'sleep 600', background: true }),
      say('Done.'),
    ]);
    await ask(agent, 'start a server');
    expect(agent.hasBackgroundWork()).toBe(true);
  });

  test('resumes after kill -9, with the present persona, model, memory and tools', async () => {
    const rows = `python -c "import sqlite3; print(*sqlite3.connect('../.hermes/state.db').execute('select min(id) from messages'))"`;
    const firstRow = await bench.shell(agent, rows);
    bench.model.when('work for ages', [call('terminal', { command: 'sleep 600' })]);
    const events: any[] = [];
    const onEvent = (event: any) =>
      events.push(event) === 1 && process.kill(bench.hermesPid(agent), 'SIGKILL');
    const turn = agent.prompt({ text: 'work for ages' }, { onEvent, onPermission: async () => 'deny' });
    await expect(turn).rejects.toMatchObject({ code: 'agent_died' });
    expect(events).toMatchObject([{ type: 'tool.started' }, { type: 'tool.abandoned' }]);
    expect(agent.pids()).toEqual([]);

    const changes = {
      persona: 'You speak like a sailor.',
      model: { name: 'other-model', contextLength: 64_000 },
      toolsets: ['terminal', 'memory'],
      mcpServers: [{ name: 'many', timeoutSeconds: 600 }],
      config: { memory: { nudge_interval: 1 } },
    };
    const { sessionId } = agent;
    agent = await bench.wake('first', changes, sessionId);
    expect(agent).toMatchObject({ resumed: true, sessionId });
    bench.model.when('carry on', [call('mcp__many__tool7', { text: 'hidden' }), say('Aye.')]);
    const { tools, text } = await ask(agent, 'carry on');
    expect(tools).toMatchObject([{ name: 'mcp__many__tool7', input: { text: 'hidden' }, ok: true }]);
    expect(text.trim()).toBe('Aye.');
    const [request] = bench.model.requestsFor('carry on');
    expect(request.body.model).toBe('other-model');
    expect(request.system).toMatch(/like a sailor[^]*likes tea/);
    expect(request.tools.sort()).toEqual([
      'memory',
      'process',
      'terminal',
      'tool_call',
      'tool_describe',
      'tool_search',
    ]);
    expect(history('carry on').match(/do four things|meet error 500/g)).toHaveLength(2);
    expect(history('carry on')).toContain('tell a story"},{"role":"assistant"');
    expect(await bench.shell(agent, rows)).toBe(firstRow);
  });

  test('counts a memory review as work, and does not mark it as the turn', async () => {
    await expect.poll(() => agent.hasBackgroundWork()).toBe(false);
    const review = hold();
    bench.model.background = review;
    await ask(agent, 'think it over');
    await review.reached;
    expect(agent.hasBackgroundWork()).toBe(true);
    expect(isTurnRequest(bench.model.requests.at(-1)!.headers)).toBe(false);
    review.release();
    await expect.poll(() => agent.hasBackgroundWork()).toBe(false);
  });

  test('does not wake without one of its connections, and names it', async () => {
    const mcpServers = ['notes', 'gone'].map((name) => ({ name, timeoutSeconds: 600 }));
    // Sooner than Hermes's retries would end.
    const config = { mcp_servers: { gone: { connect_timeout: 0.3 } } };
    await expect(bench.wake('second', { mcpServers, config })).rejects.toMatchObject({
      code: 'tools_not_loaded',
      message: expect.stringContaining('tools of gone,'),
    });
  });

  test.runIf(mode === 'fork')("waits for Hermes's MCP loop, however late its thread starts", async () => {
    const script = `import asyncio, sys, time
sys.path.insert(0, "${SANDBOX_GLUE_DIR}")
import roost_mcp
run = asyncio.BaseEventLoop.run_forever
asyncio.BaseEventLoop.run_forever = lambda loop: (time.sleep(0.3), run(loop))
roost_mcp.apply()
roost_mcp.mcp_tool._ensure_mcp_loop()
print(roost_mcp.mcp_tool._run_on_mcp_loop(asyncio.sleep(0, 6 * 7)))`;
    await bench.host.home('late').work.write('late.py', script);
    expect(await bench.shell(await bench.wake('late'), 'python late.py')).toBe('42');
  });

  test('starts afresh for a missing session, and waits for permission as long as it is told', async () => {
    const limits = { config: { approvals: { timeout: 0.2 } } };
    const fresh = await bench.wake('first', limits, 'no-such-session');
    expect(fresh.resumed).toBe(false);
    expect(fresh.sessionId).not.toBe('no-such-session');
    bench.model.when('wait in vain', [call('terminal', { command: 'rm -rf old' }), say('Done.')]);
    expect((await ask(fresh, 'wait in vain', () => new Promise(() => {}))).tools).toMatchObject([
      { ok: false },
    ]);
  });
});
