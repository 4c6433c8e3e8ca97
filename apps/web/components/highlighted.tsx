import { toJsxRuntime } from 'hast-util-to-jsx-runtime';
import { common, createLowlight } from 'lowlight';
import { memo, type ReactNode } from 'react';
import { Fragment, jsx, jsxs } from 'react/jsx-runtime';

const lowlight = createLowlight(common);
// Some grammars take time by the square of a line's length.
const MAX_LENGTH = 20_000;
const LONG_LINE = /^.{1000}/m;

/** Elements with classes, which prose.css colours. It is large, so load it lazily. */
export default memo(function Highlighted({ language, code }: { language: string; code: string }): ReactNode {
  if (code.length > MAX_LENGTH || LONG_LINE.test(code) || !lowlight.registered(language)) return code;
  return toJsxRuntime(lowlight.highlight(language, code), { Fragment, jsx, jsxs }) as ReactNode;
});
