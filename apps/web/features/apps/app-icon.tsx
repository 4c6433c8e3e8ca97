import { Braces, Drama, FolderOpen, Mail } from 'lucide-react';
import type { ReactNode } from 'react';
import { cn } from '../../components/index.ts';
import { BRANDS } from './brands.ts';

const SYMBOLS = new Map([
  ['mail', Mail],
  ['web-api', Braces],
  ['filesystem', FolderOpen],
  ['playwright', Drama],
]);

/** Brand marks go by id, so an unreviewed entry cannot get one by its title. Nothing is fetched. */
export function AppIcon({
  id,
  title,
  className,
}: {
  id: string;
  title: string;
  className?: string;
}): ReactNode {
  const shape = cn('grid size-10 shrink-0 place-items-center rounded-xl', className);
  const brand = BRANDS.get(id);
  if (brand) {
    return (
      <span aria-hidden className={cn(shape, 'border bg-white')}>
        <svg viewBox="0 0 24 24" className="size-[55%]" fill={`#${brand.hex}`}>
          <path d={brand.path} />
        </svg>
      </span>
    );
  }
  const Symbol = SYMBOLS.get(id);
  const hue = Array.from(id).reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 0);
  return (
    <span
      aria-hidden
      className={cn(shape, 'text-base font-semibold uppercase')}
      style={{ background: `oklch(0.92 0.045 ${hue})`, color: `oklch(0.38 0.09 ${hue})` }}
    >
      {Symbol ? <Symbol className="size-5" /> : Array.from(title)[0]}
    </span>
  );
}
