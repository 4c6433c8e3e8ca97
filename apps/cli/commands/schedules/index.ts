import type { Command } from 'commander';
import { WHEN_EXAMPLES } from '#contracts/schedules';
import { amount } from '../../input.ts';
import * as actions from './actions.ts';

export function register(program: Command): void {
  const schedules = program.command('schedules').description('Run bots at set times');
  const timed = (command: Command): Command =>
    command
      .option('--time-zone <zone>', "such as Europe/Paris (at first, the bot's)")
      .option('--repeat <count>', 'stop after this many runs', amount);
  timed(withTask(subcommand(schedules, 'add <bot>', 'Make a schedule'), true))
    .requiredOption('--when <expr>', `${WHEN_EXAMPLES}, or an ISO time`)
    .action(actions.add);
  subcommand(schedules, 'preview <bot> <expr>', 'Show when an expression would run').action(actions.preview);
  timed(withTask(subcommand(schedules, 'edit <name>', 'Change one'), false))
    .option('--when <expr>', 'its new times')
    .action(actions.edit);
  manage(schedules, false);

  const triggers = program
    .command('triggers')
    .description('Run bots when mail arrives or a webhook is called');
  withTask(subcommand(triggers, 'mail <bot>', 'Start a run for each new mail'), true)
    .option('--connection <name>', 'the mailbox, if the bot has several')
    .action(actions.addMailTrigger);
  withTask(subcommand(triggers, 'webhook <bot>', 'Make a secret address that starts a run'), true).action(
    actions.addWebhook,
  );
  subcommand(triggers, 'replace <name>', 'Give a webhook a new address, and end the old one').action(
    actions.replaceAddress,
  );
  withTask(subcommand(triggers, 'edit <name>', 'Change one'), false).action(actions.edit);
  manage(triggers, true);
}

function subcommand(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option('--json', 'print JSON');
}

function withTask(command: Command, isNew: boolean): Command {
  const message = command.createOption(
    '-m, --message <text>',
    'what the bot is to do (- reads standard input)',
  );
  return command
    .addOption(message.makeOptionMandatory(isNew))
    .option('--name <name>', 'what to call it')
    .option('--deliver <where>', 'workspace (at first), telegram, slack, discord, or platform:chat_id')
    .option('--quiet', 'deliver nothing when there is nothing to report (at first)')
    .option('--no-quiet', 'deliver a message after every run');
}

function manage(parent: Command, triggersOnly: boolean): void {
  subcommand(parent, 'list [bot]', 'List them').action((bot: string | undefined, options: object) =>
    actions.list(bot, { ...options, triggersOnly }),
  );
  subcommand(parent, 'show <name>', 'Show one, with its task').action(actions.describe);
  subcommand(parent, 'run <name>', 'Run one now').action(actions.run);
  subcommand(parent, 'pause <name>', 'Pause one').action(actions.pause);
  subcommand(parent, 'resume <name>', 'Resume one').action(actions.resume);
  subcommand(parent, 'history <name>', 'Show its latest runs').action(actions.history);
  subcommand(parent, 'results', 'Show the latest results of all schedules and triggers').action(
    actions.results,
  );
  subcommand(parent, 'remove <name>', 'Remove one').alias('rm').action(actions.remove);
}
