import type { CallToolResult } from '@modelcontextprotocol/client';
import { LRUCache } from 'lru-cache';
import { Activity } from '#activity';
import { requireUnpaused } from '#approvals';
import {
  type ServerNetworkGate,
  serverNetworkGates,
  type ToolCall,
  type ToolGate,
  toolGates,
} from '#connections';
import type { NetworkRules } from '#contracts/network-rules';
import { TenantDb } from '#db';
import { forbidden, invalid, type RoostError } from '#errors';
import { type Caller, type NetworkGate, networkGates } from '#helper';
import type { HeldBot } from '#leases';
import { canonicalHost, isPrivateLiteral, portOf, privateAddress, type Tunnel } from '#net';
import { Extends } from '#platform';
import { type Sweep, sweeps } from '#queue';
import { HostRequests } from './host-requests.ts';
import { addressesIn, isHostName, isListed, withoutFragment } from './hosts.ts';
import { PackageHosts } from './package-hosts.ts';
import { loadRules } from './stored-rules.ts';

const MAX_VOUCHED_ADDRESSES = 2000;
const MAX_MESSAGES_SEARCHED = 20;

type IsAllowed = (rules: NetworkRules) => Promise<boolean>;

interface OpenTunnels {
  hosts: Map<Tunnel, IsAllowed>;
  checkedAgainst?: NetworkRules;
}

/** A bot's network rules, for its proxy, its browser and its web tools alike. Every refusal comes before DNS. */
@Extends(networkGates)
@Extends(serverNetworkGates)
@Extends(toolGates)
@Extends(sweeps)
export class NetworkAccess implements NetworkGate, ServerNetworkGate, ToolGate, Sweep {
  readonly everyMs = 1000;
  private readonly tunnels = new Map<HeldBot, OpenTunnels>();
  /** Addresses that the bot cannot have composed, and that so carry nothing out. */
  private readonly vouched = new WeakMap<HeldBot, LRUCache<string, true>>();

  constructor(
    private readonly db: TenantDb,
    private readonly requests: HostRequests,
    private readonly packageHosts: PackageHosts,
    private readonly activity: Activity,
  ) {}

  async check(caller: Caller, host: string, port: number, tunnel: Tunnel): Promise<void> {
    await this.admit(caller, host, port, () => Promise.resolve(false));
    if (!tunnel.closed.aborted) this.track(caller.bot, tunnel, (rules) => this.allows(rules, host));
  }

  /**
   * For a server that has the bot's working folder, where the bot could leave it data or code. It has no run in
   * which to ask, so a new host is refused and logged. It must still be able to install itself.
   */
  async checkServer(bot: HeldBot, host: string, tunnel: Tunnel): Promise<void> {
    const isAllowed: IsAllowed = async (rules) =>
      (await this.allows(rules, host)) || this.packageHosts.includes(host);
    if (!(await isAllowed(await bot.cached(loadRules)))) {
      const { workspaceId, botId } = bot;
      const detail = 'Asked for by a server that has the working folder. List the host to allow it.';
      this.activity.note({ workspaceId, botId, kind: 'host', name: host, outcome: 'refused', detail });
      throw refusal(host);
    }
    if (!tunnel.closed.aborted) this.track(bot, tunnel, isAllowed);
  }

  /** For a plain GET that Roost makes for the bot. Call it for each redirect too, with the address that it came from. */
  async checkAddress(caller: Caller, address: URL | string, redirectedFrom?: URL | string): Promise<void> {
    const url = URL.parse(String(address));
    if (!url) throw invalid('invalid_url', 'That is not a web address.', 'Write it in full, with https://.');
    const from = redirectedFrom && URL.parse(String(redirectedFrom));
    await this.admit(caller, canonicalHost(url.hostname), portOf(url), async () => {
      if (!(await this.isVouched(caller, url)) && !(from && (await this.isVouched(caller, from))))
        return false;
      this.vouchedFor(caller.bot).set(withoutFragment(url), true);
      return true;
    });
  }

  async checkSearch({ bot }: Caller): Promise<void> {
    await requireUnpaused(bot);
    const { mode } = await bot.cached(loadRules);
    if (mode === 'listed' || mode === 'none') throw refusal('searching');
  }

  /** They count until the bot sleeps. */
  noteSearchResults({ bot }: Caller, addresses: string[]): void {
    for (const url of addresses.map((address) => URL.parse(address))) {
      if (url) this.vouchedFor(bot).set(withoutFragment(url), true);
    }
  }

