import { Cpu, FlaskConical, Pencil, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ModelDetails } from '#contracts/models';
import {
  Badge,
  Button,
  CancelButton,
  Confirm,
  Dialog,
  EmptyState,
  ErrorNotice,
  Field,
  type FormValues,
  IconButton,
  IconTile,
  Input,
  List,
  ListRow,
  Loaded,
  Section,
} from '../../components/index.ts';
import { useAction, useApiQuery, useWorkspace } from '../../core/index.ts';
import { describeModel, includedModels, type ModelApi, ownModels } from './model-api.ts';
import { NewModelForm } from './model-form.tsx';
import { ModelOptions, optionValues } from './model-options.tsx';

export function IncludedModelsTab(): ReactNode {
  return (
    <Models
      models={includedModels}
      title="Included models"
      description="Every workspace can use these, on your keys."
      whenEmpty="Bots cannot answer until there is one. Add a provider's model, a local server or the demo."
    />
  );
}

export function OwnModelsTab(): ReactNode {
  return (
    <Models
      models={ownModels(useWorkspace().id)}
      title="Your own models"
      description="Models on this workspace's keys. Each bot's owner decides whether to use one."
      whenEmpty="Bots use the installation's included models. Add a key to offer others."
    />
  );
}

function Models({
  models,
  whenEmpty,
  ...heading
}: {
  models: ModelApi;
  title: string;
  description: string;
  whenEmpty: string;
}): ReactNode {
  const add = (
    <Dialog
      wide
      title="Add a model"
      trigger={
        <Button variant="primary" icon={Plus}>
          Add a model
        </Button>
      }
    >
      {(close) => <NewModelForm models={models} onAdded={close} beside={<CancelButton />} />}
    </Dialog>
  );
  return (
    <Section {...heading} actions={add}>
      <Loaded query={useApiQuery(models.key, models.list)}>
        {({ items }) =>
          items.length === 0 ? (
            <EmptyState icon={Cpu} title="No models yet">
              {whenEmpty}
            </EmptyState>
          ) : (
            <List>
              {items.map((model) => (
                <ModelRow key={model.id} model={model} models={models} />
              ))}
            </List>
          )
        }
      </Loaded>
    </Section>
  );
}

function ModelRow({ model, models }: { model: ModelDetails; models: ModelApi }): ReactNode {
  const makeDefault = useAction(
    async () => models.makeDefault?.(model.id),
    `${model.label} is now the default`,
  );
  function save(form: FormValues): Promise<unknown> {
    const options = optionValues(form);
    return models.change(model.id, {
      ...options,
      prices: options.prices ?? null,
      key: form.text('key') || undefined,
    });
  }
  return (
    <ListRow
      icon={<IconTile icon={model.demo ? FlaskConical : Cpu} />}
      title={
        <>
          {model.label} {model.isDefault && <Badge tone="ok">Default</Badge>}
        </>
      }
      description={
        <>
          {!model.demo && `${URL.parse(model.url)?.host} · `}
          {describeModel(model)}
          <ErrorNotice error={makeDefault.error} className="mt-2" />
        </>
      }
    >
      {model.fromSettings ? (
        <Badge>Set by ROOST_MODEL</Badge>
      ) : (
        <>
          {models.makeDefault && !model.isDefault && (
            <Button size="sm" busy={makeDefault.isPending} onClick={() => makeDefault.mutate()}>
              Make default
            </Button>
          )}
          {!model.demo && (
            <Confirm
              wide
              title={`Change ${model.label}`}
              action="Save"
              variant="primary"
              onConfirm={save}
              trigger={<IconButton label={`Change ${model.label}`} icon={Pencil} />}
            >
              <ModelOptions model={model} />
              <Field label="New API key" hint={model.hasKey && 'Leave it empty to keep the saved key.'}>
                <Input name="key" type="password" autoComplete="new-password" />
              </Field>
            </Confirm>
          )}
          <Confirm
            title={`Remove ${model.label}?`}
            description="Bots can no longer use it, and its key is erased."
            action="Remove"
            onConfirm={() => models.remove(model.id)}
            trigger={<IconButton label={`Remove ${model.label}`} icon={Trash2} />}
          />
        </>
      )}
    </ListRow>
  );
}
