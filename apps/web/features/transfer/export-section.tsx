import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, List, ListRow, Section } from '../../components/index.ts';
import { useBotPath } from '../../core/index.ts';

export function ExportSection(): ReactNode {
  const { workspaceId, botId } = useBotPath();
  return (
    <Section title="Take it with you">
      <List>
        <ListRow
          title="Export for Hermes"
          description="An archive that Hermes runs on your own machine, with placeholders where keys were."
        >
          <Button asChild size="sm">
            <a href={`/api/workspaces/${workspaceId}/bots/${botId}/export`} download>
              <Download />
              Export
            </a>
          </Button>
        </ListRow>
      </List>
    </Section>
  );
}
