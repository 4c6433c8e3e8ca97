import { asConnectionError, type ConnectionError, type Stage, STAGES } from '../connection-error.ts';
import type { Ports } from '../ports.ts';
import { Redactor } from '../redactor.ts';
import { isRemote, type RemoteEntry, type ServerEntry } from '../server-entry.ts';
import { connectTimeoutMs, discover, type Listing } from '../session/discover.ts';
import type { ServerInfo } from '../session/handshake.ts';
import type { QuestionOptions } from '../session/questions.ts';
import type { Session } from '../session/session.ts';
import { Catalog, type McpTool } from '../tools/catalog.ts';
import { serverAlias } from '../tools/names.ts';
import { checkRemote } from '../transport/endpoint.ts';
import { readChain } from './certificates.ts';
import { preflight } from './preflight.ts';

export interface DiagnosisStep {
  name: Stage;
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  summary: string;
  details: string[];
  code?: string;
  fix?: string;
}

export interface Diagnosis {
  ok: boolean;
  /** In order, ending at the first failure. A step that does not apply to the transport is left out. */
  steps: DiagnosisStep[];
  /** Those that pass the filter. */
  tools: McpTool[];
  allTools: McpTool[];
  server?: ServerInfo;
  /** The other HTTP transport, if that one works where the entry's does not. */
  worksWith?: 'http' | 'sse';
}

export interface DiagnoseOptions extends Pick<QuestionOptions, 'elicitation'> {
  signal?: AbortSignal;
}

type Report = Omit<DiagnosisStep, 'name' | 'details'> & { details?: string[] };

const PROBE_MS = 5000;
const TRANSPORT_NAMES = { http: 'Streamable HTTP', sse: 'SSE', stdio: 'stdio', 'in-process': 'Built in' };

/** Connects once, reporting each step as it is known, and leaves nothing running. Failures are steps, not rejections. */
export function diagnose(
  name: string,
  entry: ServerEntry,
  ports: Ports,
  onStep?: (step: DiagnosisStep) => void,
  options: DiagnoseOptions = {},
): Promise<Diagnosis> {
  return new Examination(name, entry, ports, onStep, options).run();
}

class Examination {
  private readonly diagnosis: Diagnosis = { ok: false, steps: [], tools: [], allTools: [] };
  private readonly redactor: Redactor;
  private readonly remaining: Stage[];
  private readonly probeMs: number;
  private url: URL | undefined;
  private chain: string[] = [];
  private webPage = false;

  constructor(
    private readonly name: string,
    private readonly entry: ServerEntry,
    private readonly ports: Ports,
    private readonly onStep: ((step: DiagnosisStep) => void) | undefined,
    private readonly options: DiagnoseOptions,
  ) {
    this.redactor = new Redactor(entry);
    this.probeMs = Math.min(PROBE_MS, connectTimeoutMs(entry) / 4);
    const skips: Stage[] = !isRemote(entry)
      ? ['tls', 'preflight', 'sign-in']
      : /^\s*https:/i.test(entry.url)
        ? []
        : ['tls'];
    this.remaining = STAGES.filter((stage) => !skips.includes(stage));
  }

  async run(): Promise<Diagnosis> {
    const { entry, ports, redactor } = this;
    try {
      if (isRemote(entry)) this.url = checkRemote(entry).url;
      this.report('configuration', this.passed('configuration'));
      if (isRemote(entry)) await this.approach(entry, this.url!);
      const { session, ...listing } = await discover(
        { entry, ports, redactor, elicitation: this.options.elicitation },
        this.options.signal,
        (opened) => this.reportHandshake(opened),
      );
      await session.close();
      this.reportTools(listing);
      await ports.toolStore?.save(listing.offer).catch(() => {});
      this.diagnosis.ok = true;
    } catch (error) {
      await this.reportFailure(asConnectionError(error, 'handshake', redactor.redact));
    }
    return this.diagnosis;
  }

  private async approach(entry: RemoteEntry, url: URL): Promise<void> {
    const { ports, redactor, probeMs } = this;
    const [chain, probe] = await Promise.all([
      url.protocol === 'https:' && ports.network
        ? readChain(ports.network, url, entry.tls ?? {}, probeMs)
        : [],
      entry.skipPreflight ? undefined : preflight(entry, ports, redactor, probeMs),
    ]);
    this.chain = chain.map((line) => redactor.excerpt(line));
    if (probe?.failure) throw probe.failure;
    this.webPage = probe?.webPage ?? false;
    if (probe?.answered) this.passUpTo('preflight');
  }

  private report(name: Stage, { details = [], ...report }: Report): void {
    const step = { name, ...report, details };
    this.remaining.splice(0, this.remaining.indexOf(name) + 1);
    this.diagnosis.steps.push(step);
    this.onStep?.(step);
  }

  /** Getting as far as a stage proves the ones before it. */
  private passUpTo(stage: Stage): void {
    for (const earlier of this.remaining.filter((each) => STAGES.indexOf(each) < STAGES.indexOf(stage))) {
      this.report(earlier, this.passed(earlier));
    }
  }

