import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseSync, Visitor } from 'rolldown/utils';

const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'];

interface Source {
  /** What each constant's name stands for: its expressions here, or the file that it comes from. */
  constants: Map<string, any[]>;
  imports: Map<string, string>;
  calls: { method: string; route: any }[];
  strings: any[];
}

/**
 * The operations that the source in a folder calls, as `METHOD /path/{}`. The type checker would know them too, but
 * takes a hundred times as long.
 */
export function operationsCalledIn(folder: string): Set<string> {
  const files = globSync(`${folder}/**/*.{ts,tsx}`, { exclude: ['**/*.test.*'] });
  const sources = new Map(files.map((file) => [file, readSource(file)]));

  const valuesOf = (node: any, source: Source | undefined): string[] => {
    if (!node || !source) return [];
    const all = (nodes: any[]) => nodes.flatMap((child) => valuesOf(child, source));
    switch (node.type) {
      case 'Literal':
        return typeof node.value === 'string' ? [node.value] : [];
      case 'TSAsExpression':
        return all([node.expression]);
      case 'ConditionalExpression':
        return all([node.consequent, node.alternate]);
      case 'Identifier':
        return source.imports.has(node.name)
          ? valuesOf(node, sources.get(source.imports.get(node.name)!))
          : all(source.constants.get(node.name) ?? []);
      case 'TemplateLiteral':
        return node.quasis.reduce(
          (starts: string[], { value, tail }: any, index: number) => {
            const parts = tail ? [''] : all([node.expressions[index]]);
            return starts.flatMap((start) =>
              (parts.length > 0 ? parts : ['{}']).map((part) => start + value.cooked + part),
            );
          },
          [''],
        );
      default:
        return [];
    }
  };
  const routesIn = (nodes: any[], source: Source) =>
    nodes.flatMap((node) => valuesOf(node, source)).filter((value) => value.startsWith('/api/'));

  return new Set(
    [...sources.values()].flatMap((source) =>
      source.calls.flatMap(({ method, route }) => {
        const named = routesIn([route], source);
        // A route that is chosen at run time is one of those in its file.
        const routes = named.length > 0 ? named : routesIn(source.strings, source);
        return routes.map((path) => operationName(method, path));
      }),
    ),
  );
}

export function operationName(method: string, path: string): string {
  return `${method.toUpperCase()} ${path.replace(/\{\w*\}/g, '{}').replace(/\?.*/, '')}`;
}

function readSource(file: string): Source {
  const source: Source = { constants: new Map(), imports: new Map(), calls: [], strings: [] };
  const text = readFileSync(file, 'utf8');
  if (!/\/api\/|\.(GET|POST|PUT|PATCH|DELETE)\(/.test(text)) return source;
  new Visitor({
    ImportDeclaration({ specifiers, source: from }) {
      for (const { local } of specifiers) source.imports.set(local.name, join(dirname(file), from.value));
    },
    VariableDeclarator({ id, init }: any) {
      source.constants.set(id.name, [...(source.constants.get(id.name) ?? []), init]);
    },
    CallExpression({ callee, arguments: [route] }: any) {
      if (METHODS.includes(callee.property?.name)) source.calls.push({ method: callee.property.name, route });
    },
    Literal: (node) => source.strings.push(node),
    TemplateLiteral: (node) => source.strings.push(node),
  }).visit(parseSync(file, text).program);
  return source;
}
