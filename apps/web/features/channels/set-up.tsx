import { ExternalLink } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Channel, ChannelGuide, NewChannel } from '#contracts/channels';
import {
  Button,
  CancelButton,
  CopyButton,
  Dialog,
  Field,
  Form,
  Input,
  Submit,
} from '../../components/index.ts';
import { api, useBotPath } from '../../core/index.ts';
import { CHANNEL, CHANNELS, useChannelPath } from './requests.ts';

type Credentials = NewChannel['credentials'];

export function SetUp({ guide }: { guide: ChannelGuide }): ReactNode {
  const params = { path: useBotPath() };
  const { platform, title, steps } = guide;
  const trigger = (
    <Button size="sm" aria-label={`Set up ${title}`}>
      Set up
    </Button>
  );
  return (
    <Dialog wide title={`Set up ${title}`} trigger={trigger}>
      <ol className="grid list-decimal gap-2.5 pl-5 text-sm leading-6 marker:text-muted">
        {steps.map(({ text, link, copy }) => (
          <li key={text}>
            {text} {link && <OutsideLink href={link}>Open</OutsideLink>}
            {copy && <CopyButton text={copy} className="ml-1 inline-flex align-middle" />}
          </li>
        ))}
      </ol>
      <Tokens
        guide={guide}
        save={(credentials) => api.POST(CHANNELS, { params, body: { platform, credentials } })}
      />
    </Dialog>
  );
}

export function ReplaceToken({ channel, guide }: { channel: Channel; guide: ChannelGuide }): ReactNode {
  const params = { path: useChannelPath(channel) };
  return (
    <Dialog
      title="Replace the token"
      description={`Paste a new token of ${channel.name}. Everyone stays paired.`}
      trigger={<Button size="sm">Replace token</Button>}
    >
      {(close) => (
        <Tokens
          guide={guide}
          save={(credentials) => api.PATCH(CHANNEL, { params, body: { credentials } }).then(close)}
        />
      )}
    </Dialog>
  );
}

function Tokens({
  guide,
  save,
}: {
  guide: ChannelGuide;
  save: (credentials: Credentials) => Promise<unknown>;
}): ReactNode {
  return (
    <Form
      onSubmit={(form) =>
        save(Object.fromEntries(guide.fields.map(({ key }) => [key, form.text(key)])) as Credentials)
      }
    >
      {guide.fields.map(({ key, label, hint }) => (
        <Field key={key} label={label} hint={`It is ${hint}. Roost never shows it again.`}>
          <Input name={key} type="password" autoComplete="off" required />
        </Field>
      ))}
      <Submit beside={<CancelButton />}>Test and save</Submit>
    </Form>
  );
}

export function OutsideLink({ href, children }: { href: string; children: ReactNode }): ReactNode {
  return (
    <a href={href} target="_blank" rel="noreferrer" className="inline-flex items-center gap-1 link">
      {children}
      <ExternalLink aria-hidden className="size-3.5" />
    </a>
  );
}
