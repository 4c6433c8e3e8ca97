import type { ComponentProps, ReactNode } from 'react';
import { cn } from './cn.ts';

export function List({ className, ...props }: ComponentProps<'ul'>): ReactNode {
  return <ul className={cn('divide-y rounded-2xl border bg-surface shadow-card', className)} {...props} />;
}

/** Its children, such as a status and buttons, go at the end of the row. */
export function ListRow(props: {
  icon?: ReactNode;
  title: ReactNode;
  description?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <li className="relative flex flex-wrap items-center gap-x-3.5 gap-y-2 px-4 py-3.5">
      {props.icon}
      <div className="grid min-w-0 grow basis-40 gap-0.5 wrap-anywhere">
        <div className="flex flex-wrap items-center gap-x-2 font-medium">{props.title}</div>
        {props.description && <div className="text-[0.8125rem] text-muted">{props.description}</div>}
      </div>
      {props.children && <div className="ml-auto flex flex-wrap items-center gap-2">{props.children}</div>}
    </li>
  );
}

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ReactNode;
  /** Aligns to the right, for amounts. */
  numeric?: boolean;
}

export function Table<Row>(props: {
  label: string;
  rows: readonly Row[];
  rowKey: (row: Row) => string;
  columns: Column<Row>[];
}): ReactNode {
  const cell = (column: Column<Row>): string =>
    cn('px-4 py-3', column.numeric ? 'text-right tabular-nums' : 'text-left');
  return (
    <div
      role="group"
      aria-label={props.label}
      tabIndex={0}
      className="relative overflow-x-auto rounded-2xl border bg-surface shadow-card"
    >
      <table className="w-full">
        <thead className="text-xs text-muted">
          <tr>
            {props.columns.map((column) => (
              <th
                key={column.header}
                scope="col"
                className={cn(cell(column), 'font-medium whitespace-nowrap')}
              >
                {column.header}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map((row) => (
            <tr key={props.rowKey(row)} className="border-t">
              {props.columns.map((column) => (
                <td key={column.header} className={cell(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
