import type { ReactNode } from 'react';
import { type Quota, QUOTA_LABELS, QuotaName } from '#contracts/quotas';
import {
  Button,
  Confirm,
  Field,
  type FormValues,
  Input,
  Loaded,
  Section,
  Table,
} from '../../components/index.ts';
import { api, useApiQuery, useWorkspaceQuery } from '../../core/index.ts';

const ROUTE = '/api/admin/workspaces/{workspaceId}/quotas';

function QuotaTable({ items }: { items: Quota[] }): ReactNode {
  return (
    <Table
      label="Quotas and their use"
      rows={items}
      rowKey={({ name }) => name}
      columns={[
        { header: 'Quota', cell: ({ name }) => QUOTA_LABELS[name] },
        { header: 'Used', numeric: true, cell: ({ used }) => used.toLocaleString() },
        { header: 'Limit', numeric: true, cell: ({ limit }) => limit.toLocaleString() },
      ]}
    />
  );
}

export function QuotasTab(): ReactNode {
  const quotas = useWorkspaceQuery(['quotas'], (path) =>
    api.GET('/api/workspaces/{workspaceId}/quotas', { params: { path } }),
  );
  return (
    <Section
      title="Quotas"
      description="The operator sets these. Runs past their quota wait, and anything else is refused."
    >
      <Loaded query={quotas}>{({ items }) => <QuotaTable items={items} />}</Loaded>
    </Section>
  );
}

export function OperatorQuotas({ workspaceId }: { workspaceId: string }): ReactNode {
  const params = { path: { workspaceId } };
  const quotas = useApiQuery(['admin', 'quotas', workspaceId], () => api.GET(ROUTE, { params }));
  const save = (form: FormValues): Promise<unknown> =>
    api.PATCH(ROUTE, {
      params,
      body: Object.fromEntries(QuotaName.options.map((name) => [name, Number(form.text(name)) || null])),
    });
  const change = (
    <Confirm
      title="Quotas"
      description="An empty field means the default."
      action="Save"
      variant="primary"
      onConfirm={save}
      trigger={<Button>Change quotas</Button>}
    >
      <div className="grid gap-4 sm:grid-cols-2">
        {quotas.data?.items.map(({ name, limit, isDefault }) => (
          <Field key={name} label={QUOTA_LABELS[name]}>
            <Input
              name={name}
              type="number"
              min={1}
              placeholder={isDefault ? String(limit) : 'Default'}
              defaultValue={isDefault ? '' : limit}
            />
          </Field>
        ))}
      </div>
    </Confirm>
  );
  return (
    <Section title="Quotas" actions={quotas.data && change}>
      <Loaded query={quotas}>{({ items }) => <QuotaTable items={items} />}</Loaded>
    </Section>
  );
}
