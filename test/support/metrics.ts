/** A process's metrics, by series as Prometheus writes them: `name` or `name{label="value"}`. */
export async function scrape(origin: string) {
  const text = await (await fetch(`${origin}/metrics`)).text();
  const samples = [...text.matchAll(/^([a-z]\S*) (\S+)$/gm)].map(([, series, value]) => [
    series,
    Number(value),
  ]);
  return { text, values: Object.fromEntries(samples) as Record<string, number> };
}
