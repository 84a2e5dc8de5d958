// Text from a model reaches the page only through `element`, which never parses it as HTML.

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function titled(name: string, type: string): Node[] {
  return [element('code', {}, name), element('span', { className: 'note' }, ` ${type}`)];
}

export interface Bar {
  readonly label: string;
  readonly size: number;
  readonly text: string;
}

/** A bar chart as a table, which a screen reader can read. */
export function barChart(bars: readonly Bar[], className = ''): HTMLElement {
  const longest = Math.max(...bars.map(({ size }) => size), Number.MIN_VALUE);
  const rows = bars.map(({ label, size, text }) => {
    const bar = element('div', { className: 'bar' });
    bar.style.width = `${(100 * size) / longest}%`;
    return element(
      'tr',
      {},
      element('th', { scope: 'row' }, label),
      element('td', {}, bar),
      element('td', {}, text),
    );
  });
  return element('table', { className: `bars ${className}` }, ...rows);
}

export async function bytesOf(file: Blob): Promise<Uint8Array> {
  return new Uint8Array(await file.arrayBuffer());
}
