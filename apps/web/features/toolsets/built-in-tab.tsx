import type { ReactNode } from 'react';
import { contentsOf, Widgets } from '../../shell/slots.tsx';

export function BuiltInTab(): ReactNode {
  return <Widgets of={contentsOf('botBuiltIns')} props={{}} />;
}
