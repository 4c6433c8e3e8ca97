import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CatalogAdmin } from '#contracts/catalog';
import {
  Button,
  CodeBlock,
  Confirm,
  CopyField,
  Field,
  type FormValues,
  Input,
  List,
  ListRow,
  Notice,
  Section,
  Select,
  Status,
} from '../../components/index.ts';
import { api } from '../../core/index.ts';
import { AppIcon } from './app-icon.tsx';
import { ADMIN } from './queries.ts';

type Vendor = CatalogAdmin['vendors'][number];
const GOOGLE = 'google';

function save(vendor: string, form: FormValues): Promise<unknown> {
  return api.PUT(`${ADMIN}/client`, {
    body: { vendor, clientId: form.text('clientId'), clientSecret: form.text('clientSecret') },
  });
}

export function Clients({ admin }: { admin: CatalogAdmin }): ReactNode {
  const others = admin.vendors.filter(({ vendor, clientId }) => vendor !== GOOGLE && !clientId);
  const waiting = new Set(admin.items.filter(({ needs }) => needs !== 'sign-in').map(({ id }) => id));
  const options = (label: string, needsClient: boolean): ReactNode => (
    <optgroup label={label}>
      {others
        .filter(({ vendor }) => waiting.has(vendor) === needsClient)
        .map(({ vendor, title }) => (
          <option key={vendor} value={vendor}>
            {title}
          </option>
        ))}
    </optgroup>
  );
  const adding = (
    <Confirm
      title="Add a client"
      description="Create an OAuth client in the vendor's developer settings first."
      variant="primary"
      action="Save"
      trigger={<Button icon={Plus}>Add a client</Button>}
      onConfirm={(form) => save(form.text('vendor'), form)}
    >
      <Field label="App">
        <Select name="vendor">
          {options('Need a client', true)}
          {options('Work without one', false)}
        </Select>
      </Field>
      <CopyField label="Redirect address" value={admin.redirectUri} />
      <ClientFields />
    </Confirm>
  );
  return (
    <Section
      title="OAuth clients"
      description="Most apps sign in with no set-up. Google, GitHub, Slack and a few more need a client of your own."
      actions={adding}
    >
      <List>
        {admin.vendors
          .filter((vendor) => !others.includes(vendor))
          .map((vendor) => (
            <ClientRow key={vendor.vendor} admin={admin} {...vendor} />
          ))}
      </List>
    </Section>
  );
}

function ClientRow({ admin, vendor, title, clientId }: Vendor & { admin: CatalogAdmin }): ReactNode {
  const isGoogle = vendor === GOOGLE;
  const change = (
    <Button size="sm" variant={clientId ? 'secondary' : 'primary'}>
      {clientId ? 'Replace' : 'Set up Google'}
    </Button>
  );
  return (
    <ListRow
      icon={<AppIcon id={vendor} title={title} />}
      title={title}
      description={clientId ?? 'One client serves Gmail, Calendar and Drive.'}
    >
      <Status tone={clientId ? 'ok' : 'neutral'}>{clientId ? 'Entered' : 'Not set up'}</Status>
      <Confirm
        wide={isGoogle}
        title={`A client for ${title}`}
        variant="primary"
        action="Save"
        trigger={change}
        onConfirm={(form) => save(vendor, form)}
      >
        {isGoogle ? (
          <GoogleGuide admin={admin} />
        ) : (
          <CopyField label="Redirect address" value={admin.redirectUri} />
        )}
        <ClientFields clientId={clientId} />
      </Confirm>
      {clientId && (
        <Confirm
          title={`Remove the client for ${title}?`}
          description={
            isGoogle
              ? 'Gmail, Calendar and Drive stop working until you enter it again.'
              : 'Nobody can sign in with it again. Present sign-ins last until you delete the client with the vendor.'
          }
          action="Remove"
          trigger={<Button size="sm">Remove</Button>}
          onConfirm={() => api.DELETE(`${ADMIN}/client`, { params: { query: { id: vendor } } })}
        />
      )}
    </ListRow>
  );
}

function ClientFields({ clientId }: { clientId?: string | null }): ReactNode {
  return (
    <>
      <Field label="Client ID">
        <Input name="clientId" required autoComplete="off" defaultValue={clientId ?? ''} />
      </Field>
      <Field label="Client secret" hint="It is stored encrypted, and never shown again.">
        <Input name="clientSecret" type="password" autoComplete="new-password" />
      </Field>
    </>
  );
}

function GoogleGuide({ admin }: { admin: CatalogAdmin }): ReactNode {
  return (
    <>
      <ol className="grid list-decimal grid-cols-1 gap-3 pl-5 leading-6 marker:font-semibold marker:text-accent">
        <li>
          In the{' '}
          <a className="link" href="https://console.cloud.google.com/" target="_blank" rel="noreferrer">
            Google Cloud console
          </a>
          , create a project, and enable the Gmail, Google Calendar and Google Drive APIs.
        </li>
        <li>
          Under Google Auth Platform, choose the audience: Internal for one Google Workspace, or else
          External.
        </li>
        <li className="space-y-2">
          <p>Under Data Access, add these scopes.</p>
          <CodeBlock label="Scopes">{admin.googleScopes.join('\n')}</CodeBlock>
        </li>
        <li className="space-y-2">
          <p>Under Clients, create a Web application with this address, and copy its ID and secret below.</p>
          <CopyField label="Authorized redirect URI" value={admin.redirectUri} />
        </li>
      </ol>
      <Notice title="Google limits External apps.">
        In Testing, only the test users that you list can sign in, for seven days at a time. Published but
        unverified, the app has at most 100 users. Verification for Gmail and Drive includes a security
        assessment.
      </Notice>
    </>
  );
}
