import { Building2, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  Button,
  Checkbox,
  Confirm,
  CopyField,
  EmptyState,
  Field,
  type FormValues,
  IconButton,
  IconTile,
  Input,
  List,
  ListRow,
  Loaded,
  Section,
  Select,
} from '../../components/index.ts';
import { api, useApiQuery, useMe, useWorkspace } from '../../core/index.ts';

export function ProvidersTab(): ReactNode {
  const providers = useApiQuery(['admin', 'sso'], () => api.GET('/api/admin/sso'));
  return (
    <Section
      title="Single sign-on"
      description="People with a verified address at one of these domains get an account, and join its workspace as members."
      actions={providers.data && <AddProvider callbackUrl={providers.data.callbackUrl} />}
    >
      <Loaded query={providers}>
        {({ items }) =>
          items.length === 0 ? (
            <EmptyState icon={Building2} title="No company yet">
              Any OpenID Connect provider can be added.
            </EmptyState>
          ) : (
            <List>
              {items.map(({ id, domain, issuer }) => (
                <ListRow key={id} icon={<IconTile icon={Building2} />} title={domain} description={issuer}>
                  <Confirm
                    title={`Remove ${domain}?`}
                    description="Its people keep their accounts, but those without a password cannot sign in again."
                    action="Remove"
                    onConfirm={() =>
                      api.DELETE('/api/admin/sso/{providerId}', { params: { path: { providerId: id } } })
                    }
                    trigger={<IconButton label={`Remove ${domain}`} icon={Trash2} />}
                  />
                </ListRow>
              ))}
            </List>
          )
        }
      </Loaded>
    </Section>
  );
}

function save(form: FormValues): Promise<unknown> {
  return api.POST('/api/admin/sso', {
    body: {
      domain: form.text('domain'),
      issuer: form.text('issuer'),
      clientId: form.text('clientId'),
      clientSecret: form.text('clientSecret'),
      workspaceId: form.text('workspaceId'),
      trustAddresses: form.all('trust').length > 0,
    },
  });
}

function AddProvider({ callbackUrl }: { callbackUrl: string }): ReactNode {
  return (
    <Confirm
      title="Add a company"
      description="Entering a domain again replaces its settings."
      action="Check and save"
      variant="primary"
      onConfirm={save}
      trigger={<Button>Add a company</Button>}
    >
      <CopyField
        label="Redirect address"
        value={callbackUrl}
        hint="Register a web application with it at the provider."
      />
      <Field label="Email domain" hint="You vouch that it is this company's.">
        <Input name="domain" placeholder="example.com" required />
      </Field>
      <Field label="Issuer">
        <Input name="issuer" type="url" placeholder="https://login.example.com" required />
      </Field>
      <Field label="Client ID">
        <Input name="clientId" autoComplete="off" required />
      </Field>
      <Field label="Client secret">
        <Input name="clientSecret" type="password" autoComplete="new-password" required />
      </Field>
      <Field label="Workspace to join" hint="For one that you are not in, use roost admin sso add.">
        <Select name="workspaceId" defaultValue={useWorkspace().id}>
          {useMe().workspaces.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </Select>
      </Field>
      <Checkbox
        name="trust"
        label="Accept addresses that are not marked as verified"
        hint="Only if nobody can choose their own address at this provider."
      />
    </Confirm>
  );
}
