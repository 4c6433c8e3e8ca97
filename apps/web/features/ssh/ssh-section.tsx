import { KeyRound, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { sshCommand, type SshKey } from '#contracts/ssh';
import {
  Button,
  Card,
  Confirm,
  CopyField,
  ErrorNotice,
  Field,
  IconTile,
  List,
  ListRow,
  Loaded,
  Notice,
  RelativeTime,
  Section,
  Switch,
  Textarea,
} from '../../components/index.ts';
import { api, useAction, useBotPath, useWorkspaceQuery } from '../../core/index.ts';

const SSH = '/api/workspaces/{workspaceId}/bots/{botId}/ssh';

export function SshSection(): ReactNode {
  const params = { path: useBotPath() };
  const access = useWorkspaceQuery(['ssh', params.path.botId], () => api.GET(SSH, { params }));
  const set = useAction((enabled: boolean) => api.PATCH(SSH, { params, body: { enabled } }));
  return (
    <Section
      title="SSH"
      description="A terminal and file copy in the bot's sandbox. Every login is in the activity log."
      actions={access.data?.enabled && <AddKey />}
    >
      <Loaded query={access}>
        {({ enabled, server, keys }) =>
          server ? (
            <>
              <Card className="grid grid-cols-1 gap-4">
                <Switch
                  label="Allow SSH"
                  hint="Switching it off ends every session."
                  checked={enabled}
                  onCheckedChange={set.mutate}
                />
                <ErrorNotice error={set.error} />
                {enabled && (
                  <CopyField
                    label="Connect with"
                    value={sshCommand(server)}
                    hint={
                      <span className="wrap-anywhere">The host's fingerprint is {server.fingerprint}</span>
                    }
                  />
                )}
              </Card>
              {keys.length > 0 && (
                <List>
                  {keys.map((key) => (
                    <KeyRow key={key.id} {...key} />
                  ))}
                </List>
              )}
            </>
          ) : (
            <Notice>The operator has switched SSH off for this installation.</Notice>
          )
        }
      </Loaded>
    </Section>
  );
}

function AddKey(): ReactNode {
  const params = { path: useBotPath() };
  return (
    <Confirm
      title="Add a public key"
      description="Whoever holds the key gets all of the bot's files, memory, history and variables, and can use its connections."
      action="Add"
      variant="primary"
      trigger={<Button icon={Plus}>Add a key</Button>}
      onConfirm={(form) => api.POST(`${SSH}/keys`, { params, body: { publicKey: form.text('publicKey') } })}
    >
      <Field label="Public key" hint="The content of a file such as ~/.ssh/id_ed25519.pub.">
        <Textarea name="publicKey" required rows={4} spellCheck={false} className="font-mono" />
      </Field>
    </Confirm>
  );
}

function KeyRow({ id, name, fingerprint, lastUsedAt }: SshKey): ReactNode {
  const params = { path: { ...useBotPath(), sshKeyId: id } };
  const used = lastUsedAt ? (
    <>
      used <RelativeTime time={lastUsedAt} />
    </>
  ) : (
    'never used'
  );
  return (
    <ListRow
      icon={<IconTile icon={KeyRound} />}
      title={name}
      description={
        <>
          {fingerprint} · {used}
        </>
      }
    >
      <Confirm
        title={`Remove ${name}?`}
        description="Its sessions end at once."
        action="Remove"
        trigger={
          <Button size="sm" aria-label={`Remove ${name}`}>
            Remove
          </Button>
        }
        onConfirm={() => api.DELETE(`${SSH}/keys/{sshKeyId}`, { params })}
      />
    </ListRow>
  );
}
