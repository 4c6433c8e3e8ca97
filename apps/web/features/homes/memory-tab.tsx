import { type ReactNode, useState } from 'react';
import { MAX_MEMORY_LENGTH, type Memory } from '#contracts/homes';
import { Button, Card, Field, Form, Loaded, Section, Submit, Textarea } from '../../components/index.ts';
import { api, toast, useBotPath, useWorkspaceQuery } from '../../core/index.ts';
import { BOT } from './routes.ts';

const WORDS = {
  notes: {
    title: 'What it has learnt',
    label: 'Notes',
    description: 'Notes that the bot keeps for itself, and reads in every conversation.',
  },
  user: {
    title: 'What it knows of you',
    label: 'Profile',
    description: 'Who you are and how you like things done.',
  },
};

export function MemoryTab(): ReactNode {
  const path = useBotPath();
  const memory = useWorkspaceQuery(['memory', path.botId], () =>
    api.GET(`${BOT}/memory`, { params: { path } }),
  );
  return (
    <Loaded query={memory}>
      {({ items }) => items.map((item) => <MemoryEditor key={path.botId + item.name} memory={item} />)}
    </Loaded>
  );
}

function MemoryEditor({ memory }: { memory: Memory }): ReactNode {
  const path = useBotPath();
  // A draft keeps the revision that it started from, so that saving it cannot erase what the bot has added since.
  const [draft, setDraft] = useState<{ text: string; revision: string }>();
  const { text, revision } = draft ?? memory;
  const { title, label, description } = WORDS[memory.name];
  async function save(): Promise<void> {
    await api.PUT(`${BOT}/memory`, { params: { path }, body: { name: memory.name, text, revision } });
    setDraft(undefined);
    toast.success('Saved. The bot has it from its next message.');
  }
  const advice =
    text.length > memory.limit
      ? 'The bot must shorten it before it can add to it.'
      : 'A line with only § separates two entries.';
  return (
    <Section title={title} description={description}>
      <Card>
        <Form onSubmit={save}>
          <Field label={label} hint={`${text.length} of ${memory.limit} characters. ${advice}`}>
            <Textarea
              value={text}
              maxLength={MAX_MEMORY_LENGTH}
              placeholder="Nothing yet."
              onChange={(event) => setDraft({ text: event.target.value, revision })}
            />
          </Field>
          <Submit
            disabled={!draft}
            beside={draft && <Button onClick={() => setDraft(undefined)}>Discard</Button>}
          >
            Save
          </Submit>
        </Form>
      </Card>
    </Section>
  );
}
