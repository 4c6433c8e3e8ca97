import { Argument, type Command } from 'commander';
import { dataOf } from '#api-client';
import { Role, type WorkspaceMember } from '#contracts/accounts';
import { confirmed } from '../input.ts';
import { pickOne } from '../lookup.ts';
import { formatTime, type JsonOption, note, print, printList, printResult } from '../output.ts';
import { inWorkspace, loadSession, type Session } from '../session.ts';

const MEMBER = '/api/workspaces/{workspaceId}/members/{userId}';
const INVITATIONS = '/api/workspaces/{workspaceId}/invitations';

export function register(program: Command): void {
  const members = program.command('members').description('Manage who is in the workspace');
  members.command('list').description('List them').option('--json', 'print JSON').action(list);
  members
    .command('invite <email>')
    .description('Make an invitation link, and mail it if Roost can')
    .option('--admin', 'invite them as an admin')
    .option('--json', 'print JSON')
    .action(invite);
  members
    .command('invitations')
    .description('List open invitations')
    .option('--json', 'print JSON')
    .action(invitations);
  members.command('uninvite <email>').description('Withdraw an invitation').action(uninvite);
  members
    .command('role <email>')
    .description("Change someone's role")
    .addArgument(new Argument('<role>').choices(Role.options))
    .action(setRole);
  members
    .command('remove <email>')
    .description('Remove someone, with their bots and connections')
    .option('-y, --yes', 'do not ask')
    .action(remove);
}

export async function findMember(session: Session, emailOrId: string): Promise<WorkspaceMember> {
  const kind = { noun: 'member', command: 'roost members list' };
  return pickOne(await listMembers(session), emailOrId, { ...kind, nameOf: ({ email }) => email });
}

async function listMembers(session: Session): Promise<WorkspaceMember[]> {
  const params = inWorkspace(session);
  return (await dataOf(session.api.GET('/api/workspaces/{workspaceId}/members', { params }))).items;
}

async function list(options: JsonOption): Promise<void> {
  printList(
    options,
    await listMembers(await loadSession()),
    {
      name: ({ name }) => name,
      email: ({ email }) => email,
      role: ({ role, deactivated }) => (deactivated ? `${role} (deactivated)` : role),
    },
    'There are no members.',
  );
}

async function invite(email: string, options: JsonOption & { admin?: boolean }): Promise<void> {
  const session = await loadSession();
  const body = { email, role: options.admin ? 'admin' : 'member' } as const;
  const invitation = await dataOf(session.api.POST(INVITATIONS, { params: inWorkspace(session), body }));
  printResult(options, invitation, invitation.url);
  if (options.json) return;
  const delivery = invitation.mailed ? 'This link was mailed to' : 'No mail was sent. Give this link to';
  note(`${delivery} ${invitation.email}. It works once, until ${formatTime(invitation.expiresAt)}.`);
}

async function invitations(options: JsonOption): Promise<void> {
  const session = await loadSession();
  printList(
    options,
    (await dataOf(session.api.GET(INVITATIONS, { params: inWorkspace(session) }))).items,
    {
      email: ({ email }) => email,
      role: ({ role }) => role,
      expires: ({ expiresAt }) => formatTime(expiresAt),
    },
    'No invitation is open.',
  );
}

async function uninvite(typed: string): Promise<void> {
  const session = await loadSession();
  const { items } = await dataOf(session.api.GET(INVITATIONS, { params: inWorkspace(session) }));
  const kind = { noun: 'invitation', command: 'roost members invitations' };
  const { id: invitationId, email } = pickOne(items, typed, { ...kind, nameOf: (item) => item.email });
  await session.api.DELETE(`${INVITATIONS}/{invitationId}`, {
    params: inWorkspace(session, { invitationId }),
  });
  print(`Withdrew the invitation for ${email}.`);
}

async function setRole(typed: string, role: Role): Promise<void> {
  const session = await loadSession();
  const { id: userId, email } = await findMember(session, typed);
  await session.api.PATCH(MEMBER, { params: inWorkspace(session, { userId }), body: { role } });
  print(`${email} is now ${role === 'admin' ? 'an admin' : 'a member'}.`);
}

async function remove(typed: string, options: { yes?: boolean }): Promise<void> {
  const session = await loadSession();
  const { id: userId, email } = await findMember(session, typed);
  if (!(await confirmed(`Remove ${email}, and delete their bots and connections?`, options))) return;
  await session.api.DELETE(MEMBER, { params: inWorkspace(session, { userId }) });
  print(`Removed ${email}.`);
}
