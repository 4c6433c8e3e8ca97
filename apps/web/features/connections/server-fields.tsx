import { type ReactNode, useState } from 'react';
import type { Connection, ServerSettings } from '#contracts/connections';
import { invalid } from '#errors';
import { Checkbox, Field, type FormValues, Input, Select, Textarea } from '../../components/index.ts';

const CODE = { className: 'font-mono', spellCheck: false, autoCapitalize: 'none', autoComplete: 'off' };
const SECRET = { type: 'password', autoComplete: 'new-password' };
const SAVED = 'Saved. Leave empty to keep it';

/** With `saved`, an empty field keeps what is stored. */
interface FieldsProps {
  saved?: Connection;
}

function keptIf(saved: Connection | undefined, held: string): string | undefined {
  return saved?.holds.some((name) => name.startsWith(held)) ? SAVED : undefined;
}

export function AddressFields({ saved }: FieldsProps): ReactNode {
  return (
    <>
      <Field
        label="Address"
        hint={saved && 'A new address needs its credentials again: saved ones are never sent to it.'}
      >
        <Input
          name="url"
          inputMode="url"
          required={!saved}
          placeholder={saved?.address ?? 'https://mcp.example.com/mcp'}
          {...CODE}
        />
      </Field>
      <Field
        label="Token"
        hint="Leave it empty if the server is open or has a sign-in: Roost finds out which."
      >
        <Input name="token" placeholder={keptIf(saved, 'token')} {...SECRET} />
      </Field>
      <details>
        <summary className="w-fit cursor-pointer font-medium text-muted">
          Headers, certificates and your own OAuth client
        </summary>
        <div className="grid gap-4 pt-4 sm:grid-cols-2">
          <Field label="Headers" hint="One on each line, as Name: value" className="col-span-full">
            <Textarea name="headers" placeholder={keptIf(saved, 'header')} {...CODE} />
          </Field>
          <PemField name="ca" label="CA bundle" hint={keptIf(saved, 'ca')} />
          <PemField name="clientCert" label="Client certificate" hint={keptIf(saved, 'clientCert')} />
          <PemField name="clientKey" label="Client key" hint="Unless it is in the certificate’s file." />
          <Field label="Key passphrase">
            <Input name="passphrase" {...SECRET} />
          </Field>
          <Field
            label="OAuth client id"
            hint={`Give the vendor this callback: ${location.origin}/api/oauth/callback`}
            className="wrap-anywhere"
          >
            <Input name="clientId" placeholder={keptIf(saved, 'clientId')} {...CODE} />
          </Field>
          <Field label="OAuth client secret">
            <Input name="clientSecret" {...SECRET} />
          </Field>
          <Field label="OAuth scopes">
            <Input name="scope" {...CODE} />
          </Field>
          <Field label="Transport">
            <Select name="transport">
              <option value="">{saved ? 'As it is' : 'Find out'}</option>
              <option value="http">Streamable HTTP</option>
              <option value="sse">SSE</option>
            </Select>
          </Field>
        </div>
      </details>
    </>
  );
}

export function CommandFields({ saved }: FieldsProps): ReactNode {
  return (
    <>
      <Field
        label="Command"
        hint={
          saved
            ? 'A new command needs its variables again.'
            : 'It runs in a sandbox of its own, with npx and uvx.'
        }
      >
        <Input
          name="command"
          required={!saved}
          placeholder={saved?.address ?? 'npx -y some-mcp-server'}
          {...CODE}
        />
      </Field>
      <Field label="Variables" hint="One on each line, as NAME=value. Bots cannot read them.">
        <Textarea name="env" placeholder={keptIf(saved, 'variable')} {...CODE} />
      </Field>
      <Field
        label="Database hosts"
        hint="As host:port, for whatever it reaches by something other than HTTP."
      >
        <Input
          name="forwards"
          defaultValue={saved?.forwards.join(', ')}
          placeholder="db.example.com:5432"
          {...CODE}
        />
      </Field>
    </>
  );
}

/** By how their names in `holds` begin. */
const REMOVABLE: { held: string; label: string; cleared: ServerSettings }[] = [
  { held: 'token', label: 'token', cleared: { token: null } },
  { held: 'header', label: 'headers', cleared: { headers: null } },
  { held: 'ca', label: 'CA bundle', cleared: { ca: null } },
  {
    held: 'clientCert',
    label: 'client certificate',
    cleared: { clientCert: null, clientKey: null, passphrase: null },
  },
  { held: 'clientId', label: 'OAuth client and its sign-in', cleared: { oauth: null } },
  { held: 'variable', label: 'variables', cleared: { env: null } },
];

export function RemovalFields({ saved }: FieldsProps): ReactNode {
  return REMOVABLE.filter(({ held }) => keptIf(saved, held)).map(({ held, label }) => (
    <Checkbox key={held} name={`remove-${held}`} label={`Remove the saved ${label}`} />
  ));
}

/** Puts a chosen file's text in the form. */
export function PemField({ name, label, hint }: { name: string; label: string; hint?: string }): ReactNode {
  const [text, setText] = useState('');
  return (
    <Field label={label} hint={hint}>
      <Input
        type="file"
        className="py-1.5 file:mr-3 file:font-medium"
        onChange={({ target }) => void Promise.resolve(target.files?.[0]?.text() ?? '').then(setText)}
      />
      <input type="hidden" name={name} value={text} />
    </Field>
  );
}

export const TRUST = {
  label: 'Trust this server',
  hint: 'Bots can use all its tools without asking you, and changes to its tools are accepted.',
};

export function TrustField(): ReactNode {
  return <Checkbox name="trusted" {...TRUST} />;
}

/** Only what was filled in. */
export function serverFrom(form: FormValues): ServerSettings {
  const filled = (...names: string[]): Record<string, string> =>
    Object.fromEntries(names.map((name) => [name, form.text(name)]).filter(([, value]) => value));
  const { url, headers, command, env } = filled('url', 'headers', 'command', 'env');
  const oauth = filled('clientId', 'clientSecret', 'scope');
  const [program, ...args] = wordsOf(command ?? '');
  const removed = REMOVABLE.filter(({ held }) => form.text(`remove-${held}`));
  return {
    ...(Object.assign({}, ...removed.map(({ cleared }) => cleared)) as ServerSettings),
    ...filled('token', 'ca', 'clientCert', 'clientKey', 'passphrase', 'transport'),
    ...(url && { url: url.includes('://') ? url : `https://${url.trim()}` }),
    ...(headers && { headers: pairsOf(headers, ':', 'Name: value') }),
    ...(Object.keys(oauth).length > 0 && { oauth }),
    ...(program && { command: program, args }),
    ...(env && { env: pairsOf(env.replace(/^\s*export\s+/gm, ''), '=', 'NAME=value') }),
    ...(form.all('forwards').length > 0 && {
      forwards: form
        .text('forwards')
        .split(/[\s,]+/)
        .filter(Boolean),
    }),
  };
}

function wordsOf(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

function pairsOf(text: string, separator: string, form: string): Record<string, string> {
  const pairs = text.split('\n').flatMap((line, index) => {
    if (/^\s*(#|$)/.test(line)) return [];
    const at = line.indexOf(separator);
    if (at < 1) throw invalid('invalid_pair', `Line ${index + 1} is not written as ${form}.`, 'Correct it.');
    return [
      [
        line.slice(0, at).trim(),
        line
          .slice(at + 1)
          .trim()
          .replace(/^(["'])(.*)\1$/, '$2'),
      ],
    ];
  });
  return Object.fromEntries(pairs);
}
