import { Link } from '@tanstack/react-router';
import { Compass } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button, EmptyState, Page, PageHeader } from '../components/index.ts';

export function NotFound(): ReactNode {
  const home = (
    <Button asChild>
      <Link to="/">Go home</Link>
    </Button>
  );
  return (
    <Page>
      <PageHeader title="Not found" />
      <EmptyState icon={Compass} title="Nothing lives here" action={home}>
        Check the address. If someone sent it to you, ask them to share what it points to.
      </EmptyState>
    </Page>
  );
}
