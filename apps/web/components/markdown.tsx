import { ImageOff } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components, type ExtraProps } from 'react-markdown';
import remarkBreaks from 'remark-breaks';
import remarkGfm from 'remark-gfm';
import { CodeBlock } from './copy.tsx';

const PLUGINS = [remarkGfm, remarkBreaks];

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
  return <CodeBlock label={language ?? 'Text'}>{text.replace(/\n$/, '')}</CodeBlock>;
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
  return (
    <div className="prose">
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {children}
      </ReactMarkdown>
    </div>
  );
});
