import { type ReactNode, useState } from 'react';
import { type Approval, type Decision, rememberedScope } from '#contracts/approvals';
import { fieldsOf, type FormField } from '#contracts/elicitation';
import {
  Button,
  Checkbox,
  Confirm,
  ErrorNotice,
  Field,
  Form,
  type FormValues,
  Input,
  Select,
  Submit,
  Textarea,
} from '../../components/index.ts';
import { api, useAction, useWorkspace } from '../../core/index.ts';
import { APPROVALS } from './queries.ts';

export function Answer({ approval }: { approval: Approval }): ReactNode {
  const { subject } = approval;
  const params = { path: { workspaceId: useWorkspace().id, approvalId: approval.id } };
  const send = (body: Decision): Promise<unknown> =>
    api.PUT(`${APPROVALS}/{approvalId}/decision`, { params, body });
  const decide = useAction(send);
  const [reason, setReason] = useState('');
  const answerButton = (label: string, decision: Decision, variant?: 'primary'): ReactNode => (
    <Button key={label} variant={variant} busy={decide.isPending} onClick={() => decide.mutate(decision)}>
      {label}
    </Button>
  );
  const decline = answerButton('Decline', { verdict: 'deny' });

  if (subject.kind === 'question') {
    return (
      <Form onSubmit={(values) => send({ verdict: 'allow', note: values.text('answer') })}>
        <div className="flex flex-wrap gap-2 empty:hidden">
          {subject.choices.map((note) => answerButton(note, { verdict: 'allow', note }))}
        </div>
        <Field label="Your answer">
          <Textarea name="answer" required rows={2} maxLength={4000} />
        </Field>
        <ErrorNotice error={decide.error} />
        <Submit beside={decline}>Answer</Submit>
      </Form>
    );
  }
  if (subject.kind === 'elicitation') {
    const fields = subject.schema ? fieldsOf(subject.schema) : [];
    return (
      <Form onSubmit={(values) => send({ verdict: 'allow', form: formOf(fields, values) })}>
        {subject.url && (
          <a href={subject.url} target="_blank" rel="noreferrer" className="link w-fit">
            Open {new URL(subject.url).host}
          </a>
        )}
        {fields.map((field) => (
          <Control key={field.name} field={field} />
        ))}
        <ErrorNotice error={decide.error} />
        <Submit beside={decline}>{subject.url ? 'Done' : `Send to ${subject.connection.name}`}</Submit>
      </Form>
    );
  }
  const isLasting = subject.kind === 'hosts' || subject.kind === 'schedule';
  return (
    <>
      <ErrorNotice error={decide.error} />
      <div className="flex flex-wrap items-center gap-2">
        {answerButton(isLasting ? 'Allow' : 'Allow once', { verdict: 'allow' }, 'primary')}
        {subject.kind === 'tool' && (
          <Confirm
            title="Allow and remember?"
            description={rememberedScope(approval.bot.name, subject)}
            action="Allow and remember"
            variant="primary"
            onConfirm={() => send({ verdict: 'allow', remember: true })}
            trigger={<Button>Always allow</Button>}
          />
        )}
        {answerButton('Deny', { verdict: 'deny', note: reason })}
        <Input
          aria-label="Reason for denying"
          placeholder="Reason, if you deny it"
          maxLength={4000}
          className="w-auto grow basis-40"
          value={reason}
          onChange={(event) => setReason(event.target.value)}
        />
      </div>
    </>
  );
}

function Control({
  field: { name, label, description, type, required, initial, choices },
}: {
  field: FormField;
}): ReactNode {
  if (type === 'boolean')
    return <Checkbox name={name} label={label} hint={description} defaultChecked={initial === true} />;
  const text = typeof initial === 'string' || typeof initial === 'number' ? String(initial) : '';
  return (
    <Field label={label} hint={description}>
      {choices ? (
        <Select
          name={name}
          required={required}
          multiple={type === 'array'}
          defaultValue={type === 'array' ? [] : text}
        >
          {type !== 'array' && <option value="">Choose</option>}
          {choices.map((choice) => (
            <option key={choice.value} value={choice.value}>
              {choice.label}
            </option>
          ))}
        </Select>
      ) : (
        <Input
          name={name}
          required={required}
          defaultValue={text}
          type={type === 'number' || type === 'integer' ? 'number' : 'text'}
          step={type === 'number' ? 'any' : 1}
        />
      )}
    </Field>
  );
}

function formOf(fields: FormField[], values: FormValues): Decision['form'] {
  const given = fields.filter(({ name, type }) => type === 'boolean' || values.text(name) !== '');
  return Object.fromEntries(
    given.map(({ name, type }) => {
      const text = values.text(name);
      return [
        name,
        {
          string: text,
          array: values.all(name),
          boolean: text !== '',
          number: Number(text),
          integer: Number(text),
        }[type],
      ];
    }),
  );
}
