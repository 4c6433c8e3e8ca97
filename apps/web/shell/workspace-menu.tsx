import { useNavigate } from '@tanstack/react-router';
import { ChevronsUpDown, Plus, Settings } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import {
  Dialog,
  Field,
  Form,
  type FormValues,
  Input,
  Logo,
  Menu,
  MenuItem,
  MenuSeparator,
  Submit,
} from '../components/index.ts';
import { queryClient, SESSION_KEY } from '../core/api.ts';
import { api, dataOf, useGo, useMe, useWorkspace } from '../core/index.ts';

export function WorkspaceMenu(): ReactNode {
  const current = useWorkspace();
  const navigate = useNavigate();
  const go = useGo();
  const [creating, setCreating] = useState(false);
  const trigger = (
    <button className="flex h-11 w-full items-center gap-2.5 rounded-xl px-2 text-left hover:bg-hover">
      <Logo className="size-7" />
      <span className="sr-only">Workspace:</span>
      <span className="grow truncate font-display text-[0.9375rem] font-medium">{current.name}</span>
      <ChevronsUpDown className="text-muted" />
    </button>
  );
  return (
    <>
      <Menu trigger={trigger} align="start">
        {useMe().workspaces.map(({ id, name }) => (
          <MenuItem
            key={id}
            checked={id === current.id}
            onSelect={() => void navigate({ to: `/w/${id}` as string })}
          >
            {name}
          </MenuItem>
        ))}
        <MenuSeparator />
        <MenuItem icon={Settings} onSelect={() => void go('/settings')}>
          Members and settings
        </MenuItem>
        <MenuItem icon={Plus} onSelect={() => setCreating(true)}>
          New workspace
        </MenuItem>
      </Menu>
      {creating && (
        <Dialog
          title="New workspace"
          description="It has its own members, bots and connections."
          onClose={() => setCreating(false)}
        >
          <NewWorkspaceForm />
        </Dialog>
      )}
    </>
  );
}

export function NewWorkspaceForm(): ReactNode {
  const navigate = useNavigate();
  async function create(form: FormValues): Promise<void> {
    const { id } = await dataOf(api.POST('/api/workspaces', { body: { name: form.text('name') } }));
    await queryClient.invalidateQueries({ queryKey: SESSION_KEY });
    await navigate({ to: `/w/${id}` as string });
  }
  return (
    <Form onSubmit={create}>
      <Field label="Name">
        <Input name="name" maxLength={80} required autoFocus />
      </Field>
      <Submit>Create workspace</Submit>
    </Form>
  );
}
