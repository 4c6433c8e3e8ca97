import { Check, Copy } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useEffect, useState } from 'react';
import { ErrorBoundary } from 'react-error-boundary';
import { toast } from 'sonner';
import { IconButton } from './button.tsx';
import { Field, Input } from './field.tsx';

const Highlighted = lazy(() => import('./highlighted.tsx'));

export function CopyButton({
  text,
  label = 'Copy',
  className,
}: {
  text: string;
  label?: string;
  className?: string;
}): ReactNode {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
    } catch {
      toast.error('The browser did not allow copying. Select the text and copy it by hand.');
    }
  }
  return (
    <IconButton
      label={copied ? 'Copied' : label}
      icon={copied ? Check : Copy}
      className={className}
      onClick={() => void copy()}
    />
  );
}

export function CopyField({
  label,
  value,
  hint,
}: {
  label: string;
  value: string;
  hint?: ReactNode;
}): ReactNode {
  return (
    <Field label={label} hint={hint}>
      <div className="relative">
        <Input
          readOnly
          value={value}
          className="bg-sunken pr-11 font-mono sm:text-[0.8125rem]"
          onFocus={(event) => event.target.select()}
        />
        <CopyButton text={value} className="absolute top-0.75 right-1" />
      </div>
    </Field>
  );
}

export function CodeBlock({
  label,
  language,
  children,
}: {
  label: string;
  language?: string;
  children: string;
}): ReactNode {
  return (
    <div className="min-w-0 rounded-xl border bg-sunken">
      <div className="flex items-center justify-between pt-1 pr-1 pl-3.5 text-xs font-medium text-muted">
        {label}
        <CopyButton text={children} />
      </div>
      <pre
        tabIndex={0}
        className="max-h-96 overflow-auto rounded-b-xl px-3.5 pb-3 text-[0.8125rem] leading-5.5"
      >
        <code>
          {language ? (
            <ErrorBoundary fallback={children}>
              <Suspense fallback={children}>
                <Highlighted language={language} code={children} />
              </Suspense>
            </ErrorBoundary>
          ) : (
            children
          )}
        </code>
      </pre>
    </div>
  );
}
