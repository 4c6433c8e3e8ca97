import { Gamepad2, Hash, type LucideIcon, Send } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Channel, ChannelGuide, Platform } from '#contracts/channels';
import { dataOf } from '#api-client';
import {
  Button,
  Confirm,
  ErrorNotice,
  IconTile,
  List,
  ListRow,
  Loaded,
  Notice,
  Section,
  Status,
  type Tone,
} from '../../components/index.ts';
import { api, useAction, useBot, useBotPath, useWorkspaceQuery } from '../../core/index.ts';
import { Chats } from './chats.tsx';
import { Outbox } from './outbox.tsx';
import { CHANNEL, useChannelPath, useChannels } from './requests.ts';
import { ReplaceToken, SetUp } from './set-up.tsx';

const ICONS: Record<Platform, LucideIcon> = { telegram: Send, slack: Hash, discord: Gamepad2 };

const STATUSES: Record<Channel['status'], [Tone, string]> = {
  connecting: ['info', 'Connecting'],
  connected: ['ok', 'Listening'],
  retrying: ['info', 'Reconnecting'],
  blocked: ['warn', 'Needs you'],
};

export function ChannelsTab(): ReactNode {
  const path = useBotPath();
  const channels = useChannels();
  const guides = useWorkspaceQuery(['channel-guides', path.botId], () =>
    api.GET('/api/workspaces/{workspaceId}/bots/{botId}/channel-guides', { params: { path } }),
  );
  return (
    <Loaded query={guides}>
      {({ items }) => (
        <Loaded query={channels}>{(added) => <Platforms guides={items} channels={added.items} />}</Loaded>
      )}
    </Loaded>
  );
}

function Platforms({ guides, channels }: { guides: ChannelGuide[]; channels: Channel[] }): ReactNode {
  const bot = useBot();
  const channelOn = (guide: ChannelGuide): Channel | undefined =>
    channels.find(({ platform }) => platform === guide.platform);
  const unused = guides.filter((guide) => !channelOn(guide));
  return (
    <>
      {guides.map((guide) => {
        const channel = channelOn(guide);
        return channel && <Account key={channel.id} channel={channel} guide={guide} />;
      })}
      {unused.length > 0 && (
        <Section
          title={channels.length > 0 ? 'Other platforms' : 'Chat platforms'}
          description={`Talk to ${bot.name} where you already chat, and answer its approvals there. Only people whom you pair can reach it.`}
        >
          <List>
            {unused.map((guide) => (
              <ListRow
                key={guide.platform}
                icon={<IconTile icon={ICONS[guide.platform]} />}
                title={guide.title}
              >
                <SetUp guide={guide} />
              </ListRow>
            ))}
          </List>
        </Section>
      )}
    </>
  );
}

function Account({ channel, guide }: { channel: Channel; guide: ChannelGuide }): ReactNode {
  const params = { path: useChannelPath(channel) };
  const test = useAction(() => dataOf(api.POST(`${CHANNEL}/test`, { params })));
  const [tone, status] = STATUSES[channel.status];
  return (
    <Section title={guide.title} actions={<Outbox channel={channel} />}>
      <List>
        <ListRow
          icon={<IconTile icon={ICONS[channel.platform]} />}
          title={channel.name}
          description={<Status tone={tone}>{status}</Status>}
        >
          <Button size="sm" busy={test.isPending} onClick={() => test.mutate()}>
            Test
          </Button>
          <ReplaceToken channel={channel} guide={guide} />
          <Confirm
            title={`Remove ${channel.name} from Roost?`}
            description="Everyone is unpaired, and what waits in the outbox is not sent. The conversations stay in the workspace."
            action="Remove"
            onConfirm={() => api.DELETE(CHANNEL, { params })}
            trigger={<Button size="sm">Remove</Button>}
          />
        </ListRow>
      </List>
      <ErrorNotice error={test.error ?? test.data?.problem ?? channel.problem} />
      {test.data?.ok && !channel.problem && (
        <Notice tone="ok" title={`${guide.title} accepts the token, and its settings are right.`} />
      )}
      <Chats channel={channel} />
    </Section>
  );
}
