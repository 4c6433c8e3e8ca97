import type { ReactNode } from 'react';
import { cn } from './cn.ts';

const EGG = 'M20 2C29 2 36 14 36 23.5 36 32.5 29 38 20 38S4 32.5 4 23.5C4 14 11 2 20 2Z';
const HUES = [185, 25, 80, 140, 235, 295, 350];

/** A bird whose colour comes from the bot's id. Its eyes are shut while the bot sleeps. */
export function BotAvatar({
  bot,
  className,
}: {
  bot: { id: string; awake?: boolean };
  className?: string;
}): ReactNode {
  const hue = HUES[Number.parseInt(bot.id.slice(-4), 16) % HUES.length];
  return (
    <Bird
      body={`oklch(0.83 0.085 ${hue})`}
      eyes="#1d2322"
      asleep={bot.awake === false}
      className={className}
    />
  );
}

export function Logo({ className }: { className?: string }): ReactNode {
  return <Bird body="#12756f" eyes="#fff" className={className} />;
}

function Bird(props: { body: string; eyes: string; asleep?: boolean; className?: string }): ReactNode {
  return (
    <svg viewBox="0 0 40 40" aria-hidden className={cn('size-8 shrink-0', props.className)}>
      <path d={EGG} fill={props.body} />
      <path
        d={props.asleep ? 'M11.5 20q2.5 2.6 5 0M23.5 20q2.5 2.6 5 0' : 'M14 19.5v.800M26 19.5v.800'}
        fill="none"
        stroke={props.eyes}
        strokeWidth={props.asleep ? 1.6 : 4}
        strokeLinecap="round"
      />
      <path
        d="M17.5 24.5h5L20 28z"
        fill="#f09a36"
        stroke="#f09a36"
        strokeWidth="1.5"
        strokeLinejoin="round"
      />
    </svg>
  );
}

export function PersonAvatar({ name, className }: { name: string; className?: string }): ReactNode {
  const shape =
    'grid size-8 shrink-0 place-items-center rounded-full bg-accent-soft text-[0.8125rem] font-semibold text-accent uppercase';
  return (
    <span aria-hidden className={cn(shape, className)}>
      {Array.from(name)[0]}
    </span>
  );
}
