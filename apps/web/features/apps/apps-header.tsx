import type { ReactNode } from 'react';
import { LinkTabs, PageHeader } from '../../components/index.ts';
import { useWorkspace } from '../../core/index.ts';
import { AddConnection } from '../connections/add-dialog.tsx';
import { useConnectionPages } from '../connections/queries.ts';

/** The catalog and what is connected are two views of one place. */
export function AppsHeader({ shown }: { shown: 'apps' | 'connections' }): ReactNode {
  const base = `/w/${useWorkspace().id}`;
  const { data, hasNextPage } = useConnectionPages();
  const count = data?.length && `${data.length}${hasNextPage ? '+' : ''}`;
  const views = { apps: 'Browse', connections: count ? `Your connections (${count})` : 'Your connections' };
  return (
    <div className="grid grid-cols-1 gap-4">
      <PageHeader
        title="Apps"
        description="Sign in once, and choose which bots may use it. They never see your password or keys."
        actions={<AddConnection />}
      />
      <LinkTabs
        label="Apps"
        tabs={Object.entries(views).map(([view, label]) => ({
          label,
          to: `${base}/${view}`,
          active: view === shown,
        }))}
      />
    </div>
  );
}
