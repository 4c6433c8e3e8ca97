import { type DragEvent, type ReactNode, useState } from 'react';
import { cn } from '../../components/index.ts';

export function DropZone(props: {
  onFiles: (files: File[]) => void;
  className?: string;
  children: ReactNode;
}): ReactNode {
  const [over, setOver] = useState(false);
  function accept(event: DragEvent): void {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') props.onFiles([...event.dataTransfer.files]);
  }
  return (
    <div
      className={cn('relative flex min-h-0 grow flex-col', props.className)}
      onDragOver={accept}
      onDrop={accept}
      onDragLeave={(event) => setOver(event.currentTarget.contains(event.relatedTarget as Node | null))}
    >
      {props.children}
      {over && (
        <p className="pointer-events-none absolute inset-3 grid place-items-center rounded-3xl border-2 border-dashed border-accent bg-canvas/90 font-display text-2xl text-accent">
          Drop files to attach them
        </p>
      )}
    </div>
  );
}
