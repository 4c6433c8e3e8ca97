import type { ReactNode } from 'react';
import type { HomeChange } from '#contracts/homes';
import { cn, Loaded, Notice } from '../../components/index.ts';
import { api, useBotPath, useWorkspaceQuery } from '../../core/index.ts';
import { BOT } from './routes.ts';

const LINE_STYLES: Record<string, string> = { '+': 'bg-ok-soft', '-': 'bg-danger-soft', '@': 'text-muted' };

export function ChangeDiff({ change }: { change: HomeChange }): ReactNode {
  const path = { ...useBotPath(), changeId: change.id };
  const diff = useWorkspaceQuery(['diff', change.id], () =>
    api.GET(`${BOT}/changes/{changeId}/diff`, { params: { path } }),
  );
  return (
    <Loaded query={diff}>
      {({ items }) => (
        <div
          role="group"
          aria-label="Changes"
          tabIndex={0}
          className="grid max-h-[55dvh] grid-cols-1 gap-3 overflow-y-auto"
        >
          {items.map(({ path: file, change: kind, patch }) => (
            <div key={file} className="rounded-xl border">
              <p className="px-3 py-2 text-[0.8125rem] font-medium wrap-anywhere">
                {file}{' '}
                <span className="font-normal text-muted">
                  {kind}
                  {patch === null && ', too large to show or not text'}
                </span>
              </p>
              {patch && (
                <pre className="border-t py-2 font-mono text-xs leading-5 whitespace-pre-wrap wrap-anywhere">
                  {patch.split('\n').map((line, index) => (
                    <span key={index} className={cn('block px-3', LINE_STYLES[line.charAt(0)])}>
                      {line}
                    </span>
                  ))}
                </pre>
              )}
            </div>
          ))}
          {change.fileCount === 0 && <Notice>Only the bot's own record of its conversations changed.</Notice>}
          {change.fileCount > items.length && (
            <Notice>And {change.fileCount - items.length} more files.</Notice>
          )}
        </div>
      )}
    </Loaded>
  );
}
