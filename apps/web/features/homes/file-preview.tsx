import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, Dialog, formatBytes, Loaded, Notice } from '../../components/index.ts';
import { api, useBotPath, useWorkspaceQuery } from '../../core/index.ts';
import { BOT, downloadAddress } from './routes.ts';

export function FilePreview({ file, onClose }: { file: string; onClose: () => void }): ReactNode {
  const address = downloadAddress(useBotPath(), file);
  const name = file.split('/').at(-1) ?? file;
  return (
    <Dialog wide title={name} onClose={onClose}>
      {/\.(png|jpe?g|gif|webp)$/i.test(name) ? (
        <img src={address} alt={name} className="mx-auto max-h-[60dvh] rounded-xl" />
      ) : (
        <Text file={file} />
      )}
      <Button asChild className="justify-self-end">
        <a href={address} download={name}>
          <Download />
          Download
        </a>
      </Button>
    </Dialog>
  );
}

function Text({ file }: { file: string }): ReactNode {
  const path = useBotPath();
  const preview = useWorkspaceQuery(['preview', path.botId, file], () =>
    api.GET(`${BOT}/files/preview`, { params: { path, query: { path: file } } }),
  );
  return (
    <Loaded query={preview}>
      {({ text, size, complete }) =>
        text === null ? (
          <Notice>This file of {formatBytes(size)} is not text. Download it to open it.</Notice>
        ) : (
          <>
            <pre
              tabIndex={0}
              className="max-h-[60dvh] overflow-auto rounded-xl bg-sunken p-4 font-mono text-xs leading-5 whitespace-pre-wrap wrap-anywhere"
            >
              {text}
            </pre>
            {!complete && <Notice>This is the start of a file of {formatBytes(size)}.</Notice>}
          </>
        )
      }
    </Loaded>
  );
}
