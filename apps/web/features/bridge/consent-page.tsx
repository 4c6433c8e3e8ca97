import type { ReactNode } from 'react';
import type { ConsentPreview, McpAccess } from '#contracts/bridge';
import { Button, ErrorNotice, Form, Loaded, Notice, SoloPage, Submit } from '../../components/index.ts';
import { api, dataOf, useAction, useApiQuery, useMe } from '../../core/index.ts';
import { AccessFields, accessIn } from './access-fields.tsx';

function queryInAddress(): string {
  try {
    return atob(location.hash.slice(1).replaceAll('-', '+').replaceAll('_', '/'));
  } catch {
    return '';
  }
}

export function ConsentPage(): ReactNode {
  const { user } = useMe();
  const query = queryInAddress();
  const preview = useApiQuery(['consent', query], () =>
    api.GET('/api/me/mcp-consent', { params: { query: { query } } }),
  );
  const title = preview.data
    ? `Let ${preview.data.clientName} use ${preview.data.botName}?`
    : 'Connect an MCP client';
  return (
    <SoloPage wide title={title} footer={`Signed in as ${user.email}`}>
      <Loaded query={preview}>{(request) => <ConsentForm request={request} query={query} />}</Loaded>
    </SoloPage>
  );
}

function ConsentForm({ request, query }: { request: ConsentPreview; query: string }): ReactNode {
  const params = { path: { workspaceId: request.workspaceId, botId: request.botId } };
  const server = useApiQuery(['mcp', request.botId], () =>
    api.GET('/api/workspaces/{workspaceId}/bots/{botId}/mcp', { params }),
  );
  const answer = useAction(async (access: McpAccess | null) => {
    const body = { query, access };
    location.assign(
      (await dataOf(api.POST('/api/workspaces/{workspaceId}/bots/{botId}/mcp/consent', { params, body })))
        .redirectTo,
    );
  });

  // A program's own link leaves this page open.
  if (answer.isSuccess)
    return (
      <Notice title={answer.variables ? 'Allowed' : 'Refused'}>
        You can go back to {request.clientName}.
      </Notice>
    );
  return (
    <Loaded query={server}>
      {(info) => (
        <Form onSubmit={(form) => answer.mutateAsync(accessIn(form))}>
          <Notice title={`Access goes to ${request.returnsTo}`}>
            {request.publisher
              ? `The client is described by ${request.publisher}.`
              : 'The client chose its own name.'}{' '}
            Go on only if you started this yourself.
          </Notice>
          <AccessFields server={info} />
          {answer.variables === null && <ErrorNotice error={answer.error} />}
          <Submit beside={<Button onClick={() => answer.mutate(null)}>Refuse</Button>}>Allow</Submit>
        </Form>
      )}
    </Loaded>
  );
}
