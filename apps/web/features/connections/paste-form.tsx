import { type ReactNode, useState } from 'react';
import type { Connection, PastedServer } from '#contracts/connections';
import {
  Badge,
  Button,
  Field,
  Form,
  type FormValues,
  Input,
  List,
  ListRow,
  Submit,
  Textarea,
} from '../../components/index.ts';
import { api, dataOf, useWorkspace } from '../../core/index.ts';
import { ALL } from './queries.ts';
import { PemField, TrustField } from './server-fields.tsx';
import { counted } from './status.tsx';

/** Reads a block from Hermes or another client, then asks for each variable and file that it names. */
export function PasteForm({
  botIds,
  onAdded,
}: {
  botIds: string[];
  onAdded: (added: Connection[]) => void;
}): ReactNode {
  const params = { path: { workspaceId: useWorkspace().id } };
  const [text, setText] = useState('');
  const [servers, setServers] = useState<PastedServer[]>();
  if (!servers) {
    return (
      <Form
        onSubmit={async () =>
          setServers((await dataOf(api.POST(`${ALL}/preview`, { params, body: { text } }))).items)
        }
      >
        <Field label="Configuration" hint="An mcp_servers or mcpServers block, in YAML or JSON.">
          <Textarea
            required
            className="min-h-40 font-mono"
            spellCheck={false}
            value={text}
            onChange={({ target }) => setText(target.value)}
          />
        </Field>
        <Submit>Read it</Submit>
      </Form>
    );
  }

  const names = servers.flatMap(({ name, problem }) => (problem ? [] : name));
  const variables = [...new Set(servers.flatMap((server) => server.variables))];
  const paths = [...new Set(servers.flatMap(({ files }) => files.map(({ path }) => path)))];
  async function add(form: FormValues): Promise<void> {
    const answers = (kind: string, keys: string[]): Record<string, string> =>
      Object.fromEntries(keys.map((key) => [key, form.text(`${kind} ${key}`)]).filter(([, value]) => value));
    const body = {
      text,
      names,
      botIds,
      trusted: Boolean(form.text('trusted')),
      variables: answers('variable', variables),
      files: answers('file', paths),
    };
    onAdded((await dataOf(api.POST(`${ALL}/import`, { params, body }))).items);
  }
  return (
    <Form onSubmit={add}>
      <List>
        {servers.map(({ name, problem, notes }) => (
          <ListRow
            key={name}
            title={name}
            description={problem ? `${problem.message} ${problem.fix}` : notes.join(' ')}
          >
            {problem && <Badge tone="warn">Left out</Badge>}
          </ListRow>
        ))}
      </List>
      {variables.map((name) => (
        <Field key={name} label={name}>
          <Input name={`variable ${name}`} type="password" autoComplete="new-password" required />
        </Field>
      ))}
      {paths.map((path) => (
        <PemField key={path} name={`file ${path}`} label={path} />
      ))}
      <TrustField />
      <Submit
        disabled={names.length === 0}
        beside={<Button onClick={() => setServers(undefined)}>Back</Button>}
      >
        Connect {counted(names.length, 'server')}
      </Submit>
    </Form>
  );
}
