export interface Target {
  /** What is held against the limit. */
  of: 'ours' | 'ours/peer' | 'peer/ours';
  bound: 'at least' | 'at most';
  limit: number;
}

export interface Figure {
  work: string;
  unit: string;
  ours: number;
  peer?: { name: string; value: number };
  target?: Target;
  /** Its course from start to end, which the plot draws as a line. */
  course?: number[];
}

export const timesLess = (limit: number): Target => ({ of: 'peer/ours', bound: 'at least', limit });
export const timesMore = (limit: number): Target => ({ of: 'ours/peer', bound: 'at least', limit });
export const within = (limit: number): Target => ({ of: 'ours/peer', bound: 'at most', limit });
export const atMost = (limit: number): Target => ({ of: 'ours', bound: 'at most', limit });
export const atLeast = (limit: number): Target => ({ of: 'ours', bound: 'at least', limit });

export function amount(value: number, unit = ''): string {
  return `${value.toLocaleString('en', { maximumSignificantDigits: 3 })} ${unit}`.trim();
}

function scoreOf({ ours, peer, target }: Figure): number {
  if (!peer || target?.of === 'ours') return ours;
  return target?.of === 'peer/ours' ? peer.value / ours : ours / peer.value;
}

export function isMissed(figure: Figure): boolean {
  const { target } = figure;
  if (!target) return false;
  return !(target.bound === 'at least' ? scoreOf(figure) >= target.limit : scoreOf(figure) <= target.limit);
}

function cellsOf(figure: Figure): string[] {
  const { work, unit, ours, peer, target } = figure;
  const scale = { ours: unit, 'ours/peer': '×', 'peer/ours': '× less' }[target?.of ?? 'ours/peer'];
  return [
    work,
    amount(ours, unit),
    peer ? `${peer.name}: ${amount(peer.value, unit)}` : '',
    peer && target?.of !== 'ours' ? amount(scoreOf(figure), scale) : '',
    target
      ? `${target.bound} ${amount(target.limit, scale)}: ${isMissed(figure) ? '**missed**' : 'met'}`
      : '',
  ];
}

export function markdownTable(figures: Figure[]): string {
  const heading = ['Work', 'Roost', 'Beside', 'Ratio', 'Target'];
  const rows = [heading, heading.map(() => '---'), ...figures.map(cellsOf)];
  return rows.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
