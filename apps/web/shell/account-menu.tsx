import { useNavigate } from '@tanstack/react-router';
import { ChevronsUpDown, LogOut, Monitor, Moon, ServerCog, Sun, UserRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ErrorNotice, Menu, MenuItem, MenuSeparator, PersonAvatar } from '../components/index.ts';
import { useAction, useGo, useMe } from '../core/index.ts';
import { signOut } from '../core/session.ts';
import { recall, remember } from '../core/storage.ts';

const THEMES = [
  { value: 'system', label: 'Match the system', icon: Monitor },
  { value: 'light', label: 'Light', icon: Sun },
  { value: 'dark', label: 'Dark', icon: Moon },
];

export function AccountMenu(): ReactNode {
  const { user } = useMe();
  const go = useGo();
  const navigate = useNavigate();
  const leave = useAction(() => signOut().then(() => navigate({ to: '/' })));
  const [theme, setTheme] = useState(recall('theme') ?? 'system');
  function chooseTheme(value: string): void {
    setTheme(value);
    remember('theme', value);
    document.documentElement.dataset.theme = value;
  }
  const trigger = (
    <button className="flex w-full items-center gap-2.5 rounded-xl p-2 text-left hover:bg-hover">
      <PersonAvatar name={user.name} />
      <span className="sr-only">Account:</span>
      <span className="grid min-w-0 grow">
        <span className="truncate font-medium">{user.name}</span>
        <span className="truncate text-xs text-muted">{user.email}</span>
      </span>
      <ChevronsUpDown className="text-muted" />
    </button>
  );
  return (
    <>
      <ErrorNotice error={leave.error} />
      <Menu trigger={trigger} align="start">
        <MenuItem icon={UserRound} onSelect={() => void go('/account')}>
          Your account
        </MenuItem>
        {user.isOperator && (
          <MenuItem icon={ServerCog} onSelect={() => void go('/admin')}>
            Admin
          </MenuItem>
        )}
        <MenuSeparator />
        {THEMES.map(({ value, label, icon }) => (
          <MenuItem key={value} icon={icon} checked={value === theme} onSelect={() => chooseTheme(value)}>
            {label}
          </MenuItem>
        ))}
        <MenuSeparator />
        <MenuItem icon={LogOut} onSelect={() => leave.mutate()}>
          Sign out
        </MenuItem>
      </Menu>
    </>
  );
}
