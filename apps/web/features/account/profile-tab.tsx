import type { ReactNode } from 'react';
import { Card, Field, Form, type FormValues, Input, Section, Submit } from '../../components/index.ts';
import { api, toast, useApiQuery, useMe } from '../../core/index.ts';
import { NewPasswordField } from '../access/parts.tsx';

async function rename(form: FormValues): Promise<void> {
  await api.PATCH('/api/me', { body: { name: form.text('name') } });
  toast.success('Saved');
}

async function changePassword(form: FormValues): Promise<void> {
  await api.PUT('/api/me/password', {
    body: { currentPassword: form.text('current'), newPassword: form.text('password') },
  });
  form.reset();
  toast.success('Password changed');
}

export function ProfileTab(): ReactNode {
  const { user } = useMe();
  const factors = useApiQuery(['second factor'], () => api.GET('/api/me/second-factor')).data;
  return (
    <>
      <Section title="Profile" description="What members of your workspaces see.">
        <Card>
          <Form onSubmit={rename} className="sm:grid-cols-2">
            <Field label="Your name">
              <Input name="name" defaultValue={user.name} autoComplete="name" maxLength={80} required />
            </Field>
            <Field label="Email">
              <Input value={user.email} readOnly className="bg-sunken" />
            </Field>
            <Submit>Save</Submit>
          </Form>
        </Card>
      </Section>
      {factors?.state !== 'no_password' && (
        <Section title="Password" description="Changing it signs you out of every other browser.">
          <Card>
            <Form onSubmit={changePassword} className="sm:grid-cols-2">
              <Field label="Current password">
                <Input name="current" type="password" autoComplete="current-password" required />
              </Field>
              <NewPasswordField label="New password" />
              <Submit>Change password</Submit>
            </Form>
          </Card>
        </Section>
      )}
    </>
  );
}
