import { Feather, Inbox, type LucideIcon, Sunrise, Telescope } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { BOT_TEMPLATES, type BotTemplateId, templateWithId } from '#contracts/bot-templates';
import {
  Button,
  Card,
  ChoiceCards,
  Form,
  type FormValues,
  IconTile,
  Page,
  PageHeader,
  Section,
  Submit,
} from '../../components/index.ts';
import { api, dataOf, useGo, useWorkspace, WorkspaceLink } from '../../core/index.ts';
import { BotFields, botValues } from './bot-fields.tsx';

const ICONS: Record<BotTemplateId, LucideIcon> = {
  'mail-triage': Inbox,
  'morning-briefing': Sunrise,
  research: Telescope,
  blank: Feather,
};

const OPTIONS = BOT_TEMPLATES.map(({ id, label, hint }) => ({
  value: id,
  label,
  hint,
  icon: <IconTile icon={ICONS[id]} />,
}));

export function NewBotPage(): ReactNode {
  const path = { workspaceId: useWorkspace().id };
  const go = useGo();
  const [chosen, setChosen] = useState<BotTemplateId>('blank');
  const template = templateWithId(chosen);

  async function create(form: FormValues): Promise<void> {
    const bot = await dataOf(
      api.POST('/api/workspaces/{workspaceId}/bots', { params: { path }, body: botValues(form) }),
    );
    await go(`/bots/${bot.id}`);
  }
  return (
    <Page>
      <PageHeader
        title="New bot"
        description="It gets its own memory and files, and stays private to you until you share it."
        actions={
          <Button asChild>
            <WorkspaceLink to="/import">Import from Hermes</WorkspaceLink>
          </Button>
        }
      />
      <Section title="What is it for?">
        <ChoiceCards label="Template" value={chosen} onChange={setChosen} options={OPTIONS} />
      </Section>
      <Section title="Make it yours" description="You can change all of this later.">
        <Card>
          <Form onSubmit={create}>
            <BotFields
              key={chosen}
              name={template.name}
              persona={template.persona}
              timeZone={Intl.DateTimeFormat().resolvedOptions().timeZone}
            />
            <Submit>Create bot</Submit>
          </Form>
        </Card>
      </Section>
    </Page>
  );
}
