import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type Cap, type CapState, formatDollars, formatTokens } from '#contracts/usage';
import {
  Button,
  CancelButton,
  Card,
  cn,
  Dialog,
  ErrorNotice,
  Field,
  Form,
  Input,
  Loaded,
  Section,
  Select,
  Skeleton,
  Submit,
} from '../../components/index.ts';
import { api, useAction, useBot, useMe, useWorkspace, useWorkspaceQuery } from '../../core/index.ts';

const MILLION = 1e6;

const ROUTES = {
  workspace: '/api/workspaces/{workspaceId}/cap',
  bot: '/api/workspaces/{workspaceId}/bots/{botId}/cap',
  conversation: '/api/workspaces/{workspaceId}/conversations/{conversationId}/cap',
  schedule: '/api/workspaces/{workspaceId}/schedules/{scheduleId}/cap',
  allowance: '/api/workspaces/{workspaceId}/allowance',
  operator: '/api/admin/workspaces/{workspaceId}/allowance',
  installation: '/api/admin/cap',
} as const;

export interface CapTarget {
  route: keyof typeof ROUTES;
  ids?: Record<string, string>;
}

function useCap({ route, ids }: CapTarget): {
  query: UseQueryResult<CapState>;
  save: (body: Cap) => Promise<unknown>;
  reset: () => Promise<unknown>;
} {
  // Every cap's route takes and gives the same, so one type stands for them all.
  const address = ROUTES[route] as typeof ROUTES.workspace;
  const params = { path: { workspaceId: useWorkspace().id, ...ids } };
  return {
    query: useWorkspaceQuery(['cap', route, ids], () => api.GET(address, { params })),
    save: (body) => api.PUT(address, { params, body }),
    reset: () => api.DELETE(address, { params }),
  };
}

function Gauge({
  used,
  cap,
  format,
  unit,
}: {
  used: number;
  cap: number;
  unit?: string;
  format: (amount: number) => string;
}): ReactNode {
  const share = cap > 0 ? Math.min(1, used / cap) : 1;
  return (
    <div className="grid gap-1.5 text-[0.8125rem] text-muted tabular-nums">
      {format(used)} of {format(cap)} {unit}
      <div aria-hidden className="h-1.5 overflow-hidden rounded-full bg-hover">
        <div
          className={cn('h-full', share < 0.8 ? 'bg-accent' : 'bg-warn')}
          style={{ width: `${share * 100}%` }}
        />
      </div>
    </div>
  );
}

function CapForm({ target, close }: { target: CapTarget; close: () => void }): ReactNode {
  const { query, save, reset } = useCap(target);
  const useDefault = useAction(() => reset().then(close));
  return (
    <Loaded query={query}>
      {(cap) => (
        <Form
          onSubmit={(form) =>
            save({
              period: form.text('period') as Cap['period'],
              dollars: Number(form.text('dollars')),
              tokens: Math.round(Number(form.text('tokens')) * MILLION),
            }).then(close)
          }
        >
          <Field label="US dollars">
            <Input name="dollars" type="number" min={0} step="any" required defaultValue={cap.dollars} />
          </Field>
          <Field label="Millions of tokens" hint="This also holds for a model without a price.">
            <Input
              name="tokens"
              type="number"
              min={0}
              step="any"
              required
              defaultValue={cap.tokens / MILLION}
            />
          </Field>
          <Field label="Period" hint="Days and months are in UTC.">
            <Select name="period" defaultValue={cap.period}>
              <option value="day">Each day</option>
              <option value="month">Each month</option>
            </Select>
          </Field>
          <ErrorNotice error={useDefault.error} />
          <Submit
            beside={
              <>
                {!cap.isDefault && (
                  <Button variant="ghost" busy={useDefault.isPending} onClick={() => useDefault.mutate()}>
                    Use the default
                  </Button>
                )}
                <CancelButton />
              </>
            }
          >
            Save
          </Submit>
        </Form>
      )}
    </Loaded>
  );
}

export function ChangeCap({
  title,
  target,
  label = 'Change',
}: {
  title: string;
  target: CapTarget;
  label?: string;
}): ReactNode {
  const trigger = (
    <Button size="sm" aria-label={`${label}: ${title}`}>
      {label}
    </Button>
  );
  return (
    <Dialog
      title={title}
      description="A call that could pass either limit is refused, and its run fails."
      trigger={trigger}
    >
      {(close) => <CapForm target={target} close={close} />}
    </Dialog>
  );
}

export function CapCard({ title, target }: { title: string; target: CapTarget }): ReactNode {
  return (
    <Loaded query={useCap(target).query} skeleton={<Skeleton rows={1} />}>
      {({ period, spent, dollars, tokens }) => (
        <Card className="grid gap-3 sm:grid-cols-2 sm:gap-x-6">
          <div className="col-span-full flex items-center justify-between gap-3">
            <p className="font-medium">
              {title}{' '}
              <span className="font-normal text-muted">{period === 'day' ? 'today' : 'this month'}</span>
            </p>
            {target.route === 'allowance' ? (
              <span className="text-xs text-muted">Set by the operator</span>
            ) : (
              <ChangeCap title={title} target={target} />
            )}
          </div>
          <Gauge used={spent.dollars} cap={dollars} format={formatDollars} />
          <Gauge used={spent.tokens} cap={tokens} format={formatTokens} unit="tokens" />
        </Card>
      )}
    </Loaded>
  );
}

export function WorkspaceCaps(): ReactNode {
  return (
    <Section title="Caps" description="Each bot, conversation and schedule also has a cap of its own.">
      <CapCard title="The whole workspace" target={{ route: 'workspace' }} />
      <CapCard
        title="Included models"
        target={{ route: useMe().user.isOperator ? 'operator' : 'allowance' }}
      />
    </Section>
  );
}

export function BotCapSetting(): ReactNode {
  return (
    <Section title="Spending" description="The bot stops before it would pass its cap.">
      <CapCard title="This bot" target={{ route: 'bot', ids: { botId: useBot().id } }} />
    </Section>
  );
}
