import { type ReactNode, useState } from 'react';
import {
  Button,
  Card,
  CopyField,
  ErrorNotice,
  Field,
  Form,
  Input,
  List,
  ListRow,
  Loaded,
  Section,
  Submit,
  Switch,
} from '../../components/index.ts';
import { api, dataOf, useAction, useWorkspace, useWorkspaceQuery } from '../../core/index.ts';

const SETTINGS = '/api/workspaces/{workspaceId}/notice-settings';

export function NoticeSettingsTab(): ReactNode {
  const workspace = useWorkspace();
  const params = { path: { workspaceId: workspace.id } };
  const settings = useWorkspaceQuery(['notice-settings'], () => api.GET(SETTINGS, { params }));
  const setMail = useAction((byMail: boolean) => api.PATCH(SETTINGS, { params, body: { byMail } }));
  const test = useAction(() => api.POST(`${SETTINGS}/webhook/test`, { params }), 'The webhook took the test');
  const remove = useAction(() => api.DELETE(`${SETTINGS}/webhook`, { params }), 'Webhook removed');
  const [secret, setSecret] = useState<string>();
  const add = async (url: string): Promise<void> =>
    setSecret((await dataOf(api.PUT(`${SETTINGS}/webhook`, { params, body: { url } }))).secret);
  return (
    <Loaded query={settings}>
      {({ byMail, mailAvailable, webhookOrigin }) => (
        <>
          <Section title="Mail" description={`How you hear of what needs you in ${workspace.name}.`}>
            <Card className="p-4">
              <Switch
                label="Send me notices by mail"
                hint={
                  mailAvailable
                    ? 'They hold a title and a link, never content.'
                    : 'This installation sends no mail.'
                }
                disabled={!mailAvailable}
                checked={byMail && mailAvailable}
                onCheckedChange={setMail.mutate}
              />
            </Card>
            <ErrorNotice error={setMail.error} />
          </Section>
          <Section
            title="Webhook"
            description="Each notice is posted as JSON, signed as Standard Webhooks are."
          >
            {webhookOrigin ? (
              <>
                <List>
                  <ListRow title={webhookOrigin}>
                    <Button size="sm" busy={test.isPending} onClick={() => test.mutate()}>
                      Test
                    </Button>
                    <Button size="sm" busy={remove.isPending} onClick={() => remove.mutate()}>
                      Remove
                    </Button>
                  </ListRow>
                </List>
                {secret && (
                  <CopyField
                    label="Signing secret"
                    value={secret}
                    hint="Copy it now. It is not shown again."
                  />
                )}
                <ErrorNotice error={test.error ?? remove.error} />
              </>
            ) : (
              <Card className="p-4">
                <Form onSubmit={(values) => add(values.text('url'))}>
                  <Field label="Address">
                    <Input name="url" type="url" required placeholder="https://example.com/hooks/roost" />
                  </Field>
                  <Submit>Add the webhook</Submit>
                </Form>
              </Card>
            )}
          </Section>
        </>
      )}
    </Loaded>
  );
}
