import { KeyRound, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ApiToken } from '#contracts/accounts';
import {
  Button,
  Confirm,
  Dialog,
  EmptyState,
  IconTile,
  List,
  ListRow,
  Loaded,
  RelativeTime,
  Section,
} from '../../components/index.ts';
import { api, useApiQuery, useMe } from '../../core/index.ts';
import { NewToken } from './new-token.tsx';

export function TokensTab(): ReactNode {
  const tokens = useApiQuery(['tokens'], () => api.GET('/api/me/tokens'));
  const create = (
    <Dialog
      wide
      title="New API token"
      trigger={
        <Button variant="primary" icon={Plus}>
          New token
        </Button>
      }
    >
      {(close) => <NewToken close={close} />}
    </Dialog>
  );
  return (
    <Section
      title="API tokens"
      description="A token lets a program act as you, within the scopes that you give it."
      actions={create}
    >
      <Loaded query={tokens}>
        {({ items }) =>
          items.length === 0 ? (
            <EmptyState icon={KeyRound} title="No tokens yet">
              Make one for a script. Signing in with <code>roost login</code> makes one too.
            </EmptyState>
          ) : (
            <List>
              {items.map((token) => (
                <TokenRow key={token.id} token={token} />
              ))}
            </List>
          )
        }
      </Loaded>
    </Section>
  );
}

function TokenRow({ token }: { token: ApiToken }): ReactNode {
  const workspace = useMe().workspaces.find(({ id }) => id === token.workspaceId);
  const description = (
    <>
      <p title={token.scopes.join(', ')}>
        {token.scopes.length > 4 ? `${token.scopes.length} scopes` : token.scopes.join(', ')}
        {token.workspaceId && ` · only in ${workspace?.name ?? 'a workspace that you left'}`}
      </p>
      {token.lastUsedAt ? (
        <>
          Used <RelativeTime time={token.lastUsedAt} />
        </>
      ) : (
        'Never used'
      )}{' '}
      ·{' '}
      {token.expiresAt ? (
        <>
          Expiry: <RelativeTime time={token.expiresAt} />
        </>
      ) : (
        'No expiry'
      )}
    </>
  );
  return (
    <ListRow icon={<IconTile icon={KeyRound} />} title={token.name} description={description}>
      <Confirm
        title={`Revoke ${token.name}?`}
        description="Programs that use it stop working at once."
        action="Revoke"
        onConfirm={() => api.DELETE('/api/me/tokens/{tokenId}', { params: { path: { tokenId: token.id } } })}
        trigger={<Button size="sm">Revoke</Button>}
      />
    </ListRow>
  );
}
