import { type ReactNode, useState } from 'react';
import type { Listing } from '#contracts/catalog';
import { Button, Dialog, Loaded, Logo, Page, PageHeader } from '../../components/index.ts';
import { api, useApiQuery } from '../../core/index.ts';
import { AboutApp } from './about-app.tsx';
import { CatalogBrowser } from './catalog-browser.tsx';

export function PublicDirectory(): ReactNode {
  const [opened, setOpened] = useState<Listing>();
  return (
    <div className="flex h-full flex-col">
      <header className="flex items-center justify-between border-b px-4 py-3 sm:px-8">
        <span className="flex items-center gap-2 font-display text-xl font-medium">
          <Logo />
          Roost
        </span>
        <Button asChild size="sm">
          <a href="/apps">Open Roost</a>
        </Button>
      </header>
      <main className="flex min-h-0 grow flex-col">
        <Page wide>
          <PageHeader
            title="App directory"
            description="What a bot can work with here, and what each app needs on this installation."
          />
          <Loaded query={useApiQuery(['public catalog'], () => api.GET('/api/catalog'))}>
            {(catalog) => <CatalogBrowser catalog={catalog} onOpen={setOpened} />}
          </Loaded>
        </Page>
      </main>
      {opened && (
        <Dialog title={opened.title} description={opened.description} onClose={() => setOpened(undefined)}>
          <AboutApp listing={opened} />
          <Button asChild variant="primary" className="justify-self-end">
            <a href={`/apps?${new URLSearchParams({ app: opened.id })}`}>Connect it in Roost</a>
          </Button>
        </Dialog>
      )}
    </div>
  );
}
