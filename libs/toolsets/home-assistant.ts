import { checkHomeAssistant, ERROR_CODE_KEY, homeAssistantApp } from '#apps';
import {
  type ConnectionInfo,
  type ConnectionKind,
  connectionKinds,
  type KindContext,
  type ToolGate,
  toolGates,
} from '#connections';
import { HomeAssistantSettings } from '#contracts/toolsets';
import type { Tx } from '#db';
import { HOME_ASSISTANT_TOOLS } from '#hermes';
import { Extends } from '#platform';
import { switchedOff } from './switches.ts';

export const HOME_ASSISTANT = 'home-assistant';

/** The alias of the connection that answers the bot's `ha_*` tools. Any further ones are ordinary connections. */
export async function homeAssistantOf(tx: Tx, botId: string): Promise<string | undefined> {
  const grant = await tx.connectionGrant.findFirst({
    where: { botId, enabled: true, connection: { enabled: true, kind: HOME_ASSISTANT } },
    orderBy: { alias: 'asc' },
  });
  return grant?.alias;
}

@Extends(connectionKinds)
export class HomeAssistantKind implements ConnectionKind<HomeAssistantSettings> {
  readonly name = HOME_ASSISTANT;
  readonly settings = HomeAssistantSettings;

  describe({ url, token }: HomeAssistantSettings): { address: string; secrets: string[] } {
    return { address: url, secrets: [token] };
  }

  serve({ settings, guard }: KindContext<HomeAssistantSettings>): ReturnType<ConnectionKind['serve']> {
    return homeAssistantApp(settings, guard).createServer();
  }

  verify({ settings, guard }: KindContext<HomeAssistantSettings>): Promise<void> {
    return checkHomeAssistant(settings, guard);
  }

  readonly errorCodeOf: ConnectionKind['errorCodeOf'] = (result) =>
    result._meta?.[ERROR_CODE_KEY] as string | undefined;
}

@Extends(toolGates)
export class HomeAssistantSwitch implements ToolGate {
  async hides(tx: Tx, botId: string, { kind }: ConnectionInfo): Promise<string[]> {
    const isOff = kind === HOME_ASSISTANT && (await switchedOff(tx, { botId })).has('home-assistant');
    return isOff ? HOME_ASSISTANT_TOOLS : [];
  }
}