  /** A tunnel that was opened while the internet was open must be gone before a credential is used. */
  async around({ caller }: ToolCall, next: () => Promise<CallToolResult>): Promise<CallToolResult> {
    await this.cutForbidden(caller.bot);
    return next();
  }

  async sweep(): Promise<void> {
    // A lost lease ends the sandboxes, and with them their tunnels.
    await Promise.allSettled([...this.tunnels.keys()].map((bot) => this.cutForbidden(bot)));
  }

  private async admit(
    caller: Caller,
    host: string,
    port: number,
    isVouched: () => Promise<boolean>,
  ): Promise<void> {
    const { bot, conversationId } = caller;
    let outcome = 'refused';
    try {
      await requireUnpaused(bot);
      if (isPrivateLiteral(host)) throw privateAddress(host, port);
      const rules = await bot.cached(loadRules);
      if (!(await this.allows(rules, host))) {
        if (rules.mode !== 'guarded' || !isHostName(host)) throw refusal(host);
        if (!(await isVouched())) await this.ask(caller, host);
      }
      outcome = 'allowed';
    } finally {
      const { workspaceId, botId } = bot;
      const name = port === 80 || port === 443 ? host : `${host} port ${port}`;
      this.activity.note({
        workspaceId,
        botId,
        conversationId,
        runId: caller.latestRun?.id,
        kind: 'host',
        name,
        outcome,
      });
    }
  }

  private async ask(caller: Caller, host: string): Promise<void> {
    const isPending = await this.requests.ask(caller, host);
    if (await this.allows(await caller.bot.cached(loadRules), host)) return;
    if (!isPending) throw refusal(host);
    caller.run?.markWaiting();
    throw forbidden(
      'host_pending',
      `${host} is a new host, and waits for the owner's approval.`,
      'Say so and end your turn. Roost will send you the answer.',
    );
  }

  private async allows({ mode, hosts, hadCredential }: NetworkRules, host: string): Promise<boolean> {
    if (mode === 'open' || mode === 'none') return mode === 'open';
    if (isListed(hosts, host)) return true;
    return mode === 'guarded' && (!hadCredential || (await this.packageHosts.includes(host)));
  }

  private async isVouched({ bot, conversationId }: Caller, url: URL): Promise<boolean> {
    const address = withoutFragment(url);
    if (this.vouchedFor(bot).has(address)) return true;
    if (!conversationId) return false;
    const typed = await this.db.run(
      bot.workspaceId,
      (tx) => tx.$queryRaw<{ text: string }[]>`
        SELECT r.text FROM runs r JOIN bots b ON b.id = r.bot_id AND b.owner_id = r.author_id
        WHERE r.conversation_id = ${conversationId}::uuid AND strpos(lower(r.text), ${url.hostname}) > 0
        ORDER BY r.seq DESC LIMIT ${MAX_MESSAGES_SEARCHED}`,
    );
    return typed.some(({ text }) => addressesIn(text).includes(address));
  }

  private vouchedFor(bot: HeldBot): LRUCache<string, true> {
    const addresses = this.vouched.get(bot) ?? new LRUCache<string, true>({ max: MAX_VOUCHED_ADDRESSES });
    this.vouched.set(bot, addresses);
    return addresses;
  }

  private track(bot: HeldBot, tunnel: Tunnel, isAllowed: IsAllowed): void {
    const open = this.tunnels.get(bot) ?? { hosts: new Map<Tunnel, IsAllowed>() };
    this.tunnels.set(bot, { hosts: open.hosts.set(tunnel, isAllowed) });
    tunnel.closed.addEventListener('abort', () => {
      open.hosts.delete(tunnel);
      if (open.hosts.size === 0) this.tunnels.delete(bot);
    });
  }

  private async cutForbidden(bot: HeldBot): Promise<void> {
    const rules = await bot.cached(loadRules);
    const open = this.tunnels.get(bot);
    if (!open || open.checkedAgainst === rules) return;
    for (const [tunnel, isAllowed] of open.hosts) if (!(await isAllowed(rules))) tunnel.cut();
    open.checkedAgainst = rules;
  }
}

function refusal(what: string): RoostError {
  return forbidden(
    'host_refused',
    `This bot's network rules do not allow ${what.slice(0, 300)}.`,
    'Its owner can change them in its settings.',
  );
}
