import { ImageOff } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { ErrorBoundary } from 'react-error-boundary';
import ReactMarkdown, { type Components, type ExtraProps } from 'react-markdown';
import remarkBreaks from 'remark-breaks';
import remarkGfm from 'remark-gfm';
import { CodeBlock } from './copy.tsx';

const PLUGINS = [remarkGfm, remarkBreaks];
// Past these, parsing would freeze the page, every time that it is opened.
const MAX_LENGTH = 200_000;
const DEEP_NESTING = /^(?:[\t ]*(?:>|[*+-][\t ]|\d+[.)][\t ])){50}/m;

function OutsideLink({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!href || !/^(https?:\/\/|mailto:)/i.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

function Fence({ node }: ExtraProps): ReactNode {
  const code = node?.children[0];
  if (code?.type !== 'element') return null;
  const text = code.children.map((child) => (child.type === 'text' ? child.value : '')).join('');
  const language = /language-(\S+)/.exec(String(code.properties.className))?.[1];
  return (
    <CodeBlock label={language ?? 'Text'} language={language}>
      {text.replace(/\n$/, '')}
    </CodeBlock>
  );
}

const COMPONENTS: Components = {
  a: OutsideLink,
  pre: Fence,
  // Merely fetching an image would hand its address, and whatever a bot wrote into it, to a stranger.
  img: ({ src = '', alt }) => (
    <OutsideLink href={src}>
      <ImageOff className="mr-1.5 inline align-[-0.15em]" />
      {alt || 'Image'} ({URL.parse(src)?.host || 'not shown'})
    </OutsideLink>
  ),
  input: ({ checked }) => <input type="checkbox" aria-label="Done" checked={checked} disabled />,
  table: ({ children }) => (
    <div tabIndex={0} className="overflow-x-auto">
      <table>{children}</table>
    </div>
  ),
};

/** For text that nobody vouches for: HTML stays text, and an image becomes a link. */
export const Markdown = memo(function Markdown({ children }: { children: string }): ReactNode {
  const plain = <p className="whitespace-pre-wrap">{children}</p>;
  return (
    <div className="prose">
      {children.length > MAX_LENGTH || DEEP_NESTING.test(children) ? (
        plain
      ) : (
        <ErrorBoundary fallback={plain}>
          <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
            {children}
          </ReactMarkdown>
        </ErrorBoundary>
      )}
    </div>
  );
});
