import { type ReactNode, useSyncExternalStore } from 'react';

const MINUTE = 60_000;
const UNITS: [Intl.RelativeTimeFormatUnit, number][] = [
  ['year', 365 * 1440 * MINUTE],
  ['month', 30 * 1440 * MINUTE],
  ['day', 1440 * MINUTE],
  ['hour', 60 * MINUTE],
  ['minute', MINUTE],
];
const relative = new Intl.RelativeTimeFormat('en');
const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

function everyMinute(tick: () => void): () => void {
  const timer = setInterval(tick, MINUTE);
  return () => clearInterval(timer);
}

function distanceTo(time: string): string {
  const ahead = Date.parse(time) - Date.now();
  const unit = UNITS.find(([, length]) => Math.abs(ahead) >= length);
  if (unit) return relative.format(Math.round(ahead / unit[1]), unit[0]);
  return ahead > 5000 ? 'in under a minute' : 'just now';
}

/** "5 minutes ago" or "in 2 days", kept current, with the exact time on hover. */
export function RelativeTime({ time }: { time: string }): ReactNode {
  return (
    <time dateTime={time} title={formatDateTime(time)}>
      {useSyncExternalStore(everyMinute, () => distanceTo(time))}
    </time>
  );
}

export function capitalised(text: string): string {
  return text.replace(/^./u, (first) => first.toUpperCase());
}

export function formatDateTime(time: string): string {
  return absolute.format(new Date(time));
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${units[power]}`;
}
