import { Check, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button, cn, IconButton, List, ListRow, Section } from '../../components/index.ts';
import type { OnboardingStep } from '../../core/feature.ts';
import { useWorkspace, WorkspaceLink } from '../../core/index.ts';
import { recall, remember } from '../../core/storage.ts';
import { contentsOf, useVisible } from '../../shell/slots.tsx';

export function Onboarding(): ReactNode {
  const key = `hidden.${useWorkspace().id}` as const;
  const [hidden, setHidden] = useState(Boolean(recall(key)));
  const steps = useVisible(contentsOf('onboardingSteps'));
  function hide(): void {
    remember(key, 'onboarding');
    setHidden(true);
  }
  // Each step brings a hook, so other steps need another component.
  return !hidden && <Checklist key={steps.map((step) => step.title).join()} steps={steps} onHide={hide} />;
}

function Checklist({ steps, onHide }: { steps: OnboardingStep[]; onHide: () => void }): ReactNode {
  const progress = steps.map((step) => step.useProgress());
  const next = progress.findIndex((step) => !step?.done);
  if (next < 0 || progress.includes(undefined)) return null;
  return (
    <Section
      title="Get started"
      description={`${progress.filter((step) => step?.done).length} of ${steps.length} done`}
      actions={<IconButton label="Hide these steps" icon={X} onClick={onHide} />}
    >
      <List>
        {steps.map((step, index) => {
          const { done, to = '/' } = progress[index] ?? {};
          const mark = (
            <span
              className={cn(
                'grid size-7 place-items-center rounded-full text-xs font-semibold',
                done ? 'bg-accent text-on-accent' : 'border border-line-strong text-muted',
              )}
            >
              {done ? <Check role="img" aria-label="Done" /> : index + 1}
            </span>
          );
          return (
            <ListRow key={step.title} icon={mark} title={step.title} description={!done && step.description}>
              {!done && (
                <Button asChild size="sm" variant={index === next ? 'primary' : 'secondary'}>
                  <WorkspaceLink to={to}>{step.action}</WorkspaceLink>
                </Button>
              )}
            </ListRow>
          );
        })}
      </List>
    </Section>
  );
}
