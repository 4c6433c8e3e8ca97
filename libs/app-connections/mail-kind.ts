import { z } from 'zod';
import { type ImapApp, imapApp, MailSettings } from '#apps';
import { connectionKinds, type KindContext } from '#connections';
import { Extends } from '#platform';
import { AppKind } from './app-kind.ts';

const MailLogin = MailSettings.extend({ password: z.string().min(1).max(1000) });
export type MailLogin = z.infer<typeof MailLogin>;

@Extends(connectionKinds)
export class MailKind extends AppKind<MailLogin> {
  readonly name = 'mail';
  readonly settings = MailLogin;

  describe({ imap, smtp, password }: MailLogin): { address: string; secrets: string[] } {
    // Both, because the operator's allow-list reads them here.
    return { address: `${imap.host}:${imap.port}, ${smtp.host}:${smtp.port}`, secrets: [password] };
  }

  open({ settings, guard }: KindContext<MailLogin>): ImapApp {
    return imapApp({ ...settings, password: () => Promise.resolve(settings.password) }, guard);
  }

  override withKey(settings: MailLogin, password: string): MailLogin {
    return { ...settings, password };
  }

  async verify(context: KindContext<MailLogin>): Promise<{ account: string }> {
    await this.open(context).check();
    return { account: context.settings.address };
  }
}
