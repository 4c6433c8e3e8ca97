import { LayoutGrid, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Listing, MAX_MANIFEST_LENGTH } from '#contracts/catalog';
import {
  Button,
  Confirm,
  EmptyState,
  Field,
  List,
  ListRow,
  Loaded,
  Notice,
  Section,
  Textarea,
} from '../../components/index.ts';
import { api, useWorkspace } from '../../core/index.ts';
import { AppIcon } from './app-icon.tsx';
import { CATALOG, useCatalog } from './queries.ts';

const EXAMPLE = `manifest_version: 1
name: crm
description: Look up our customers.
transport:
  type: http
  url: https://crm.example.com/mcp
auth:
  type: oauth`;

export function OwnEntries(props: {
  description: string;
  entries: Listing[];
  add: (manifest: string) => Promise<unknown>;
  remove: (id: string) => Promise<unknown>;
}): ReactNode {
  const adding = (
    <Confirm
      wide
      title="Add an entry"
      variant="primary"
      action="Add"
      trigger={<Button icon={Plus}>Add an entry</Button>}
      onConfirm={(form) => props.add(form.text('manifest'))}
    >
      <Field
        label="Manifest"
        hint="Hermes's manifest.yaml, or an entry in Roost's format. Put no key in it: everyone who can install it can read it."
      >
        <Textarea
          name="manifest"
          required
          maxLength={MAX_MANIFEST_LENGTH}
          placeholder={EXAMPLE}
          spellCheck={false}
          className="min-h-56 font-mono"
        />
      </Field>
    </Confirm>
  );
  return (
    <Section title="Your own entries" description={props.description} actions={adding}>
      {props.entries.length === 0 ? (
        <EmptyState icon={LayoutGrid} title="No entries yet">
          Describe a server or a web API of your own once, and people connect it like any other app.
        </EmptyState>
      ) : (
        <List>
          {props.entries.map(({ id, title, host, description }) => (
            <ListRow
              key={id}
              icon={<AppIcon id={id} title={title} />}
              title={title}
              description={host ?? description}
            >
              <Confirm
                title={`Remove ${title}?`}
                description="Connections that were made from it stay."
                action="Remove"
                trigger={<Button size="sm">Remove</Button>}
                onConfirm={() => props.remove(id)}
              />
            </ListRow>
          ))}
        </List>
      )}
    </Section>
  );
}

export function WorkspaceEntries(): ReactNode {
  const path = { workspaceId: useWorkspace().id };
  return (
    <Loaded query={useCatalog()}>
      {({ items, confined }) =>
        confined ? (
          <Notice>The operator allows only listed apps, so a workspace's own entries cannot be used.</Notice>
        ) : (
          <OwnEntries
            description="This workspace's members find them under Apps, and under each bot's Tools."
            entries={items.filter(({ origin }) => origin === 'workspace')}
            add={(manifest) => api.POST(`${CATALOG}/entry`, { params: { path }, body: { manifest } })}
            remove={(id) => api.DELETE(`${CATALOG}/entry`, { params: { path, query: { id } } })}
          />
        )
      }
    </Loaded>
  );
}
