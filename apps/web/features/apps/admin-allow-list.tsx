import { type ReactNode, useState } from 'react';
import { ALLOWED_HOST, type CatalogAdmin, matchesSearch } from '#contracts/catalog';
import {
  Button,
  Card,
  Checkbox,
  ChoiceCards,
  Field,
  Form,
  Input,
  SearchInput,
  Section,
  Submit,
} from '../../components/index.ts';
import { api, toast, useDebounced } from '../../core/index.ts';
import { ADMIN, useDirectory } from './queries.ts';

const MODES = [
  { value: 'anything', label: 'Anything', hint: 'Every app, the directory, and any address or program.' },
  {
    value: 'listed',
    label: 'Only these entries',
    hint: 'Other connections stop at once, custom ones too. None is deleted.',
  },
] as const;

const isHost = (item: string): boolean => item.startsWith(ALLOWED_HOST);

export function AllowList({ admin }: { admin: CatalogAdmin }): ReactNode {
  const [mode, setMode] = useState<'anything' | 'listed'>(admin.allowed ? 'listed' : 'anything');
  const [chosen, setChosen] = useState((admin.allowed ?? []).filter((item) => !isHost(item)));
  const hosts = (admin.allowed ?? []).filter(isHost).map((item) => item.slice(ALLOWED_HOST.length));
  async function save(typed: string): Promise<void> {
    const entryIds = [...chosen, ...(typed.match(/[^\s,]+/g) ?? []).map((host) => ALLOWED_HOST + host)];
    await api.PUT(`${ADMIN}/allow-list`, { body: { entryIds: mode === 'listed' ? entryIds : null } });
    toast.success('Saved');
  }
  return (
    <Section title="What customers may connect">
      <Card>
        <Form onSubmit={(form) => save(form.text('hosts'))}>
          <ChoiceCards label="What customers may connect" value={mode} onChange={setMode} options={MODES} />
          {mode === 'listed' && <Entries admin={admin} chosen={chosen} onChange={setChosen} />}
          {mode === 'listed' && (
            <Field
              label="Hosts"
              hint="Entries that ask for an address, such as n8n, work only at these. For example n8n.example.com, *.example.com, or * for any."
            >
              <Input name="hosts" defaultValue={hosts.join(', ')} />
            </Field>
          )}
          <Submit>Save</Submit>
        </Form>
      </Card>
    </Section>
  );
}

function Entries({
  admin,
  chosen,
  onChange,
}: {
  admin: CatalogAdmin;
  chosen: string[];
  onChange: (ids: string[]) => void;
}): ReactNode {
  const [query, setQuery] = useState('');
  const fromDirectory = useDirectory(useDebounced(query), `${ADMIN}/directory`).data ?? [];
  const known = new Set(admin.items.map(({ id }) => id));
  const labels = new Map([
    ...[...(admin.allowed ?? []), ...chosen]
      .filter((id) => !known.has(id) && !isHost(id) && !query)
      .map((id) => [id, id] as const),
    ...admin.items
      .filter((listing) => matchesSearch(listing, query))
      .map(({ id, title }) => [id, title] as const),
    ...(query ? fromDirectory : []).map(
      ({ id, title, host }) => [id, `${title} (unreviewed, ${host ?? 'any address'})`] as const,
    ),
  ]);
  return (
    <>
      <SearchInput
        label="Search entries and the directory"
        maxLength={200}
        value={query}
        onChange={({ target }) => setQuery(target.value)}
        onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
      />
      <div
        role="group"
        aria-label="Entries"
        className="grid max-h-72 grid-cols-1 gap-2.5 overflow-y-auto p-1 wrap-anywhere sm:grid-cols-3"
      >
        {[...labels].map(([id, label]) => (
          <Checkbox
            key={id}
            label={label}
            checked={chosen.includes(id)}
            onChange={({ target }) =>
              onChange(target.checked ? [...chosen, id] : chosen.filter((other) => other !== id))
            }
          />
        ))}
      </div>
      <div className="flex flex-wrap items-center gap-2 text-muted">
        <span className="mr-auto">{chosen.length} chosen</span>
        <Button size="sm" onClick={() => onChange([...new Set([...chosen, ...labels.keys()])])}>
          Choose all shown
        </Button>
      </div>
    </>
  );
}
