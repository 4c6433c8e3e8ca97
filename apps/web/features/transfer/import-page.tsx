import { type ReactNode, useState } from 'react';
import { CHECKLIST_LABELS, type ImportReport } from '#contracts/transfer';
import {
  Button,
  capitalised,
  Card,
  Field,
  FileInput,
  Form,
  type FormValues,
  Input,
  List,
  ListRow,
  Notice,
  Page,
  PageHeader,
  Section,
  Status,
  Submit,
} from '../../components/index.ts';
import { api, dataOf, fileBody, useWorkspace, WorkspaceLink } from '../../core/index.ts';

type Result = ImportReport & { botId: string };

export function ImportPage(): ReactNode {
  const workspaceId = useWorkspace().id;
  const [file, setFile] = useState<File>();
  const [result, setResult] = useState<Result>();
  async function send(form: FormValues): Promise<void> {
    if (!file) return;
    const { id: botId } = await dataOf(
      api.POST('/api/workspaces/{workspaceId}/bots', {
        params: { path: { workspaceId } },
        body: { name: form.text('name') },
      }),
    );
    const params = { path: { workspaceId, botId } };
    try {
      setResult({
        ...(await dataOf(
          api.POST('/api/workspaces/{workspaceId}/bots/{botId}/import', { params, ...fileBody(file) }),
        )),
        botId,
      });
    } catch (error) {
      await api.DELETE('/api/workspaces/{workspaceId}/bots/{botId}', { params }).catch(() => {});
      throw error;
    }
  }
  return (
    <Page>
      <PageHeader
        title="Import from Hermes"
        description="Bring its persona, memory, skills, history, schedules and MCP servers. Keys move into connections, and sign-ins are never copied."
      />
      {result ? (
        <Outcome {...result} />
      ) : (
        <Card>
          <Form onSubmit={send}>
            <Field label="Name">
              <Input name="name" maxLength={60} required />
            </Field>
            <Field
              label="Archive"
              hint={
                <>
                  The file that <code>hermes backup</code> or <code>hermes profile export</code> makes.
                </>
              }
            >
              <FileInput accept=".zip,.gz,.tgz" required onPick={setFile} />{' '}
            </Field>
            <Submit>Import</Submit>
          </Form>
        </Card>
      )}
    </Page>
  );
}

function Outcome({ botId, imported, checklist }: Result): ReactNode {
  const counts = Object.entries(imported).map(([things, count]) => `${capitalised(things)}: ${count}`);
  const open = (
    <Button asChild variant="primary">
      <WorkspaceLink to={`/bots/${botId}`}>Open the bot</WorkspaceLink>
    </Button>
  );
  return (
    <>
      <Notice tone="ok" title="Your bot has moved in" action={open}>
        {counts.join(' · ')}
      </Notice>
      <Section
        title="Checklist"
        description="It is shown only this once, so copy what you want to come back to."
      >
        <List>
          {checklist.map(({ kind, subject, message }) => (
            <ListRow key={subject + message} title={subject} description={message}>
              <Status tone={kind === 'left_out' || kind === 'review' ? 'neutral' : 'warn'}>
                {CHECKLIST_LABELS[kind]}
              </Status>
            </ListRow>
          ))}
        </List>
      </Section>
    </>
  );
}
