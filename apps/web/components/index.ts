// `Markdown` is left out because it is large: import it from ./markdown.tsx in the screens that need it.
export { BotAvatar, Logo, PersonAvatar } from './avatar.tsx';
export { Button, IconButton } from './button.tsx';
export { Checkbox, ChoiceCards, Segmented, Switch } from './choices.tsx';
export { cn } from './cn.ts';
export { CodeBlock, CopyButton, CopyField } from './copy.tsx';
export { CancelButton, Confirm, Dialog } from './dialog.tsx';
export { Field, FileInput, Input, SearchInput, Select, Textarea, TimeZoneOptions } from './field.tsx';
export { Form, type FormValues, Submit } from './form.tsx';
export { capitalised, formatBytes, formatDateTime, RelativeTime } from './format.tsx';
export { Card, Page, PageHeader, PageTitle, Section } from './layout.tsx';
export { List, ListRow, Table } from './list.tsx';
export { Gradually, Loaded, LoadMore, Skeleton, Spinner } from './loading.tsx';
export { Menu, MenuItem, MenuSeparator, Popover } from './menu.tsx';
export { EmptyState, ErrorNotice, IconTile, Notice } from './notice.tsx';
export { SoloPage } from './solo-page.tsx';
export { Badge, Status, type Tone } from './status.tsx';
export { LinkPills, LinkTabs, type TabLink, Tabs } from './tabs.tsx';
