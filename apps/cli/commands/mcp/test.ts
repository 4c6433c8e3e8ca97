import type { DiagnosisStep } from '#mcp-client';
import type { Context } from './index.ts';
import type { TestReport } from './target.ts';
import { columns, shortened, type Terminal } from './terminal.ts';

const MARKS = {
  ok: ['✓', undefined],
  warning: ['!', 'yellow'],
  failed: ['✗', 'red'],
  skipped: ['-', 'dim'],
} as const;

export function showStep(terminal: Terminal, step: DiagnosisStep): void {
  if (terminal.json) return;
  const [mark, colour] = MARKS[step.status];
  const margin = ' '.repeat(17);
  terminal.say(`${mark} ${step.name.padEnd(15)}${step.summary}`, colour);
  for (const detail of step.details) terminal.say(margin + detail, 'dim');
  if (step.fix) terminal.say(`${margin}Fix: ${step.fix}`, 'bold');
}

export function showProblems(terminal: Terminal, report: TestReport): void {
  for (const step of report.steps) if (!report.ok || step.status === 'warning') showStep(terminal, step);
}

export function reportData({ ok, steps, allTools }: TestReport): Record<string, unknown> {
  const tools = allTools.map(({ name, registeredAs, exposed, withheld, description }) => ({
    name,
    registeredAs: exposed && !withheld ? registeredAs : null,
    withheld,
    description,
  }));
  return { ok, steps, tools };
}

export async function test({ target, terminal, operands: [name = ''] }: Context): Promise<void> {
  const report = await target.test(name, (step) => showStep(terminal, step));
  const rows = report.allTools.map((tool) => [
    `  ${shortened(tool.name, 64)}`,
    tool.exposed && !tool.withheld
      ? shortened(tool.description, 70)
      : `(${tool.withheld ?? 'hidden by the filter'})`,
  ]);
  terminal.report(reportData(report), rows.length > 0 ? `\n${columns(rows)}` : '');
  if (!report.ok) process.exitCode = 1;
}
