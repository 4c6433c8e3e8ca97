import { type ReactNode, useState } from 'react';
import type { ResetLink } from '#contracts/accounts';
import {
  Card,
  CopyField,
  Field,
  Form,
  type FormValues,
  formatDateTime,
  Input,
  Section,
  Submit,
} from '../../components/index.ts';
import { api, dataOf } from '../../core/index.ts';

export function ResetLinksTab(): ReactNode {
  const [link, setLink] = useState<ResetLink & { email: string }>();
  async function make(form: FormValues): Promise<void> {
    const email = form.text('email');
    setLink(undefined);
    setLink({ email, ...(await dataOf(api.POST('/api/admin/reset-links', { body: { email } }))) });
  }
  return (
    <Section
      title="Reset someone's password"
      description="Whoever has the link can take over the account, so hand it to its owner only."
    >
      <Card>
        <Form onSubmit={make}>
          <Field label="Their email">
            <Input name="email" type="email" autoComplete="off" required />
          </Field>
          {link && (
            <CopyField
              label={`Reset link for ${link.email}`}
              value={link.url}
              hint={`It works once, until ${formatDateTime(link.expiresAt)}.`}
            />
          )}
          <Submit>Make a link</Submit>
        </Form>
      </Card>
    </Section>
  );
}
