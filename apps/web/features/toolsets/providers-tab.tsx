import { type ReactNode, useState } from 'react';
import { PROVIDER_APIS, ProviderApi, Purpose, PURPOSES, type ToolProvider } from '#contracts/toolsets';
import {
  Button,
  Confirm,
  ErrorNotice,
  Field,
  Input,
  List,
  ListRow,
  Loaded,
  Section,
  Select,
  Status,
} from '../../components/index.ts';
import { api, useAction, useApiQuery } from '../../core/index.ts';

const PROVIDER = '/api/admin/tools/providers/{purpose}';

interface ProviderProps {
  purpose: Purpose;
  saved: ToolProvider | undefined;
}

export function ProvidersTab(): ReactNode {
  const setup = useApiQuery(['tool-setup'], () => api.GET('/api/admin/tools'));
  const install = useAction(() => api.POST('/api/admin/tools/browser'), 'Chromium is installed.');
  return (
    <Section
      title="Tool providers"
      description="Every bot here can use these. Keys stay out of the sandboxes, and each call counts towards spending caps."
    >
      <Loaded query={setup}>
        {({ providers, chromium }) => (
          <List>
            {Purpose.options.map((purpose) => (
              <ProviderRow
                key={purpose}
                purpose={purpose}
                saved={providers.find((each) => each.purpose === purpose)}
              />
            ))}
            <ListRow
              title="Browser"
              description={
                chromium ??
                'Bots need Chromium’s headless shell on every machine that runs Roost. Installing it here uses apt.'
              }
            >
              <Status tone={chromium ? 'ok' : 'neutral'}>{chromium ? 'Found' : 'Not found'}</Status>
              {!chromium && (
                <Button size="sm" busy={install.isPending} onClick={() => install.mutate()}>
                  Install
                </Button>
              )}
            </ListRow>
          </List>
        )}
      </Loaded>
      <ErrorNotice error={install.error} />
    </Section>
  );
}

function ProviderRow({ purpose, saved }: ProviderProps): ReactNode {
  const { title, unit } = PURPOSES[purpose];
  const params = { path: { purpose } };
  const verb = saved ? 'Change' : 'Set up';
  return (
    <ListRow
      title={title}
      description={
        saved &&
        `${saved.model ?? PROVIDER_APIS[saved.api].title} at ${new URL(saved.url).host} · $${saved.dollars} per ${unit}`
      }
    >
      <Status tone={saved ? 'ok' : 'neutral'}>{saved ? 'Ready' : 'Not set up'}</Status>
      <Confirm
        title={title}
        action="Save"
        variant="primary"
        trigger={
          <Button size="sm" aria-label={`${verb} ${title}`}>
            {verb}
          </Button>
        }
        onConfirm={(form) => {
          const given = (name: string): string | undefined => form.text(name).trim() || undefined;
          const body = {
            api: ProviderApi.parse(form.text('api')),
            url: given('url'),
            key: given('key'),
            model: given('model'),
            voice: given('voice'),
            dollars: Number(form.text('dollars')),
          };
          return api.PUT(PROVIDER, { params, body });
        }}
      >
        <ProviderFields purpose={purpose} saved={saved} />
      </Confirm>
      {saved && (
        <Confirm
          title={`Remove the ${title.toLowerCase()} provider?`}
          description="Every bot loses it at once."
          action="Remove"
          trigger={
            <Button size="sm" aria-label={`Remove ${title}`}>
              Remove
            </Button>
          }
          onConfirm={() => api.DELETE(PROVIDER, { params })}
        />
      )}
    </ListRow>
  );
}

function ProviderFields({ purpose, saved }: ProviderProps): ReactNode {
  const { apis, unit, model, voice } = PURPOSES[purpose];
  const [chosen, choose] = useState(saved?.api ?? apis[0] ?? 'openai');
  const kept = saved?.api === chosen ? saved : undefined;
  return (
    <>
      <Field label="Provider">
        <Select name="api" value={chosen} onChange={(event) => choose(ProviderApi.parse(event.target.value))}>
          {apis.map((each) => (
            <option key={each} value={each}>
              {PROVIDER_APIS[each].title}
            </option>
          ))}
        </Select>
      </Field>
      <Field label="Address">
        <Input
          key={chosen}
          name="url"
          type="url"
          required
          defaultValue={kept?.url ?? PROVIDER_APIS[chosen].url}
        />
      </Field>
      <Field
        label="Key"
        hint={kept?.hasKey ? 'Leave it empty to keep the stored key.' : 'A server of your own may need none.'}
      >
        <Input name="key" type="password" autoComplete="off" />
      </Field>
      {model && (
        <Field label="Model">
          <Input name="model" required defaultValue={kept?.model ?? model} />
        </Field>
      )}
      {voice && (
        <Field label="Voice">
          <Input name="voice" required defaultValue={kept?.voice ?? voice} />
        </Field>
      )}
      <Field label={`US dollars per ${unit}`} hint="At 0, spending caps do not limit these calls.">
        <Input
          name="dollars"
          type="number"
          required
          min={0}
          max={100}
          step="any"
          defaultValue={kept?.dollars}
        />
      </Field>
    </>
  );
}
