import { File as FileIcon, Folder, FolderOpen, Link2, Trash2, Upload } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import type { HomeFile } from '#contracts/homes';
import {
  Button,
  Confirm,
  EmptyState,
  ErrorNotice,
  formatBytes,
  Gradually,
  IconButton,
  List,
  ListRow,
  Loaded,
  Notice,
  RelativeTime,
  Section,
} from '../../components/index.ts';
import { api, fileBody, useAction, useBotPath, useWorkspaceQuery } from '../../core/index.ts';
import { FilePreview } from './file-preview.tsx';
import { BOT } from './routes.ts';

const ICONS = { file: FileIcon, folder: Folder, other: Link2 };
const ROWS_AT_ONCE = 200;

export function FilesTab(): ReactNode {
  const path = useBotPath();
  const [folder, setFolder] = useState(['work']);
  const picker = useRef<HTMLInputElement>(null);
  const storage = useWorkspaceQuery(['storage', path.botId], () =>
    api.GET(`${BOT}/storage`, { params: { path } }),
  ).data;
  const upload = useAction(async (files: File[]) => {
    for (const file of files) {
      const query = { path: [...folder, file.name].join('/') };
      await api.PUT(`${BOT}/files/content`, { params: { path, query }, ...fileBody(file) });
    }
  }, 'Uploaded');
  const used = storage ? `${formatBytes(storage.bytes)} of ${formatBytes(storage.quotaBytes)} used. ` : '';
  return (
    <Section
      title="Files"
      description={`${used}History can undo what you or the bot change here.`}
      actions={
        <Button icon={Upload} busy={upload.isPending} onClick={() => picker.current?.click()}>
          Upload
        </Button>
      }
    >
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          upload.mutate([...(target.files ?? [])]);
          target.value = '';
        }}
      />
      {storage?.problem && (
        <Notice tone="warn" title="Its files need attention">
          {storage.problem}
        </Notice>
      )}
      {Boolean(storage?.unreadable) && (
        <Notice tone="warn">
          Snapshots leave out {storage?.unreadable} entries that are closed to the bot itself, or have
          unusable names.
        </Notice>
      )}
      <ErrorNotice error={upload.error} />
      <nav aria-label="Folder" className="flex flex-wrap items-center text-muted">
        {['Home', ...folder].map((name, depth) => (
          <span key={depth} className="flex items-center">
            {depth > 0 && '/'}
            <Button
              size="sm"
              variant="ghost"
              aria-current={depth === folder.length ? 'location' : undefined}
              onClick={() => setFolder(folder.slice(0, depth))}
            >
              {name}
            </Button>
          </span>
        ))}
      </nav>
      <Contents key={folder.join('/')} folder={folder} onEnter={(name) => setFolder([...folder, name])} />
    </Section>
  );
}

function Contents({ folder, onEnter }: { folder: string[]; onEnter: (name: string) => void }): ReactNode {
  const path = useBotPath();
  const [shown, setShown] = useState<string>();
  const pathOf = (name: string): string => [...folder, name].join('/');
  const listing = useWorkspaceQuery(['files', path.botId, ...folder], () =>
    api.GET(`${BOT}/files`, { params: { path, query: { path: folder.join('/') || '.' } } }),
  );
  const remove = (name: string): Promise<unknown> =>
    api.DELETE(`${BOT}/files`, { params: { path, query: { path: pathOf(name) } } });
  const open = ({ name, kind }: HomeFile): void =>
    kind === 'folder' ? onEnter(name) : setShown(pathOf(name));
  return (
    <Loaded query={listing}>
      {({ items, total }) => (
        <>
          {total === 0 ? (
            <EmptyState icon={FolderOpen} title="Nothing here yet">
              Upload a file, or ask the bot to make one.
            </EmptyState>
          ) : (
            <Gradually items={items} step={ROWS_AT_ONCE}>
              {(files) => (
                <List>
                  {files.map((file) => (
                    <FileRow
                      key={file.name}
                      file={file}
                      onOpen={() => open(file)}
                      onRemove={() => remove(file.name)}
                    />
                  ))}
                </List>
              )}
            </Gradually>
          )}
          {total > items.length && (
            <Notice>
              This folder has {total} entries, of which the first {items.length} can be shown.
            </Notice>
          )}
          {shown && <FilePreview file={shown} onClose={() => setShown(undefined)} />}
        </>
      )}
    </Loaded>
  );
}

function FileRow({
  file,
  onOpen,
  onRemove,
}: {
  file: HomeFile;
  onOpen: () => void;
  onRemove: () => Promise<unknown>;
}): ReactNode {
  const Icon = ICONS[file.kind];
  const detail = { file: formatBytes(file.size), folder: 'Folder', other: 'Link or special file' }[file.kind];
  return (
    <ListRow
      icon={<Icon className="text-muted" />}
      title={
        file.kind === 'other' ? (
          file.name
        ) : (
          <button type="button" className="text-left hover:underline" onClick={onOpen}>
            {file.name}
          </button>
        )
      }
      description={
        <>
          {detail} · <RelativeTime time={file.modifiedAt} />
        </>
      }
    >
      <Confirm
        title={`Delete ${file.name}?`}
        description="History can undo this, unless it is one of Hermes's own files or the bot is over its quota."
        action="Delete"
        onConfirm={onRemove}
        trigger={<IconButton label={`Delete ${file.name}`} icon={Trash2} />}
      />
    </ListRow>
  );
}
