import { Argument, type Command } from 'commander';
import { dataOf } from '#api-client';
import { NETWORK_MODES, type NetworkChange, NetworkMode } from '#contracts/network-rules';
import { BOT, openBot } from '../find-bot.ts';
import { type JsonOption, printResult } from '../output.ts';

const NETWORK = `${BOT}/network` as const;

export function register(program: Command): void {
  const network = program.command('network').description('Choose which hosts a bot can reach');
  const command = (usage: string, description: string): Command =>
    network.command(usage).description(description).option('--json', 'print JSON');
  command('show [bot]', "Show a bot's network rules").action((bot: string | undefined, options: JsonOption) =>
    apply(bot, options),
  );
  command('set <bot>', 'Set the mode')
    .addArgument(new Argument('<mode>').choices(NetworkMode.options))
    .action((bot: string, mode: NetworkMode, options: JsonOption) => apply(bot, options, { mode }));
  command('allow <bot> <hosts...>', 'Add hosts, such as docs.example.com or *.example.com').action(
    (bot: string, add: string[], options: JsonOption) => apply(bot, options, { add }),
  );
  command('remove <bot> <hosts...>', 'Take hosts off the list').action(
    (bot: string, remove: string[], options: JsonOption) => apply(bot, options, { remove }),
  );
}

async function apply(typed: string | undefined, options: JsonOption, body?: NetworkChange): Promise<void> {
  const { api, params } = await openBot(typed);
  const rules = await dataOf(body ? api.PATCH(NETWORK, { params, body }) : api.GET(NETWORK, { params }));
  const { label, does, leaves } = NETWORK_MODES[rules.mode];
  const phase = rules.mode === 'guarded' ? ` (${rules.hadCredential ? 'asking' : 'still open'})` : '';
  printResult(
    options,
    rules,
    `${label}${phase}: ${does}\n${leaves}\nHosts: ${rules.hosts.join(', ') || 'none'}`,
  );
}
