import { Moon, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  Button,
  Card,
  Confirm,
  ErrorNotice,
  Form,
  type FormValues,
  List,
  ListRow,
  Notice,
  Section,
  Submit,
} from '../../components/index.ts';
import { api, toast, useAction, useBot, useBotPath, useGo } from '../../core/index.ts';
import { contentsOf, Widgets } from '../../shell/slots.tsx';
import { BotFields, botValues } from './bot-fields.tsx';

export function SettingsTab(): ReactNode {
  const bot = useBot();
  if (!bot.mine) return <Notice>Only {bot.owner.name}, who owns this bot, can change it.</Notice>;
  return <Widgets of={contentsOf('botSettings')} props={{}} />;
}

export function Identity(): ReactNode {
  const { name, persona, timeZone } = useBot();
  const path = useBotPath();
  async function save(form: FormValues): Promise<void> {
    await api.PATCH('/api/workspaces/{workspaceId}/bots/{botId}', {
      params: { path },
      body: botValues(form),
    });
    toast.success('Saved');
  }
  return (
    <Section
      title="Name and persona"
      description="Changes apply from the next message, in open conversations too."
    >
      <Card>
        <Form onSubmit={save}>
          <BotFields name={name} persona={persona} timeZone={timeZone} />
          <Submit>Save</Submit>
        </Form>
      </Card>
    </Section>
  );
}

export function SleepOrDelete(): ReactNode {
  const bot = useBot();
  const params = { path: useBotPath() };
  const go = useGo();
  const sleep = useAction(
    () => api.POST('/api/workspaces/{workspaceId}/bots/{botId}/sleep', { params }),
    `${bot.name} is asleep`,
  );
  async function remove(): Promise<void> {
    await api.DELETE('/api/workspaces/{workspaceId}/bots/{botId}', { params });
    await go('/');
    toast.success(`Deleted ${bot.name}`);
  }
  return (
    <Section title="Sleep or delete">
      <List>
        <ListRow
          title="Put it to sleep"
          description="Ends what it is doing now. It wakes on the next message, with its memory."
        >
          <Button size="sm" icon={Moon} busy={sleep.isPending} onClick={() => sleep.mutate()}>
            Sleep now
          </Button>
        </ListRow>
        <ListRow title="Delete this bot" description="Erases its conversations, memory and files.">
          <Confirm
            title={`Delete ${bot.name}?`}
            description="Its conversations, memory and files are erased, also for anyone you shared it with. This cannot be undone."
            action="Delete for good"
            onConfirm={remove}
            trigger={
              <Button size="sm" variant="danger" icon={Trash2}>
                Delete bot
              </Button>
            }
          />
        </ListRow>
      </List>
      <ErrorNotice error={sleep.error} />
    </Section>
  );
}
