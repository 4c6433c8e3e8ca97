import { type ReactNode, useState } from 'react';
import type { SkillContent } from '#contracts/skills';
import {
  CancelButton,
  CodeBlock,
  Confirm,
  Dialog,
  Field,
  Form,
  formatBytes,
  Loaded,
  Submit,
  Textarea,
} from '../../components/index.ts';
import { api, useBotPath, useWorkspaceQuery } from '../../core/index.ts';
import { SKILLS } from './routes.ts';

const TEMPLATE =
  '---\nname: my-skill\ndescription: When the bot should use this.\n---\n\n1. The first step.\n';

function SkillField({ text }: { text: string }): ReactNode {
  return (
    <Field label="SKILL.md" hint="The bot picks a skill by its description.">
      <Textarea
        name="content"
        required
        rows={16}
        spellCheck={false}
        className="font-mono"
        defaultValue={text}
      />
    </Field>
  );
}

export function OtherFiles({ files }: Pick<SkillContent, 'files'>): ReactNode {
  return files.map(({ path, size, text }) => (
    <details key={path} className="text-sm">
      <summary className="cursor-pointer wrap-anywhere">
        {path} <span className="text-muted">{formatBytes(size)}</span>
      </summary>
      {text === null ? (
        <p className="text-muted">It is binary, or too large to show.</p>
      ) : (
        <CodeBlock label={path}>{text}</CodeBlock>
      )}
    </details>
  ));
}

export function NewSkill({ trigger }: { trigger: ReactNode }): ReactNode {
  const params = { path: useBotPath() };
  return (
    <Confirm
      wide
      title="Write a skill"
      action="Save"
      variant="primary"
      trigger={trigger}
      onConfirm={(form) => api.POST(SKILLS, { params, body: { content: form.text('content') } })}
    >
      <SkillField text={TEMPLATE} />
    </Confirm>
  );
}

export function EditSkill({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const path = { ...useBotPath(), skill: name };
  // A key of its own, so that editing never starts from a cached text.
  const [opening] = useState(Math.random);
  const skill = useWorkspaceQuery(['skill', path.botId, name, opening], () =>
    api.GET(`${SKILLS}/{skill}`, { params: { path } }),
  );
  return (
    <Dialog wide title={name} onClose={onClose}>
      <Loaded query={skill}>
        {(content) => <EditForm name={name} content={content} onSaved={onClose} />}
      </Loaded>
    </Dialog>
  );
}

function EditForm(props: { name: string; content: SkillContent; onSaved: () => void }): ReactNode {
  const params = { path: { ...useBotPath(), skill: props.name } };
  // A refetch must not pass for the version that is being edited.
  const [{ content, digest, files }] = useState(props.content);
  return (
    <Form
      onSubmit={(form) =>
        api
          .PUT(`${SKILLS}/{skill}`, { params, body: { content: form.text('content'), digest } })
          .then(props.onSaved)
      }
    >
      <SkillField text={content} />
      <OtherFiles files={files} />
      <Submit beside={<CancelButton />}>Save</Submit>
    </Form>
  );
}
