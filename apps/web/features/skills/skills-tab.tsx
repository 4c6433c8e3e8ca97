import { BookOpen, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Skill, SKILL_ORIGINS } from '#contracts/skills';
import {
  Badge,
  Button,
  Confirm,
  EmptyState,
  ErrorNotice,
  List,
  ListRow,
  Loaded,
  Section,
  Switch,
} from '../../components/index.ts';
import { api, toast, useAction, useBotPath, useWorkspaceQuery } from '../../core/index.ts';
import { EditSkill, NewSkill } from './editor.tsx';
import { Library } from './library.tsx';
import { SKILLS } from './routes.ts';

export function SkillsTab(): ReactNode {
  const path = useBotPath();
  const skills = useWorkspaceQuery(['skills', path.botId], () => api.GET(SKILLS, { params: { path } }));
  return (
    <>
      <Section
        title="Skills"
        description="Instructions that the bot reads when a task calls for them. Changes apply from its next message."
        actions={<NewSkill trigger={<Button icon={Plus}>Write a skill</Button>} />}
      >
        <Loaded query={skills}>
          {({ items }) =>
            items.length === 0 ? (
              <EmptyState icon={BookOpen} title="No skills yet">
                Install one below. The bot also writes its own as it learns.
              </EmptyState>
            ) : (
              <List>
                {items.map((skill) => (
                  <SkillRow key={skill.name} {...skill} />
                ))}
              </List>
            )
          }
        </Loaded>
      </Section>
      <Library installed={new Set(skills.data?.items.map(({ name }) => name))} />
    </>
  );
}

function SkillRow({ name, description, origin, changed, enabled }: Skill): ReactNode {
  const params = { path: { ...useBotPath(), skill: name } };
  const set = useAction((on: boolean) => api.PATCH(`${SKILLS}/{skill}`, { params, body: { enabled: on } }));
  const [editing, setEditing] = useState(false);
  const title = (
    <>
      {name}
      <Badge tone={origin === 'bot' ? 'info' : 'neutral'}>{SKILL_ORIGINS[origin]}</Badge>
      {changed && <Badge tone="info">Changed since</Badge>}
    </>
  );
  return (
    <ListRow title={title} description={<p className="line-clamp-2">{description}</p>}>
      <ErrorNotice error={set.error} />
      <Button size="sm" aria-label={`Edit ${name}`} onClick={() => setEditing(true)}>
        Edit
      </Button>
      {editing && <EditSkill name={name} onClose={() => setEditing(false)} />}
      <Confirm
        title={`Share ${name}?`}
        description="Everyone in the workspace can read and install a copy of all its files, as they are now. Check that they hold nothing private."
        action="Share"
        variant="primary"
        trigger={
          <Button size="sm" aria-label={`Share ${name}`}>
            Share
          </Button>
        }
        onConfirm={() =>
          api.POST(`${SKILLS}/{skill}/share`, { params }).then(() => toast.success(`Shared ${name}.`))
        }
      />
      <Confirm
        title={`Remove ${name}?`}
        description="History can undo this."
        action="Remove"
        trigger={
          <Button size="sm" aria-label={`Remove ${name}`}>
            Remove
          </Button>
        }
        onConfirm={() => api.DELETE(`${SKILLS}/{skill}`, { params })}
      />
      <Switch aria-label={`Use ${name}`} checked={enabled} onCheckedChange={set.mutate} />
    </ListRow>
  );
}
