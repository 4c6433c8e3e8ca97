import { getCACertificates } from 'node:tls';
import { Injectable, Module } from '@nestjs/common';
import type { Transporter } from 'nodemailer';
import { z } from 'zod';
import { unavailable } from '#errors';
import { readExtraCa, Settings } from '#platform';

export interface Mail {
  /** One address. */
  to: string;
  subject: string;
  text: string;
}

const Smtp = z
  .object({
    ROOST_SMTP_URL: z.url({ protocol: /^smtps?$/ }).optional(),
    ROOST_MAIL_FROM: z.string().includes('@').optional(),
  })
  .refine((smtp) => !smtp.ROOST_SMTP_URL || smtp.ROOST_MAIL_FROM, {
    path: ['ROOST_MAIL_FROM'],
    message: 'is needed when ROOST_SMTP_URL is set',
  });

const TIME_LIMITS = { connectionTimeout: 10_000, greetingTimeout: 10_000, socketTimeout: 20_000 };

/** Plain-text mail through the operator's own server, whose address no customer can steer. */
@Injectable()
export class Mailer {
  private readonly smtp: z.infer<typeof Smtp>;
  private readonly extraCa: string | undefined;
  private transport: Transporter | undefined;

  constructor(settings: Settings) {
    this.smtp = settings.read(Smtp);
    this.extraCa = readExtraCa(settings);
  }

  get available(): boolean {
    return this.smtp.ROOST_SMTP_URL !== undefined;
  }

  async send({ to, subject, text }: Mail): Promise<void> {
    const { ROOST_SMTP_URL: url, ROOST_MAIL_FROM: from } = this.smtp;
    if (!url) {
      throw unavailable(
        'mail_unavailable',
        'Roost sends no mail here.',
        'The operator can set ROOST_SMTP_URL.',
      );
    }
    const tls = this.extraCa ? { ca: [...getCACertificates(), this.extraCa] } : {};
    this.transport ??= (await import('nodemailer')).createTransport({ url, tls, ...TIME_LIMITS });
    try {
      await this.transport.sendMail({ from, to: { name: '', address: to }, subject, text });
    } catch (error) {
      const fix = "Check the address. If it is right, the operator can find the cause in Roost's log.";
      throw unavailable('mail_failed', 'The mail server did not take the message.', fix, error);
    }
  }
}

@Module({ providers: [Mailer], exports: [Mailer] })
export class MailerModule {}
