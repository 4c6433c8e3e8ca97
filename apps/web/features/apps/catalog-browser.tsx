import { SearchX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Catalog, type DirectoryStatus, type Listing, matchesSearch } from '#contracts/catalog';
import {
  Button,
  capitalised,
  cn,
  EmptyState,
  Loaded,
  LoadMore,
  Notice,
  SearchInput,
  Section,
} from '../../components/index.ts';
import { useDebounced } from '../../core/index.ts';
import { AppGrid, type GridProps } from './app-grid.tsx';
import { useDirectory } from './queries.ts';

const ALL = 'all';
const DIRECTORY = 'directory';
const FIRST_SHOWN = 12;
const DIRECTORY_NOTES: Record<DirectoryStatus['state'], string | undefined> = {
  off: 'The operator has switched the directory off. Everything else here works without it.',
  waiting:
    'The directory has not been copied yet: that begins when the operator opens Apps. Everything else here works without it.',
  importing: 'The directory is being copied now, so more will appear.',
  failing:
    'The directory could not be updated, so it may be incomplete. Everything else here works without it.',
  ready: undefined,
};

const isPopular = ({ popular, origin }: Listing): boolean =>
  popular || origin === 'operator' || origin === 'workspace';

/** Search, categories and the directory. It needs no account. */
export function CatalogBrowser({ catalog, ...grid }: GridProps & { catalog: Catalog }): ReactNode {
  const [typed, setTyped] = useState('');
  const [category, setCategory] = useState(ALL);
  const [showsAll, setShowsAll] = useState(false);
  const query = typed.trim();
  const found = catalog.items.filter(
    (listing) => matchesSearch(listing, query) && [ALL, listing.category].includes(category),
  );
  const rest = found.filter((listing) => !isPopular(listing));
  const isBrowsing = !query && category === ALL && rest.length > FIRST_SHOWN;
  const categories = [...new Set(catalog.items.map((listing) => listing.category))].sort();

  return (
    <>
      <div className="grid grid-cols-1 gap-3">
        <SearchInput
          label="Search apps"
          maxLength={200}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <Categories categories={[ALL, DIRECTORY, ...categories]} chosen={category} onChoose={setCategory} />
      </div>
      {catalog.confined && <Notice>The operator allows only the apps that are listed here.</Notice>}
      {isBrowsing && (
        <>
          <Section title="Popular">
            <AppGrid listings={found.filter(isPopular)} {...grid} />
          </Section>
          <Section
            title="More apps"
            description="Run by their vendors, and listed here without being tested."
          >
            <AppGrid listings={showsAll ? rest : rest.slice(0, FIRST_SHOWN)} {...grid} />
            {!showsAll && (
              <Button
                variant="ghost"
                size="sm"
                className="justify-self-center"
                onClick={() => setShowsAll(true)}
              >
                Show all {rest.length}
              </Button>
            )}
          </Section>
        </>
      )}
      {!isBrowsing && category !== DIRECTORY && (
        <Section title={category === ALL ? 'Apps' : capitalised(category)}>
          {found.length > 0 ? (
            <AppGrid listings={found} {...grid} />
          ) : (
            <EmptyState icon={SearchX} title="No listed app matches">
              Try another word{!catalog.confined && ', or choose Add a connection and enter its address'}.
            </EmptyState>
          )}
        </Section>
      )}
      {[ALL, DIRECTORY].includes(category) && (
        <Directory status={catalog.directory} query={query} {...grid} />
      )}
    </>
  );
}

function Categories(props: {
  categories: string[];
  chosen: string;
  onChoose: (category: string) => void;
}): ReactNode {
  return (
    <div role="group" aria-label="Categories" className="-m-1 flex gap-1.5 overflow-x-auto p-1 sm:flex-wrap">
      {props.categories.map((category) => (
        <button
          key={category}
          type="button"
          aria-pressed={category === props.chosen}
          className={cn(
            'h-7.5 shrink-0 rounded-full px-3 text-[0.8125rem] font-medium transition-colors',
            category === props.chosen ? 'bg-ink text-canvas' : 'bg-hover text-muted hover:text-ink',
          )}
          onClick={() => props.onChoose(category)}
        >
          {capitalised(category)}
        </button>
      ))}
    </div>
  );
}

function Directory({
  status,
  query,
  ...grid
}: GridProps & { status: DirectoryStatus; query: string }): ReactNode {
  const pages = useDirectory(useDebounced(query));
  const note = DIRECTORY_NOTES[status.state];
  const servers = status.count > 1 ? `${status.count.toLocaleString()} servers` : 'Servers';
  return (
    <Section
      title="Directory"
      description={`${servers} from the MCP Registry. Anyone can publish there and nobody has reviewed them, so check the host before you connect.`}
    >
      {note && <Notice>{note}</Notice>}
      <Loaded query={pages}>
        {(listings) =>
          listings.length > 0 ? (
            <AppGrid listings={listings} {...grid} />
          ) : (
            !note && <p className="text-muted">Nothing in the directory matches.</p>
          )
        }
      </Loaded>
      <LoadMore query={pages} />
    </Section>
  );
}
