import type { Command } from 'commander';
import { type Api, dataOf } from '#api-client';
import { type AdminPerson, describeEnded, type PersonChange } from '#contracts/admin';
import { pickOne, readPages } from '../../lookup.ts';
import { type JsonOption, printList, printResult } from '../../output.ts';
import { loadAccount } from '../../session.ts';
import { subcommand } from './subcommand.ts';

export function registerPeople(admin: Command): void {
  subcommand(admin, 'people [search]', 'List people').action(list);
  subcommand(
    admin,
    'deactivate <email>',
    "End someone's sessions, tokens, keys, connections and schedules",
  ).action(change({ deactivated: true }, 'is deactivated'));
  subcommand(admin, 'reactivate <email>', 'Let someone sign in again').action(
    change(
      { deactivated: false },
      'can sign in again. Their bots and schedules stay paused until they resume them',
    ),
  );
  subcommand(admin, 'promote <email>', 'Make someone an operator').action(
    change({ isOperator: true }, 'is an operator'),
  );
  subcommand(admin, 'demote <email>', 'Take that role away').action(
    change({ isOperator: false }, 'is no longer an operator'),
  );
  subcommand(
    admin,
    'readdress <email> <new-email>',
    "Change an account's address, which frees the old one",
  ).action((typed: string, email: string, options: JsonOption) =>
    change({ email }, 'is its address now')(typed, options),
  );
  subcommand(
    admin,
    'reset-second-factor <email>',
    "Remove someone's second factor, if they have lost it",
  ).action(resetSecondFactor);
}

function find(api: Api, search: string | undefined): Promise<AdminPerson[]> {
  return readPages((page) => api.GET('/api/admin/people', { params: { query: { ...page, search } } }));
}

async function list(search: string | undefined, options: JsonOption): Promise<void> {
  printList(
    options,
    await find((await loadAccount()).api, search),
    {
      email: ({ email }) => email,
      name: ({ name }) => name,
      state: ({ deactivated, isOperator }) =>
        deactivated ? 'deactivated' : isOperator ? 'operator' : 'active',
      'second factor': ({ secondFactor }) => (secondFactor ? 'on' : 'off'),
    },
    'Nobody matches.',
  );
}

async function pickPerson(api: Api, typed: string): Promise<AdminPerson> {
  return pickOne(await find(api, typed), typed, {
    noun: 'person',
    command: 'roost admin people',
    nameOf: ({ email }) => email,
  });
}

function change(body: PersonChange, result: string): (typed: string, options: JsonOption) => Promise<void> {
  return async (typed, options) => {
    const { api } = await loadAccount();
    const { id } = await pickPerson(api, typed);
    const person = await dataOf(
      api.PATCH('/api/admin/people/{userId}', { params: { path: { userId: id } }, body }),
    );
    printResult(
      options,
      person,
      `${person.email} ${result}.${person.ended ? ` ${describeEnded(person.ended)}` : ''}`,
    );
  };
}

async function resetSecondFactor(typed: string, options: JsonOption): Promise<void> {
  const { api } = await loadAccount();
  const person = await pickPerson(api, typed);
  await api.DELETE('/api/admin/people/{userId}/second-factor', { params: { path: { userId: person.id } } });
  printResult(
    options,
    { ...person, secondFactor: false },
    `${person.email} can sign in with a password alone.`,
  );
}
