import type { ReactNode } from 'react';
import { cn, Loaded, Page, PageHeader } from '../../components/index.ts';
import { useBots, useMe } from '../../core/index.ts';
import { Contained, contentsOf, UNSEEN, useVisible } from '../../shell/slots.tsx';
import { Onboarding } from './onboarding.tsx';

const CARDS = contentsOf('homeCards');

function greeting(hour: number): string {
  if (hour < 5 || hour >= 18) return 'Good evening';
  return hour < 12 ? 'Good morning' : 'Good afternoon';
}

export function HomePage(): ReactNode {
  const now = new Date();
  const bots = useBots();
  return (
    <Page>
      <PageHeader
        title={`${greeting(now.getHours())}, ${useMe().user.name}`}
        description={now.toLocaleDateString('en', { weekday: 'long', month: 'long', day: 'numeric' })}
      />
      {/* In an outage, one notice says what every card would. */}
      {!bots.data && bots.errorUpdateCount > 0 ? <Loaded query={bots}>{() => null}</Loaded> : <Cards />}
    </Page>
  );
}

function Cards(): ReactNode {
  return (
    <>
      <Onboarding />
      <div className="grid grid-cols-1 gap-x-6 gap-y-8 lg:grid-cols-2">
        {useVisible(CARDS).map((card) => (
          <div
            key={CARDS.indexOf(card)}
            className={cn('empty:hidden has-[>[hidden]]:hidden', card.wide && 'col-span-full')}
          >
            <Contained component={card.component} props={{}} pending={UNSEEN} />
          </div>
        ))}
      </div>
    </>
  );
}
