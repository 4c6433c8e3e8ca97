import { Link, Upload } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type LibrarySkill, SKILL_ORIGINS, type SkillContent, type SkillReference } from '#contracts/skills';
import {
  Badge,
  Button,
  CancelButton,
  capitalised,
  Checkbox,
  Confirm,
  Dialog,
  ErrorNotice,
  Field,
  FileInput,
  Form,
  Gradually,
  Input,
  List,
  ListRow,
  Loaded,
  SearchInput,
  Section,
  Submit,
  Textarea,
} from '../../components/index.ts';
import {
  api,
  dataOf,
  fileBody,
  toast,
  useAction,
  useBotPath,
  useDebounced,
  useWorkspace,
  useWorkspaceQuery,
} from '../../core/index.ts';
import { OtherFiles } from './editor.tsx';
import { LIBRARY, SKILLS } from './routes.ts';

const PAGE = 20;

interface Reading {
  from: SkillReference;
  skill: SkillContent;
}

export function Library({ installed }: { installed: Set<string> }): ReactNode {
  const params = { path: { workspaceId: useWorkspace().id } };
  const [typed, setTyped] = useState('');
  const [reading, setReading] = useState<Reading>();
  const search = useDebounced(typed);
  const found = useWorkspaceQuery(['skill-library', search], () =>
    api.GET(LIBRARY, { params: { ...params, query: { search } } }),
  );
  const read = async (from: SkillReference): Promise<void> =>
    setReading({ from, skill: await dataOf(api.POST(`${LIBRARY}/preview`, { params, body: from })) });
  const actions = (
    <>
      <Confirm
        title="Install from an address"
        action="Read it first"
        variant="primary"
        trigger={<Button icon={Link}>From an address</Button>}
        onConfirm={(form) => read({ url: form.text('url') })}
      >
        <Field label="Address" hint="Of a SKILL.md, an archive, or a skill's folder on GitHub.">
          <Input name="url" type="url" required />
        </Field>
      </Confirm>
      <UploadSkill />
    </>
  );
  return (
    <Section
      title="Library"
      description="Hermes's own skills, and those shared in this workspace."
      actions={actions}
    >
      <SearchInput
        label="Search skills"
        value={typed}
        maxLength={200}
        onChange={(event) => setTyped(event.target.value)}
      />
      <Loaded query={found}>
        {({ items }) =>
          items.length === 0 ? (
            <p className="text-muted">No skill matches.</p>
          ) : (
            <Gradually items={items} step={PAGE}>
              {(shown) => (
                <List>
                  {shown.map((skill) => (
                    <LibraryRow
                      key={`${skill.source}/${skill.name}`}
                      skill={skill}
                      isInstalled={installed.has(skill.name)}
                      read={read}
                    />
                  ))}
                </List>
              )}
            </Gradually>
          )
        }
      </Loaded>
      {reading && (
        <Preview
          {...reading}
          replace={installed.has(reading.skill.name)}
          onClose={() => setReading(undefined)}
        />
      )}
    </Section>
  );
}

function LibraryRow(props: {
  skill: LibrarySkill;
  isInstalled: boolean;
  read: (from: SkillReference) => Promise<void>;
}): ReactNode {
  const { name, description, source, category, sharedBy, canUnshare } = props.skill;
  const params = { path: { workspaceId: useWorkspace().id, skill: name } };
  const read = useAction(() => props.read({ source, name }));
  const title = (
    <>
      {name}
      <Badge>
        {sharedBy
          ? `Shared by ${sharedBy}`
          : capitalised(category.replaceAll('-', ' ')) || SKILL_ORIGINS[source]}
      </Badge>
      {props.isInstalled && <Badge tone="ok">Installed</Badge>}
    </>
  );
  return (
    <ListRow title={title} description={<p className="line-clamp-2">{description}</p>}>
      <ErrorNotice error={read.error} />
      {canUnshare && (
        <Confirm
          title={`Withdraw ${name}?`}
          description="Bots that installed it keep their copy."
          action="Withdraw"
          trigger={
            <Button size="sm" aria-label={`Withdraw ${name}`}>
              Withdraw
            </Button>
          }
          onConfirm={() => api.DELETE(`${LIBRARY}/shared/{skill}`, { params })}
        />
      )}
      <Button size="sm" aria-label={`Read ${name}`} busy={read.isPending} onClick={() => read.mutate()}>
        Read
      </Button>
    </ListRow>
  );
}

/** As plain text: Markdown would hide comments, which the bot reads too. */
function Preview({
  from,
  skill,
  replace,
  onClose,
}: Reading & { replace: boolean; onClose: () => void }): ReactNode {
  const params = { path: useBotPath() };
  const install = async (): Promise<void> => {
    await api.POST(`${SKILLS}/install`, { params, body: { from, digest: skill.digest, replace } });
    toast.success(`Installed ${skill.name}.`);
    onClose();
  };
  return (
    <Dialog
      wide
      title={skill.name}
      description="The bot will follow these instructions, and may run these files."
      onClose={onClose}
    >
      <Form onSubmit={install}>
        <Field label="SKILL.md">
          <Textarea readOnly rows={16} className="font-mono" value={skill.content} />
        </Field>
        <OtherFiles files={skill.files} />
        <Submit beside={<CancelButton />}>{replace ? 'Replace the installed one' : 'Install'}</Submit>
      </Form>
    </Dialog>
  );
}

function UploadSkill(): ReactNode {
  const path = useBotPath();
  const [file, setFile] = useState<File>();
  return (
    <Confirm
      title="Upload a skill"
      action="Install"
      variant="primary"
      trigger={<Button icon={Upload}>Upload</Button>}
      onConfirm={(form) =>
        api.POST(`${SKILLS}/upload`, {
          params: { path, query: { replace: form.text('replace') ? 'true' : 'false' } },
          ...fileBody(file ?? new Blob()),
        })
      }
    >
      <Field label="File" hint="A SKILL.md, or a ZIP or .tar.gz of the skill's folder.">
        <FileInput required onPick={setFile} />{' '}
      </Field>
      <Checkbox name="replace" label="Replace a skill of the same name" />
    </Confirm>
  );
}
