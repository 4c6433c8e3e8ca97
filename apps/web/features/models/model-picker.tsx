import type { UseMutationResult } from '@tanstack/react-query';
import { ChevronDown } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ModelChoice } from '#contracts/models';
import {
  Button,
  ChoiceCards,
  ErrorNotice,
  Loaded,
  Menu,
  MenuItem,
  Notice,
  Section,
  Status,
} from '../../components/index.ts';
import { api, useAction, useBot, useBotPath, useMe, WorkspaceLink } from '../../core/index.ts';
import { describeModel, useBotModel, useModelChoices } from './model-api.ts';

/** '' stands for the installation's default, whichever that is at the time. */
function useChooseModel(): UseMutationResult<unknown, Error, string> {
  const params = { path: useBotPath() };
  return useAction(
    (id: string) =>
      api.PATCH('/api/workspaces/{workspaceId}/bots/{botId}', { params, body: { modelId: id || null } }),
    'It applies from the next message',
  );
}

function optionsOf(models: ModelChoice[]): { value: string; label: string; hint: string }[] {
  const fallback = models.find((model) => model.isDefault);
  return [
    ...(fallback
      ? [{ value: '', label: `Default (${fallback.label})`, hint: "Follows the operator's choice" }]
      : []),
    ...models.map((model) => ({
      value: model.id,
      label: model.label,
      hint: `${model.host ? `Your workspace's key, at ${model.host}` : 'Included'} · ${describeModel(model)}`,
    })),
  ];
}

export function ModelSetting(): ReactNode {
  const { modelId } = useBot();
  const choose = useChooseModel();
  return (
    <Section
      title="Model"
      description="What it thinks with. The model's provider sees the bot's conversations."
    >
      <Loaded query={useModelChoices()}>
        {({ items }) =>
          items.length === 0 ? (
            <Notice tone="warn" title="There is no model yet.">
              Ask the operator to add one.
            </Notice>
          ) : (
            <ChoiceCards
              label="Model"
              options={optionsOf(items)}
              value={choose.isPending ? choose.variables : (modelId ?? '')}
              onChange={choose.mutate}
            />
          )
        }
      </Loaded>
      <ErrorNotice error={choose.error} />
    </Section>
  );
}

export function ComposerModel(): ReactNode {
  const bot = useBot();
  const { isOperator } = useMe().user;
  const choose = useChooseModel();
  const models = useModelChoices().data?.items;
  const current = useBotModel();
  if (!models) return null;
  if (models.length === 0) {
    return (
      <Status tone="warn">
        No model yet:
        {isOperator ? (
          <WorkspaceLink to="/admin/models" className="link">
            add one
          </WorkspaceLink>
        ) : (
          ' ask the operator'
        )}
      </Status>
    );
  }
  if (!bot.mine || (current && models.length === 1))
    return <span className="ml-auto truncate px-2 text-[0.8125rem] text-muted">{current?.label}</span>;
  const trigger = (
    <Button
      variant="ghost"
      size="sm"
      busy={choose.isPending}
      className="ml-auto max-w-full rounded-full font-normal"
    >
      <span className="sr-only">Model:</span>
      <span className="truncate">{current?.label ?? 'Choose a model'}</span>
      <ChevronDown />
    </Button>
  );
  return (
    <>
      <Menu trigger={trigger}>
        {optionsOf(models).map(({ value, label, hint }) => (
          <MenuItem
            key={value}
            title={hint}
            checked={value === (bot.modelId ?? '')}
            onSelect={() => choose.mutate(value)}
          >
            {label}
          </MenuItem>
        ))}
      </Menu>
      <ErrorNotice error={choose.error} className="w-full" />
    </>
  );
}