  private passed(stage: Stage): Report {
    const { entry, url, redactor } = this;
    const remote = isRemote(entry) ? entry : undefined;
    const ok = (summary: string): Report => ({ status: 'ok', summary });
    if (stage === 'configuration') {
      const place = url
        ? redactor.address(url)
        : redactor.excerpt(entry.transport === 'stdio' ? entry.command : this.name);
      const details = [
        ...this.unsetVariables(),
        ...(entry.enabled === false
          ? ['It is switched off (enabled: false), so an agent gets none of its tools.']
          : []),
      ];
      return {
        status: details.length > 0 ? 'warning' : 'ok',
        summary: `${TRANSPORT_NAMES[entry.transport]}: ${place}`,
        details,
      };
    }
    if (stage === 'reach') return ok(url ? `Reached ${redactor.redact(url.host)}.` : 'The server started.');
    if (stage === 'tls') {
      if (remote?.tls?.verify !== false) return { ...ok('The certificate is trusted.'), details: this.chain };
      const summary =
        'The certificate is not verified (ssl_verify: false), so anyone on the path can pose as this server.';
      return { status: 'warning', summary, details: this.chain, fix: 'Give its CA bundle instead.' };
    }
    if (stage === 'preflight') {
      if (remote?.skipPreflight) return { status: 'skipped', summary: 'Skipped (skip_preflight).' };
      return ok(
        this.webPage ? 'It shows browsers a web page; carrying on over POST.' : 'It is not a web page.',
      );
    }
    const offered = remote?.oauth ?? this.ports.credentials ?? Object.keys(remote?.headers ?? {})[0];
    return ok(offered ? 'The server did not refuse the request.' : 'No credential was asked for.');
  }

  private unsetVariables(): string[] {
    return (this.entry.unsetVariables ?? []).map(
      (name) => `The variable ${name} is not set, so \${${name}} was left as it is.`,
    );
  }

  private reportHandshake(session: Session): void {
    this.passUpTo('handshake');
    const {
      name = 'An unnamed server',
      version = '',
      protocolVersion,
    } = (this.diagnosis.server = session.server);
    const summary = this.redactor.excerpt(`${`${name} ${version}`.trim()}, protocol ${protocolVersion}.`);
    this.report('handshake', {
      status: 'ok',
      summary,
      details: session.noise().filter((line) => line.startsWith('stdout')),
    });
  }

  private reportTools({ offer, skipped }: Listing): void {
    const { all, exposed, notes } = new Catalog(serverAlias(this.name), offer, this.entry.tools);
    Object.assign(this.diagnosis, { tools: exposed, allTools: all });
    const details = [...skipped, ...notes];
    if (all.length === 0)
      return this.report('tools', { status: 'warning', summary: 'The server offers no tools.', details });
    if (exposed.length === 0) {
      const summary = `The filter hides all of the server's tools (${all.length}).`;
      return this.report('tools', {
        status: 'warning',
        summary,
        details,
        fix: 'Change its tool filter (in a file, tools.include or tools.exclude).',
      });
    }
    const hidden =
      all.length > exposed.length ? `; the filter hides ${all.length - exposed.length} more` : '';
    const summary = `${exposed.length} ${exposed.length === 1 ? 'tool' : 'tools'}${hidden}.`;
    this.report('tools', { status: details.length > 0 ? 'warning' : 'ok', summary, details });
  }

  private async reportFailure(thrown: ConnectionError): Promise<void> {
    const error = await this.refine(thrown);
    const { steps } = this.diagnosis;
    // Some faults of an entry show only when it is used.
    const stage = this.remaining.includes(error.stage) ? error.stage : this.remaining[0]!;
    const unproven = error.code === 'connect_timeout' && this.url && steps.length === 1;
    const name = unproven ? 'reach' : stage;
    // A sign-in can fail before anything is sent, which proves nothing about the steps before it.
    if (error.stage !== 'sign-in' || error.status !== undefined || steps.length > 1) this.passUpTo(name);
    const [summary = '', ...lines] = error.message.split('\n');
    const expected =
      name === 'tls'
        ? [`Expected host name: ${this.redactor.redact(this.url!.hostname)}`, ...this.chain]
        : [];
    const details = [...lines, ...expected, ...this.unsetVariables()];
    this.report(name, { status: 'failed', summary, details, code: error.code, fix: error.fix });
  }

  private async refine(error: ConnectionError): Promise<ConnectionError> {
    const { entry } = this;
    if (!isRemote(entry) || !this.remaining.includes('handshake') || error.status === undefined) return error;
    if (error.stage === 'sign-in') return error;
    const other = entry.transport === 'http' ? 'sse' : 'http';
    if ([400, 404, 405, 406].includes(error.status) && (await this.works({ ...entry, transport: other }))) {
      this.diagnosis.worksWith = other;
      const fix =
        other === 'sse'
          ? 'Set transport: sse, which works.'
          : 'Remove transport: sse; Streamable HTTP works.';
      return error.with({ code: 'wrong_transport', stage: 'handshake', fix });
    }
    if (entry.skipPreflight) return error.with({ stage: 'handshake' });
    if (!this.webPage || error.code === 'web_page') return error;
    const message = `${error.message} That address serves a web page (HTML), not MCP.`;
    return error.with({
      code: 'web_page',
      stage: 'preflight',
      message,
      fix: "Use the server's MCP address, which often ends in /mcp.",
    });
  }

  private async works(entry: RemoteEntry): Promise<boolean> {
    const connectTimeoutSeconds = Math.min(connectTimeoutMs(entry) / 1000, 10);
    const options = {
      entry: { ...entry, connectTimeoutSeconds },
      ports: this.ports,
      redactor: this.redactor,
    };
    const found = await discover(options, this.options.signal).catch(() => undefined);
    await found?.session.close();
    return found !== undefined;
  }
}
