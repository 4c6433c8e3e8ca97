import { type ReactNode, useState } from 'react';
import { type Condition, type Policy, type Rule, RULE_TESTS, type ToolPolicy } from '#contracts/policies';
import { Button, Confirm, Field, Input, Notice, Segmented, Select } from '../../components/index.ts';

export const POLICIES = [
  { value: 'allow', label: 'Allow' },
  { value: 'ask', label: 'Ask' },
  { value: 'block', label: 'Block' },
] as const;

export function NewRule({
  tool,
  onAdd,
}: {
  tool: ToolPolicy;
  onAdd: (rule: Rule) => Promise<unknown>;
}): ReactNode {
  const blank: Condition = { argument: tool.arguments[0] ?? '', test: 'equals', value: '' };
  const [policy, setPolicy] = useState<Policy>('allow');
  const [when, setWhen] = useState([blank]);
  return (
    <Confirm
      title={`A rule for ${tool.name}`}
      action="Add the rule"
      variant="primary"
      onConfirm={() =>
        onAdd({ policy, when: when.filter(({ value }, index) => index === 0 || value) }).then(() =>
          setWhen([blank]),
        )
      }
      trigger={
        <Button size="sm" variant="ghost" aria-label={`Add a rule for ${tool.name}`}>
          Add a rule
        </Button>
      }
    >
      <Segmented label="Then" options={POLICIES} value={policy} onChange={setPolicy} />
      {when.map((condition, index) => {
        const edit = (change: Partial<Condition>): void =>
          setWhen(when.with(index, { ...condition, ...change }));
        return (
          <div key={index} className="grid grid-cols-1 gap-2 sm:grid-cols-3">
            <Field label={index === 0 ? 'When' : 'And'}>
              <Select value={condition.argument} onChange={({ target }) => edit({ argument: target.value })}>
                {tool.arguments.map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </Select>
            </Field>
            <Field label="Test">
              <Select
                value={condition.test}
                onChange={({ target }) => edit({ test: target.value as Condition['test'] })}
              >
                {Object.entries(RULE_TESTS).map(([test, words]) => (
                  <option key={test} value={test}>
                    {words}
                  </option>
                ))}
              </Select>
            </Field>
            <Field label="Value">
              <Input
                required={index === 0}
                value={condition.value}
                onChange={({ target }) => edit({ value: target.value })}
              />
            </Field>
          </div>
        );
      })}
      <Button size="sm" className="w-fit" onClick={() => setWhen([...when, blank])}>
        Add a condition
      </Button>
      {policy === 'allow' && (
        <Notice>
          Arguments that the rule does not name can be anything. A rule about “to” says nothing about “cc”.
        </Notice>
      )}
    </Confirm>
  );
}
