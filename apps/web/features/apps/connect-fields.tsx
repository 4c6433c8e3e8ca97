import { type ReactNode, useState } from 'react';
import type { Bot } from '#contracts/bots';
import { type MailDetails, type Question, usualSecurity } from '#contracts/catalog';
import { capitalised, Checkbox, Field, type FormValues, Input, Select } from '../../components/index.ts';
import { useCatalog } from './queries.ts';

const OTHER = 'other';
const SERVERS = [
  ['imap', 993],
  ['smtp', 465],
] as const;

export function Questions({ questions }: { questions: Question[] }): ReactNode {
  return questions.map(({ name, prompt, secret, required, default: fallback }) => {
    const [label = name, ...more] = prompt.split(', ');
    return (
      <Field key={name} label={required ? label : `${label} (optional)`} hint={capitalised(more.join(', '))}>
        <Input
          name={`value:${name}`}
          type={secret ? 'password' : 'text'}
          required={required}
          defaultValue={fallback}
          autoComplete={secret ? 'new-password' : 'off'}
          spellCheck={false}
        />
      </Field>
    );
  });
}

export function answersIn(form: FormValues, questions: Question[]): Record<string, string> {
  return Object.fromEntries(questions.map(({ name }) => [name, form.text(`value:${name}`)]));
}

export function MailFields(): ReactNode {
  const providers = useCatalog().data?.mailProviders ?? [];
  const [domain, setDomain] = useState('');
  const [picked, setPicked] = useState<string>();
  const chosen = picked ?? providers.find(({ domains }) => domains.includes(domain))?.id ?? '';
  return (
    <>
      <Field label="Mail address">
        <Input
          name="address"
          type="email"
          required
          onChange={({ target }) => setDomain(target.value.trim().toLowerCase().split('@')[1] ?? '')}
        />
      </Field>
      <Field label="Provider">
        <Select name="provider" required value={chosen} onChange={({ target }) => setPicked(target.value)}>
          <option value="" disabled>
            Choose one
          </option>
          {providers.map(({ id, title }) => (
            <option key={id} value={id}>
              {title}
            </option>
          ))}
          <option value={OTHER}>Another provider</option>
        </Select>
      </Field>
      <Field label="App password" hint={providers.find(({ id }) => id === chosen)?.help}>
        <Input name="password" type="password" required autoComplete="new-password" />
      </Field>
      {chosen === OTHER && (
        <>
          {SERVERS.map(([name, port]) => (
            <ServerFields key={name} name={name} port={port} />
          ))}
          <Field label="User name (optional)" hint="If it is not your address.">
            <Input name="username" autoComplete="off" />
          </Field>
        </>
      )}
    </>
  );
}

function ServerFields({ name, port }: { name: string; port: number }): ReactNode {
  const label = name.toUpperCase();
  const [security, setSecurity] = useState('tls');
  return (
    <div className="grid grid-cols-2 gap-3 sm:grid-cols-[1fr_5.5rem_7.5rem]">
      <Field label={`${label} server`} className="max-sm:col-span-2">
        <Input name={`${name}.host`} required placeholder={`${name}.example.com`} />
      </Field>
      <Field label={`${label} port`}>
        <Input
          name={`${name}.port`}
          type="number"
          required
          min={1}
          max={65_535}
          defaultValue={port}
          onChange={({ target }) => setSecurity(usualSecurity(target.valueAsNumber))}
        />
      </Field>
      <Field label={`${label} security`}>
        <Select
          name={`${name}.security`}
          value={security}
          onChange={({ target }) => setSecurity(target.value)}
        >
          <option value="tls">TLS</option>
          <option value="starttls">STARTTLS</option>
        </Select>
      </Field>
    </div>
  );
}

export function mailIn(form: FormValues): MailDetails {
  const login = { address: form.text('address'), password: form.text('password') };
  if (form.text('provider') !== OTHER) return { ...login, provider: form.text('provider') };
  const [imap, smtp] = SERVERS.map(([name]): MailDetails['imap'] => ({
    host: form.text(`${name}.host`),
    port: Number(form.text(`${name}.port`)),
    security: form.text(`${name}.security`) === 'tls' ? 'tls' : 'starttls',
  }));
  return { ...login, username: form.text('username') || undefined, imap, smtp };
}

/** Only a lone bot of one's own is ticked unasked. */
export function BotChoices({ bots, botId }: { bots: Bot[]; botId: string | undefined }): ReactNode {
  if (bots.length === 0) return null;
  return (
    <fieldset className="grid min-w-0 gap-2">
      <legend className="mb-2 font-medium">Bots that may use it</legend>
      <div className="flex max-h-32 flex-wrap gap-x-5 gap-y-2 overflow-y-auto">
        {bots.map(({ id, name, mine }) => (
          <Checkbox
            key={id}
            name="botIds"
            value={id}
            label={name}
            defaultChecked={botId ? id === botId : mine && bots.length === 1}
          />
        ))}
      </div>
      <p className="text-[0.8125rem] text-muted">Whoever can talk to a bot can have it use this account.</p>
    </fieldset>
  );
}
