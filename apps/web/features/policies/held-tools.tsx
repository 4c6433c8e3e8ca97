import { diffLines } from 'diff';
import type { ReactNode } from 'react';
import { visible } from '#contracts/approvals';
import type { ToolPolicy } from '#contracts/policies';
import { Badge, Button, Card, cn, ErrorNotice, Section } from '../../components/index.ts';
import { api, useAction } from '../../core/index.ts';

const MAX_EDITS = 2000;

export function HeldTools(props: {
  params: { path: { workspaceId: string; connectionId: string } };
  tools: ToolPolicy[];
}): ReactNode {
  const held = props.tools.flatMap((tool) => (tool.held ? [{ name: tool.name, ...tool.held }] : []));
  const accept = useAction(
    (accepted: typeof held) =>
      api.POST('/api/workspaces/{workspaceId}/connections/{connectionId}/reviews', {
        params: props.params,
        body: { tools: accepted.map(({ name, fingerprint }) => ({ name, fingerprint })) },
      }),
    'Accepted',
  );
  if (held.length === 0) return null;
  return (
    <Section
      title="Held for review"
      description="A bot reads a tool's definition as instructions, so no bot gets these until you accept them."
      actions={
        held.length > 1 && (
          <Button size="sm" busy={accept.isPending} onClick={() => accept.mutate(held)}>
            Accept all
          </Button>
        )
      }
    >
      <ErrorNotice error={accept.error} />
      {held.map((tool) => (
        <Card key={tool.name} className="grid grid-cols-1 gap-3 p-4">
          <div className="flex items-center gap-2">
            <span className="font-mono text-[0.8125rem] font-medium wrap-anywhere">{visible(tool.name)}</span>
            <Badge tone="warn">{tool.before === null ? 'New' : 'Changed'}</Badge>
            <Button
              size="sm"
              className="ml-auto"
              aria-label={`Accept ${tool.name}`}
              busy={accept.isPending}
              onClick={() => accept.mutate([tool])}
            >
              Accept
            </Button>
          </div>
          <Difference before={tool.before === null ? '' : `${tool.before}\n`} after={`${tool.after}\n`} />
        </Card>
      ))}
    </Section>
  );
}

function Difference({ before, after }: { before: string; after: string }): ReactNode {
  const changes = diffLines(before, after, { maxEditLength: MAX_EDITS }) ?? [
    { value: after, added: true, removed: false },
  ];
  return (
    <pre className="rounded-lg bg-sunken py-2 text-[0.8125rem] leading-5.5 wrap-anywhere whitespace-pre-wrap">
      {changes.map(({ value, added, removed }, index) => (
        <span key={index} className={cn('block px-3', added && 'bg-ok-soft', removed && 'bg-danger-soft')}>
          {visible(value)
            .trimEnd()
            .replace(/^/gm, added ? '+ ' : removed ? '- ' : '  ')}
        </span>
      ))}
    </pre>
  );
}
