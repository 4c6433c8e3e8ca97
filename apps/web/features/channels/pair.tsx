import { type ReactNode, useState } from 'react';
import { dataOf } from '#api-client';
import {
  type Channel,
  type NewPairing,
  type Pairing,
  PAIRING_MINUTES,
  PAIRING_WARNING,
  PLATFORM_TITLES,
} from '#contracts/channels';
import {
  Button,
  CancelButton,
  ChoiceCards,
  CopyField,
  Dialog,
  Form,
  Notice,
  Status,
  Submit,
} from '../../components/index.ts';
import { api } from '../../core/index.ts';
import { CHANNEL, useChannelPath } from './requests.ts';
import { OutsideLink } from './set-up.tsx';

const ROLES = [
  { value: 'owner', label: 'Me', hint: 'This chat gets notices, and can answer approvals.' },
  { value: 'guest', label: 'Someone else', hint: 'They can talk to the bot, but not answer approvals.' },
] as const;

interface Props {
  channel: Channel;
  ownerPaired: boolean;
}

export function Pair(props: Props): ReactNode {
  return (
    <Dialog
      title={`Pair on ${PLATFORM_TITLES[props.channel.platform]}`}
      trigger={
        <Button size="sm" variant={props.ownerPaired ? undefined : 'primary'}>
          Pair
        </Button>
      }
    >
      <Steps {...props} />
    </Dialog>
  );
}

function Steps({ channel, ownerPaired }: Props): ReactNode {
  const params = { path: useChannelPath(channel) };
  const [role, setRole] = useState<NewPairing['role']>(ownerPaired ? 'guest' : 'owner');
  const [pairing, setPairing] = useState<Pairing>();
  const [before] = useState(channel.chats);
  const newcomer = channel.chats.find(
    (chat) => chat.role !== 'group' && !before.some((old) => old.id === chat.id && old.role === chat.role),
  );
  if (!pairing) {
    return (
      <Form
        onSubmit={() => dataOf(api.POST(`${CHANNEL}/pairings`, { params, body: { role } })).then(setPairing)}
      >
        <ChoiceCards label="Who is it for?" value={role} onChange={setRole} options={ROLES} />
        <Notice tone="warn" title="A bot has one memory and one history.">
          {PAIRING_WARNING}
        </Notice>
        <Submit beside={<CancelButton />}>Make a code</Submit>
      </Form>
    );
  }
  if (newcomer) {
    return (
      <Notice tone="ok" title={`${newcomer.name} is paired.`}>
        If that is not who you meant, unpair them now.
      </Notice>
    );
  }
  return (
    <>
      <CopyField
        label="Pairing code"
        value={pairing.code}
        hint={`Send it to ${channel.name} in a private chat. It works once, for ${PAIRING_MINUTES} minutes.`}
      />
      <div className="flex flex-wrap justify-between gap-3 text-sm">
        <Status tone="info">Waiting for the code</Status>
        <OutsideLink href={pairing.link ?? channel.link}>
          {channel.platform === 'discord'
            ? 'Add the bot to a server first'
            : `Open ${PLATFORM_TITLES[channel.platform]}`}
        </OutsideLink>
      </div>
    </>
  );
}
