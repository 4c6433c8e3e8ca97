import { Download, FileText, X } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Attachment } from '#contracts/conversations';
import { formatBytes, IconButton, IconTile } from '../../components/index.ts';
import { useWorkspace } from '../../core/index.ts';

const PICTURE = /^image\/(png|jpeg|gif|webp)$/;
const SOUND = /^audio\/(mpeg|ogg|wav)$/;
const CHIP =
  'flex w-fit max-w-[min(18rem,100%)] items-center gap-2.5 rounded-2xl border bg-surface p-2 text-sm';

function Caption({ name, size }: { name: string; size: number }): ReactNode {
  return (
    <span className="grid min-w-0">
      <span className="truncate font-medium">{name}</span>
      <span className="text-xs text-muted">{formatBytes(size)}</span>
    </span>
  );
}

export function AttachmentView({ attachment }: { attachment: Attachment }): ReactNode {
  const address = `/api/workspaces/${useWorkspace().id}/attachments/${attachment.id}`;
  if (SOUND.test(attachment.mimeType))
    return (
      <audio controls preload="none" src={address} aria-label={attachment.name} className="max-w-full" />
    );
  if (PICTURE.test(attachment.mimeType)) {
    return (
      <a href={address} target="_blank" rel="noreferrer" className="w-fit rounded-2xl">
        <img
          src={address}
          alt={attachment.name}
          loading="lazy"
          className="h-48 min-w-24 rounded-2xl border bg-surface object-scale-down"
        />
      </a>
    );
  }
  return (
    <a href={address} download={attachment.name} className={`${CHIP} hover:border-line-strong`}>
      <IconTile icon={FileText} />
      <Caption {...attachment} />
      <Download className="mx-1.5 text-muted" />
    </a>
  );
}

export function PendingFile({ file, onRemove }: { file: File; onRemove: () => void }): ReactNode {
  const [preview, setPreview] = useState<string>();
  useEffect(() => {
    const address = PICTURE.test(file.type) ? URL.createObjectURL(file) : undefined;
    setPreview(address);
    return address ? () => URL.revokeObjectURL(address) : undefined;
  }, [file]);
  return (
    <li className={CHIP}>
      {preview ? (
        <img src={preview} alt="" className="size-9.5 shrink-0 rounded-xl object-cover" />
      ) : (
        <IconTile icon={FileText} />
      )}
      <Caption name={file.name} size={file.size} />
      <IconButton label={`Remove ${file.name}`} icon={X} onClick={onRemove} />
    </li>
  );
}
