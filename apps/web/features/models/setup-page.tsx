import { Link } from '@tanstack/react-router';
import { FlaskConical } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, ErrorNotice, Loaded, SoloPage } from '../../components/index.ts';
import { Redirect, useAction, useApiQuery } from '../../core/index.ts';
import { includedModels } from './model-api.ts';
import { NewModelForm } from './model-form.tsx';

/** Follows the set-up link's page, and gives way as soon as the installation has a model. */
export function ModelSetupPage(): ReactNode {
  const models = useApiQuery(includedModels.key, includedModels.list);
  const demo = useAction(() => includedModels.add({ provider: 'demo' }));
  if (models.isPending) return null;
  if (models.data?.items.length) return <Redirect to="/" />;
  const footer = (
    <>
      <p>No key at hand? The demo plays a script with a sample app.</p>
      <ErrorNotice error={demo.error} className="text-left" />
      <div className="flex justify-center gap-2">
        <Button icon={FlaskConical} busy={demo.isPending} onClick={() => demo.mutate()}>
          Try the demo
        </Button>
        <Button asChild variant="ghost">
          <Link to="/">Decide later</Link>
        </Button>
      </div>
    </>
  );
  return (
    <SoloPage
      wide
      title="Choose the included model"
      description="Every bot here thinks with it, unless its owner picks another. You can change it later."
      footer={footer}
    >
      <Loaded query={models}>{() => <NewModelForm models={includedModels} />}</Loaded>
    </SoloPage>
  );
}
