import { amount, type Figure, isMissed } from './figure.ts';

const WIDTH = 760;
const LONGEST_BAR = 420;
const LINE = 16;
const COURSE_HEIGHT = 6 * LINE;
const MARGIN = 16;
const COLOURS = { ours: '#2f6f4f', missed: '#b4532a', peer: '#a8a8a8' };

function label(x: number, y: number, text: string, weight = 'normal'): string {
  const escaped = text.replaceAll('`', '').replace(/[<&]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return `<text x="${x}" y="${y + 11}" font-weight="${weight}">${escaped}</text>`;
}

function bar(y: number, share: number, colour: string, text: string): string {
  const width = Math.max(1, Math.round(share * LONGEST_BAR));
  const shape = `<rect x="${MARGIN}" y="${y + 1}" width="${width}" height="${LINE - 4}" fill="${colour}"/>`;
  return shape + label(MARGIN + width + 6, y, text);
}

/** From zero, so that flat looks flat. */
function line(y: number, values: number[], unit: string): string {
  const most = Math.max(...values);
  const points = values.map((value, index) => {
    const x = MARGIN + (LONGEST_BAR * index) / Math.max(values.length - 1, 1);
    return `${x.toFixed(1)},${(y + COURSE_HEIGHT * (1 - value / most)).toFixed(1)}`;
  });
  const right = MARGIN + LONGEST_BAR + 6;
  return [
    `<path d="M${MARGIN} ${y}v${COURSE_HEIGHT}h${LONGEST_BAR}" fill="none" stroke="${COLOURS.peer}"/>`,
    `<polyline points="${points.join(' ')}" fill="none" stroke="${COLOURS.ours}"/>`,
    label(right, y - 6, `${amount(most, unit)} at most`),
    label(right, y + COURSE_HEIGHT - 6, `${amount(0, unit)}, from start to end`),
  ].join('');
}

/** A pair of bars for each figure that has something beside it, each pair on a scale of its own. */
export function plot(figures: Figure[]): string {
  const shapes: string[] = [];
  let y = MARGIN;
  for (const figure of figures) {
    const { work, unit, ours, peer } = figure;
    if (!peer) continue;
    const most = Math.max(ours, peer.value) || 1;
    const [colour, note] = isMissed(figure) ? [COLOURS.missed, ' (target missed)'] : [COLOURS.ours, ''];
    shapes.push(
      label(MARGIN, y, work, 'bold'),
      bar(y + LINE, ours / most, colour, `Roost: ${amount(ours, unit)}${note}`),
      bar(y + 2 * LINE, peer.value / most, COLOURS.peer, `${peer.name}: ${amount(peer.value, unit)}`),
    );
    y += 3.5 * LINE;
    if (!figure.course) continue;
    shapes.push(line(y, figure.course, unit));
    y += COURSE_HEIGHT + LINE;
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${y}" font-family="sans-serif" font-size="12">`,
    `<rect width="${WIDTH}" height="${y}" fill="#fff"/>`,
    ...shapes,
    '</svg>\n',
  ].join('\n');
}
