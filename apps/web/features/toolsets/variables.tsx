import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  Badge,
  Button,
  Confirm,
  Field,
  Input,
  List,
  ListRow,
  Loaded,
  Notice,
  RelativeTime,
  Section,
  Textarea,
} from '../../components/index.ts';
import { api, useBotPath, useWorkspaceQuery } from '../../core/index.ts';

const VARIABLES = '/api/workspaces/{workspaceId}/bots/{botId}/variables';

export function Variables(): ReactNode {
  const path = useBotPath();
  const variables = useWorkspaceQuery(['variables', path.botId], () =>
    api.GET(VARIABLES, { params: { path } }),
  );
  return (
    <Section
      title="Variables"
      description="For skills and commands that need a token. Unlike a connection's key, the bot can read these."
      actions={<SetVariable trigger={<Button icon={Plus}>Add a variable</Button>} />}
    >
      <Loaded query={variables}>
        {({ items }) =>
          items.length > 0 && (
            <List>
              {items.map(({ name, updatedAt }) => (
                <ListRow
                  key={name}
                  title={
                    <>
                      <code>{name}</code>
                      <Badge tone="warn">Readable by the bot</Badge>
                    </>
                  }
                  description={
                    <>
                      Set <RelativeTime time={updatedAt} />
                    </>
                  }
                >
                  <SetVariable
                    name={name}
                    trigger={
                      <Button size="sm" aria-label={`Change ${name}`}>
                        Change
                      </Button>
                    }
                  />
                  <Confirm
                    title={`Remove ${name}?`}
                    description="The bot may have kept a copy. To be sure, revoke it where it was made."
                    action="Remove"
                    trigger={
                      <Button size="sm" aria-label={`Remove ${name}`}>
                        Remove
                      </Button>
                    }
                    onConfirm={() =>
                      api.DELETE(`${VARIABLES}/{variable}`, { params: { path: { ...path, variable: name } } })
                    }
                  />
                </ListRow>
              ))}
            </List>
          )
        }
      </Loaded>
    </Section>
  );
}

function SetVariable({ name, trigger }: { name?: string; trigger: ReactNode }): ReactNode {
  const path = useBotPath();
  return (
    <Confirm
      title={name ? `Change ${name}` : 'Add a variable'}
      action="Save"
      variant="primary"
      trigger={trigger}
      onConfirm={(form) =>
        api.PUT(`${VARIABLES}/{variable}`, {
          params: { path: { ...path, variable: name ?? form.text('name').trim() } },
          body: { value: form.text('value').trim() },
        })
      }
    >
      <Notice tone="warn" title="The bot can read this value">
        Anything that it reads could talk it into passing the value on. Use a narrow token, or a connection.
      </Notice>
      {!name && (
        <Field label="Name">
          <Input name="name" required placeholder="GH_TOKEN" autoComplete="off" spellCheck={false} />
        </Field>
      )}
      <Field label="Value" hint="It is stored encrypted, and not shown here again.">
        <Textarea name="value" required rows={2} autoComplete="off" spellCheck={false} />
      </Field>
    </Confirm>
  );
}
