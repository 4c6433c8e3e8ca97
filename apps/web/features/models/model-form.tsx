import { type ReactNode, useEffect, useState } from 'react';
import type { ModelProvider } from '#contracts/models';
import {
  Field,
  Form,
  type FormValues,
  Input,
  Loaded,
  Notice,
  Select,
  Submit,
} from '../../components/index.ts';
import { api, dataOf, useAction, useApiQuery } from '../../core/index.ts';
import type { ModelApi } from './model-api.ts';
import { ModelOptions, optionValues } from './model-options.tsx';

const GROUPS = { hosted: 'Hosted', local: 'On this machine', custom: 'Elsewhere', demo: 'Without a model' };

interface Props {
  models: ModelApi;
  onAdded?: () => void;
  beside?: ReactNode;
}

export function NewModelForm(props: Props): ReactNode {
  const providers = useApiQuery(['model-providers'], () => api.GET('/api/model-providers'));
  const [chosen, setChosen] = useState<string>();
  return (
    <Loaded query={providers}>
      {({ items }) => {
        const offered = items.filter(
          ({ kind }) => props.models.makeDefault || kind === 'hosted' || kind === 'custom',
        );
        const provider = offered.find(({ id }) => id === chosen) ?? offered[0]!;
        return (
          <>
            <Field label="Provider" hint={provider.kind === 'demo' ? undefined : provider.hint}>
              <Select value={provider.id} onChange={(event) => setChosen(event.target.value)}>
                {Object.entries(Object.groupBy(offered, ({ kind }) => GROUPS[kind])).map(
                  ([group, members]) => (
                    <optgroup key={group} label={group}>
                      {members?.map(({ id, name }) => (
                        <option key={id} value={id}>
                          {name}
                        </option>
                      ))}
                    </optgroup>
                  ),
                )}
              </Select>
            </Field>
            {/* A fresh form for each provider, so that one's key is never sent to another. */}
            <ProviderForm key={provider.id} provider={provider} {...props} />
          </>
        );
      }}
    </Loaded>
  );
}

function ProviderForm({ provider, models, onAdded, beside }: Props & { provider: ModelProvider }): ReactNode {
  const [url, setUrl] = useState(provider.url);
  const [key, setKey] = useState('');
  const endpoint = { provider: provider.id, url: url || undefined, key: key || undefined };
  const listing = useAction(() => dataOf(models.discover(endpoint)));
  const hosted = provider.kind === 'hosted';
  useEffect(listing.reset, [listing.reset, url, key]);

  if (provider.kind === 'demo') {
    return (
      <Form onSubmit={() => models.add({ provider: provider.id }).then(onAdded)}>
        <Notice tone="warn">{provider.hint}</Notice>
        <Submit beside={beside}>Use the demo</Submit>
      </Form>
    );
  }

  const add = (form: FormValues): Promise<void> =>
    models.add({ ...endpoint, name: form.text('model'), ...optionValues(form) }).then(onAdded);
  const keyHint = (
    <>
      Stored encrypted, and never shown to a bot.{' '}
      {provider.keysUrl && (
        <a href={provider.keysUrl} target="_blank" rel="noreferrer" className="link">
          Get a key
        </a>
      )}
    </>
  );
  const found = listing.data?.items ?? [];
  const listed =
    found.length > 0 ? `Choose from the ${found.length} that the provider lists, or type a name.` : undefined;
  return (
    <Form onSubmit={add}>
      {!(hosted && provider.url) && (
        <Field label="Address">
          <Input
            value={url}
            onChange={(event) => setUrl(event.target.value)}
            inputMode="url"
            placeholder="https://models.example.com/v1"
            required
          />
        </Field>
      )}
      <Field label={hosted ? 'API key' : 'API key, if it needs one'} hint={keyHint}>
        <Input
          type="password"
          autoComplete="new-password"
          value={key}
          onChange={(event) => setKey(event.target.value)}
          required={hosted}
        />
      </Field>
      <Field
        label="Model"
        hint={
          listing.isPending
            ? 'Asking the provider for its models…'
            : (listing.error?.message ??
              listed ??
              'It must be able to call tools. Roost checks that with one short request.')
        }
      >
        <Input
          name="model"
          list="listed-models"
          autoComplete="off"
          required
          onFocus={() => url && (key || !hosted) && listing.mutate()}
        />
      </Field>
      <datalist id="listed-models">
        {found.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <details>
        <summary className="w-fit rounded-sm font-medium text-muted">Name, limits and prices</summary>
        <ModelOptions className="pt-4" />
      </details>
      <Submit beside={beside}>Check and save</Submit>
    </Form>
  );
}
