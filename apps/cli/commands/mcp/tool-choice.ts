import { isGlob, matchesGlob } from '#mcp-client';
import type { ServerChanges, TestReport } from './target.ts';
import { shortened, type Terminal } from './terminal.ts';

export type Filter = NonNullable<ServerChanges['filter']>;

/** Takes `--include a b` and `--include a,b` alike. */
export function filterFromFlags({ include, exclude }: Filter): Filter | undefined {
  const split = (words: string[]): string[] => words.flatMap((word) => word.split(/\s*,\s*/)).filter(Boolean);
  if (include) return { include: split(include) };
  return exclude && { exclude: split(exclude) };
}

/** The filter that exposes exactly `selected`, keeping the kind and the patterns of `current` where they still fit. */
export function filterFor(selected: string[], offered: string[], current: Filter): Filter {
  const unselected = offered.filter((name) => !selected.includes(name));
  if (unselected.length === 0) return {};
  function revise(patterns: string[], wanted: string[], unwanted: string[]): string[] {
    const kept = patterns.filter((pattern) => !unwanted.some((name) => matchesGlob(pattern, name)));
    const added = wanted.filter((name) => !kept.some((pattern) => matchesGlob(pattern, name)));
    return [...kept, ...added.map((name) => name.replace(/[*?[]/g, '[$&]'))];
  }
  if (current.exclude && !current.include) return { exclude: revise(current.exclude, unselected, selected) };
  return { include: revise(current.include ?? [], selected, unselected) };
}

export async function chooseTools(terminal: Terminal, report: TestReport, current: Filter): Promise<Filter> {
  const tools = report.allTools.filter((tool) => !tool.wrapper);
  if (tools.length === 0) return current;
  const selected = await terminal.checklist(
    'Which tools may the agent use? (a: all or none)',
    tools.map(({ name, description }) => ({
      value: name,
      label: shortened(name, 64),
      hint: shortened(description, 50),
    })),
    tools.filter((tool) => tool.exposed).map((tool) => tool.name),
  );
  return filterFor(
    selected,
    tools.map((tool) => tool.name),
    current,
  );
}

export function futureTools({ include, exclude }: Filter): string {
  if (include?.length === 0)
    return 'No tool is exposed, now or later. Hermes 0.19 reads an empty list as all tools, so switch the server off for it.';
  if (include?.some(isGlob)) return 'Tools that the server adds later will be admitted only if they match.';
  if (include) return 'Tools that the server adds later will stay hidden.';
  return `Tools that the server adds later will be admitted${exclude?.some(isGlob) ? ', unless they match an exclusion' : ''}.`;
}
