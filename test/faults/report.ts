export interface Round {
  faults: string;
  /** Until the services that are started again were back. Workers and APIs stay away. */
  outageSeconds: number;
  /** From then until every bot had answered a new message. */
  recoverySeconds: number;
  load: number;
}

/** In Markdown, with a row for each fault or combination and a figure for each time that it struck. */
export function recoveryTable(rounds: Round[]) {
  const rows = [...Map.groupBy(rounds, ({ faults }) => faults)].map(([faults, same]) => {
    const all = (key: Exclude<keyof Round, 'faults'>) =>
      same.map((round) => round[key].toFixed(1)).join(', ');
    return `| ${faults} | ${all('outageSeconds')} | ${all('recoverySeconds')} | ${all('load')} |`;
  });
  const head = '| Faults | Outage (s) | Then, until every bot had answered (s) | Load average |';
  return [head, '| --- | --- | --- | --- |', ...rows].join('\n');
}
